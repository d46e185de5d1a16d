"""The names of the session modes, which are Claude Code's."""

from __future__ import annotations

MODES = ("default", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions")


def mode_named(name: object) -> str | None:
    """The mode, however its words are joined; None if there is no such mode."""
    plain = str(name).strip().lower().replace("-", "").replace("_", "").replace("manual", "default")
    return next((mode for mode in MODES if mode.lower() == plain), None)
