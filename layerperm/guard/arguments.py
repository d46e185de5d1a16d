"""A call as it is logged, sent away or shown to a person, and the key that stands for that exact call."""

from __future__ import annotations

import os

from layerperm import jsontext, reasons
from layerperm.files import digest
from layerperm.redaction import MARK, names_a_secret, redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from layerperm.decision import Decision
    from layerperm.model import Call

_CONTENTS = frozenset(
    """content contents text filetext filecontent filecontents newstring oldstring newstr oldstr newtext
    oldtext newsource newcontent edits body data diff patch""".split()  # noqa: SIM905
)
_PATHS = ("file_path", "path", "notebook_path", "filePath", "absolute_path", "target_file")
_LONGEST_TEXT = 20_000
_MOST_CHARACTERS = 60_000
_MOST_DEEDS = 50
_DEEPEST = 8


def key_of(call: Call, *owners: str | None) -> str:
    """Equal only for the same tool, arguments, folder and owners. A command's description is no part."""
    args = {name: value for name, value in call.args.items() if not (call.shell and name == "description")}
    try:
        return digest(jsontext.dumps([call.tool, _ordered(args), call.cwd, *owners]).encode())
    except (RecursionError, ValueError):  # such a call equals no other
        return digest(os.urandom(32))


def _ordered(value: Any) -> Any:
    if hasattr(value, "items"):
        return {repr(name): _ordered(value[name]) for name in sorted(value, key=repr)}
    if isinstance(value, list | tuple):
        return [_ordered(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else {"": repr(value)}


def for_approval(decision: Decision, args: Mapping[str, Any]) -> dict[str, Any]:
    """What someone needs to answer an ask. `does` comes from analysis, so no redaction can hide a deed."""
    from layerperm.analysis.blast import blast_radius

    call = decision.call
    asking = [step.action for step in decision.trace if step.winner.effect != "allow"]
    deeds = list(dict.fromkeys(f"{reasons.actor(each, call)} {reasons.deed(each, call)}" for each in asking))
    more = [f"and {len(deeds) - _MOST_DEEDS:,} more"] * (len(deeds) > _MOST_DEEDS)
    return {
        "tool": call.tool,
        "args": args,
        "cwd": call.cwd,
        "layer": decision.layer,
        "risk": decision.risk,
        "reason": decision.reason,
        "does": [*map(redact, deeds[:_MOST_DEEDS]), *more],
        "reach": blast_radius(call) if decision.risk == "destructive" else "",
    }


def is_content(name: str) -> bool:
    return name.lower().replace("_", "") in _CONTENTS


def shareable(call: Call) -> dict[str, Any]:
    """The arguments without secrets and without the contents of files."""
    args = dict(call.args)
    for name, value in call.args.items():
        if call.text and name in ("command", "cmd"):
            args[name] = _without_documents(value if isinstance(value, str) else call.text, call)
        elif "apply_patch" in call.names and name in ("command", "input", "patch"):
            args["command"] = f"*** Begin Patch\n{args.pop(name)}"
        elif "edit" in call.names and name not in _PATHS and isinstance(value, str) and not is_content(name):
            args[name] = _size(value)
    shown: dict[str, Any] = _Cleaner().clean("", args, 0)
    return shown


def _without_documents(command: str, call: Call) -> str:
    """In a command that changes something, a here-document is as good as a file, unless it is a script."""
    if "<<" not in command or all(action.risk == "read_only" for action in call.actions):
        return command
    from layerperm.analysis.shell.parser import document_bodies
    from layerperm.limits import LimitExceeded

    start = command[: command.index("<<")] + "<< [left out]"
    try:
        bodies = [body for script in call.scripts if "<<" in script for body in document_bodies(script)]
    except (LimitExceeded, RecursionError):
        return start
    if len(bodies) > 100 or not call.scripts:
        return start
    for body in sorted(set(bodies), key=len, reverse=True):
        if body.strip() and not any(script.strip() == body.strip() for script in call.scripts):
            if f"\n{body}" not in command:  # it is spelt otherwise, inside quotes
                return start
            command = command.replace(f"\n{body}", f"\n{_size(body)}\n")
    return command


def _without_patch(text: str) -> str:
    """Of a patch in Codex's form, only the lines that name files stay."""
    before, begins, rest = text.partition("*** Begin Patch")
    patch, ends, after = rest.rpartition("*** End Patch") if "*** End Patch" in rest else (rest, "", "")
    names = [line for line in patch.split("\n") if line.strip().startswith("*** ") and ":" in line]
    return "\n".join([before + begins, *names, ends + after]) if begins else text


class _Cleaner:
    """All of a call's arguments share one allowance of characters."""

    def __init__(self) -> None:
        self._room = _MOST_CHARACTERS

    def clean(self, name: str, value: Any, depth: int) -> Any:
        self._room -= 8
        if value is None or isinstance(value, bool):
            return value
        if names_a_secret(name):
            return MARK
        if isinstance(value, int | float):
            return value if abs(value) < 1e100 else type(value).__name__
        if isinstance(value, bytes) or depth > _DEEPEST or is_content(name):
            return _size(value)
        if hasattr(value, "items"):
            # In {"name": "Authorization", "value": …} one field says what the other is.
            label = str(value.get("name", value.get("key", "")))[:200]
            return {
                self._text(str(key)): self.clean(label if key == "value" else str(key)[:200], each, depth + 1)
                for key, each in value.items()
                if self._room > 0
            }
        if isinstance(value, list | tuple):
            # In a list of arguments, the word before says what a word is.
            before = (
                each[:200] if isinstance(each, str) and each[:1] == "-" else "" for each in ("", *value)
            )
            return [
                self.clean(*pair, depth + 1) for pair in zip(before, value, strict=False) if self._room > 0
            ]
        return self._text(_without_patch(str(value)))

    def _text(self, text: str) -> str:
        most = max(min(self._room, _LONGEST_TEXT), 200)
        self._room -= min(len(text), most)
        # A secret that begins before the cut must still be seen whole.
        shown = redact(text[: most + 4_000])
        return shown if len(text) <= most else f"{shown[:most]}… {_size(text)}"


def _size(value: Any) -> str:
    unit = "characters" if isinstance(value, str) else "bytes" if isinstance(value, bytes) else "items"
    return f"[{len(value)} {unit}]" if hasattr(value, "__len__") else "[left out]"
