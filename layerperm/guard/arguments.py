"""A call's arguments as they may be logged or sent away, and the key that stands for that exact call."""

from __future__ import annotations

from layerperm import jsontext
from layerperm.files import digest
from layerperm.redaction import MARK, names_a_secret, redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from layerperm.model import Call

_CONTENTS = frozenset(
    """content contents text filetext filecontent filecontents newstring oldstring newstr oldstr newtext
    oldtext newsource newcontent edits body data diff script""".split()  # noqa: SIM905
)
_PATCHES = ("command", "input", "patch")
_PATHS = ("file_path", "path", "notebook_path", "filePath", "absolute_path", "target_file")
_LONGEST_TEXT = 2_000
_LONGEST_COMMAND = 20_000
_MOST_ITEMS = 100
_DEEPEST = 8


def key_of(call: Call, *owners: str | None) -> str:
    """Equal only for the same tool, arguments, folder and owners. A command's description is no part."""
    args = {name: value for name, value in call.args.items() if not (call.shell and name == "description")}
    return digest(jsontext.dumps([call.tool, _ordered(args), call.cwd, *owners]).encode())


def _ordered(value: Any) -> Any:
    if hasattr(value, "items"):
        return {repr(name): _ordered(value[name]) for name in sorted(value, key=repr)}
    if isinstance(value, list | tuple):
        return [_ordered(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else {"": repr(value)}


def shareable(call: Call) -> dict[str, Any]:
    """The arguments without secrets and without the contents of files."""
    shown = {}
    for name, value in call.args.items():
        if call.shell and name in ("command", "cmd") and isinstance(value, str):
            shown[name] = _cut(_without_documents(value, call), _LONGEST_COMMAND)
        elif "apply_patch" in call.names and name in _PATCHES and isinstance(value, str):
            headers = [line for line in value.split("\n") if line.strip().startswith("*** ")]
            shown[name] = _cut("\n".join(headers), _LONGEST_COMMAND)
        elif "edit" in call.names and name not in _PATHS and isinstance(value, str | list):
            shown[str(name)] = _size(value)
        else:
            shown[str(name)] = _clean(str(name), value, 0)
    return shown


def _without_documents(command: str, call: Call) -> str:
    """In a command that writes a file, a here-document is as good as its contents."""
    if "<<" not in command or not any(action.kind in ("write", "opaque") for action in call.actions):
        return command
    from layerperm.analysis.shell.parser import document_bodies
    from layerperm.limits import LimitExceeded

    command = command[: _LONGEST_COMMAND * 10]
    try:
        bodies = document_bodies(command)
    except (LimitExceeded, RecursionError):
        bodies = [command.partition("\n")[2]]
    for written in dict.fromkeys(bodies):
        body, _, closing = written.removesuffix("\n").rpartition("\n")
        if body:
            command = command.replace(f"\n{body}\n{closing}", f"\n{_size(body)}\n{closing}")
    return command


def _clean(name: str, value: Any, depth: int) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if names_a_secret(name):
        return MARK
    if isinstance(value, int | float):
        return value if abs(value) < 1e100 else type(value).__name__
    if isinstance(value, bytes) or depth > _DEEPEST or name.lower().replace("_", "") in _CONTENTS:
        return _size(value)
    if hasattr(value, "items"):
        pairs = list(value.items())[:_MOST_ITEMS]
        return {_cut(str(key), 200): _clean(str(key), each, depth + 1) for key, each in pairs}
    if isinstance(value, list | tuple):
        # In a list of arguments, the word before says what a word is.
        before = [each if isinstance(each, str) and each[:1] == "-" else "" for each in ("", *value)]
        items = zip(before, value[:_MOST_ITEMS], strict=False)
        return [_clean(option, item, depth + 1) for option, item in items]
    return _cut(str(value), _LONGEST_TEXT)


def _size(value: Any) -> str:
    unit = "characters" if isinstance(value, str) else "bytes" if isinstance(value, bytes) else "items"
    return f"[{len(value)} {unit}]" if hasattr(value, "__len__") else "[left out]"


def _cut(text: str, most: int) -> str:
    # A secret that begins before the cut must still be seen whole.
    shown = redact(text[: most + 4_000])
    return shown if len(text) <= most else f"{shown[:most]}… [{len(text)} characters]"
