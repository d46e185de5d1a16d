"""Adapters for agent clients and SDKs."""
