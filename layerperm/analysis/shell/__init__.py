"""Bash: parse a script, then evaluate it into actions."""
