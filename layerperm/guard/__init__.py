"""Approvals, session memory and the audit log. Hooks import parts of it, so nothing is imported here."""
