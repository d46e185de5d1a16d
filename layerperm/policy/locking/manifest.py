"""The record of what `lock` installed for a layer: `enterprise.lock` beside `enterprise.toml`.

It lists the states that the files may be in: one, or during a swap the old and the new. Each has the digest
of every file by its name, and no files at all stands for a layer that is not locked.
"""

from __future__ import annotations

import os
import stat

from layerperm import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from layerperm.policy.snapshot import Compiled

VERSION = 1
_CURE = "an administrator must run `layerperm lock FILE` or `layerperm pull` again"


def parse(text: bytes) -> list[dict[str, Any]] | None:
    """The states; None if it is damaged, or from a newer layerperm."""
    try:
        manifest = jsontext.loads(text)
        states: list[dict[str, Any]] = manifest["states"]
        whole = states and all(isinstance(state["files"], dict) for state in states)
        return states if manifest["version"] == VERSION and whole else None
    except (ValueError, KeyError, TypeError):
        return None


def breach(text: bytes, stem: str, compiled: Compiled | None) -> tuple[str, str]:
    """The file that is not as it was locked, and how; no fault if all are."""
    recorded, main = parse(text), f"{stem}.toml"
    if recorded is None:
        return f"{stem}.lock", f"it is damaged, or from a newer layerperm; {_CURE}"
    states = [state["files"] for state in recorded]
    if not all(states) and (compiled is None or "inputs" in compiled):
        return main, ""
    if compiled is None:
        return main, f"it was locked, and is missing; {_CURE}"
    folder = os.path.dirname(stem)
    found = {path.removeprefix(f"{folder}/"): each for path, each in compiled.get("inputs", {}).items()}
    if found not in states:
        locked: dict[str, str] = next(filter(None, states), {})
        name = next((name for name in (*locked, *found) if locked.get(name) != found.get(name)), main)
        return os.path.join(folder, name), f"it is not as it was locked; {_CURE}"
    for name in found:
        try:
            mode = os.lstat(f"{folder}/{name}").st_mode
        except OSError:
            mode = 0
        if not stat.S_ISREG(mode) or mode & 0o222:
            return f"{folder}/{name}", f"it was locked as a read-only file, and is no longer one; {_CURE}"
    return main, ""
