"""Turns policy files into plain data. Only a load without a snapshot imports this."""
