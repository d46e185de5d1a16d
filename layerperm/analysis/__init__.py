"""Turns a tool call into actions. Knows tools, bash and programs, and nothing about policy."""
