"""Puts a `Guard` in front of tools: plain functions, the Claude Agent SDK, and MCP servers."""
