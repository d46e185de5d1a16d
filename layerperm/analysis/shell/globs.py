"""Pathname expansion, against the real disk."""

from __future__ import annotations

import os

from layerperm.analysis.programs.paths import Entry
from layerperm.analysis.shell.syntax import Bare
from layerperm.analysis.values import PATH, unknown
from layerperm.wildcard import glob_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.disk import Disk
    from layerperm.analysis.shell.state import State
    from layerperm.model import Target

_MOST_MATCHES = 2_000  # more are taken together, as names under their folder
_QUOTED = str.maketrans({"*": "[*]", "?": "[?]", "[": "[[]"})


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text or "(" in text


def pattern_of(pieces: list[str]) -> str:
    """The glob that these pieces spell, in which only `Bare` ones are special."""
    return "".join([piece if type(piece) is Bare else piece.translate(_QUOTED) for piece in pieces])


def expand_glob(pieces: list[str], state: State, disk: Disk) -> list[str]:
    literal = "".join(pieces)
    steps = list(zip(pattern_of(pieces).split("/"), literal.split("/"), strict=True))
    extended = any(type(piece) is Bare and "(" in piece for piece in pieces)
    first = next((place for place, (glob, _) in enumerate(steps) if is_glob(glob)), 0)
    folder = "/".join(text for _, text in steps[:first]) or ("/" if first else ".")
    if not all(cwd.real for cwd in state.cwds) and not literal.startswith("/"):
        return [literal] if state.remote else [unknown(literal, outline=f"{folder}/\0", splits=not first)]
    matches: list[str] | None = None
    if not extended and "note glob" not in state.variables and ("**", "**") not in steps:
        matches = []
        for cwd in state.cwds[: 1 if literal.startswith("/") else None]:
            found = _matches(steps, cwd, disk)
            if found is None:
                matches = None
                break
            matches += found or [literal]
    if matches is None:
        from layerperm.analysis.walk import Reach

        if any(text == ".." for _, text in steps[first:]):
            return [unknown(literal, splits=True)]
        name = "*" if extended else steps[-1][0]
        hidden = "note glob" in state.variables or extended or "/." in f"/{literal}"[len(folder) - 1 :]
        reach = Reach(includes=[name] if name.strip("*") else [], hidden=hidden)
        return [unknown(literal, PATH, places=[(folder, reach)], splits=True)]
    if first == len(steps) - 1 and steps[-1][0] in ("*", ".*") and matches:
        entry = Entry(matches[0])
        entry.folder = folder
        matches[0] = entry
    return list(dict.fromkeys(matches))


def _matches(steps: list[tuple[str, str]], cwd: Target, disk: Disk) -> list[str] | None:
    paths = [""]
    for place, (glob, text) in enumerate(steps):
        slash = "/" if place < len(steps) - 1 else ""
        if not is_glob(glob):
            paths = [path + text + slash for path in paths]
            continue
        matched = []
        for path in paths:
            entries = disk.entries(disk.locate(path or ".", cwd).real)
            if entries is None:
                return None
            names = [entry.name for entry in entries if not slash or entry.is_dir()]
            if not glob.startswith("."):
                names = [name for name in names if name[0] != "."]
            elif slash:
                names.append("..")  # older shells match it
            matched += [path + name + slash for name in sorted(names) if glob_fits(glob, name)]
        if len(matched) > _MOST_MATCHES:
            return None
        paths = matched
    return (
        paths if is_glob(steps[-1][0]) else [p for p in paths if os.path.lexists(os.path.join(cwd.real, p))]
    )
