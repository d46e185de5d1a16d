"""Installs, signs and fetches admin policy."""
