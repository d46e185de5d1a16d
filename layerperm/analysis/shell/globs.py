"""Pathname expansion, against the real disk."""

from __future__ import annotations

import os

from layerperm.analysis.programs.paths import Entry
from layerperm.analysis.shell.syntax import Bare
from layerperm.analysis.values import PATH, Unknown, made_from, unknown
from layerperm.model import HOLE, is_within
from layerperm.wildcard import glob_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.shell.expand import Expansion
    from layerperm.model import Target

_MOST_MATCHES = 2_000  # more are taken together, as names under their folder
_LONGEST_GLOB = 1_024
_EXTENDED = ("?(", "*(", "+(", "@(", "!(")
_QUOTED = str.maketrans({"*": "[*]", "?": "[?]", "[": "[[]"})


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text or "@(" in text or "+(" in text or "!(" in text


def pattern_of(pieces: list[str]) -> str:
    """The glob that these pieces spell, in which only `Bare` ones are special."""
    return "".join([piece if type(piece) is Bare else piece.translate(_QUOTED) for piece in pieces])


def expand_glob(expansion: Expansion, pieces: list[str], word: str) -> list[str]:
    """The names that the pieces of a word match, or an unknown word that stands for them."""
    bare = "".join([piece if type(piece) is Bare else " " for piece in pieces])
    extended = any(opener in bare for opener in _EXTENDED)
    if not (extended or "*" in bare or "?" in bare or 0 <= bare.find("[") < bare.rfind("]")):
        return [word]
    if isinstance(word, Unknown):
        if word.shape == PATH and "/." not in word.outline and not extended:
            return [word.but(outline=HOLE, splits=True)]
        return [made_from(word, [word], splits=True)]
    state = expansion.state
    if state.remote:
        return [word]
    steps = list(zip(pattern_of(pieces).split("/"), word.split("/"), strict=True))
    first = next((place for place, (glob, _) in enumerate(steps) if is_glob(glob)), 0)
    start = "".join([text + "/" for _, text in steps[:first]])
    folder = start.rstrip("/") or start or "."
    cwds = state.cwds[:1] if word.startswith("/") else state.cwds
    if not word.startswith("/") and not all(cwd.real for cwd in cwds):
        return [unknown(word, outline=start + HOLE, splits=True, alike=True)]
    # Quotes inside brackets, collating symbols and backslashes are beyond the matcher.
    odd = extended or "\\" in bare or "[." in bare[bare.find("[") + 1 :] or "[=" in bare or "[:" in bare
    odd = odd or " " in bare[bare.find("[") + 1 : bare.rfind("]") + 1] or len(word) > _LONGEST_GLOB
    changed = "note glob" in state.variables or "GLOBIGNORE" in state.variables
    unmatchable = odd or changed or ("**", "**") in steps
    matches, differ = (None, False) if unmatchable else _all_matches(expansion, steps, cwds, word)
    if matches is not None and first == len(steps) - 1 and steps[-1][0] in ("*", ".*"):
        place = next((n for n, match in enumerate(matches) if _exists(expansion, match)), None)
        if place is not None or matches == [word]:
            entry = matches[place or 0] = Entry(matches[place or 0])
            entry.folder = folder
    if matches is not None and not differ and not _is_unsettled(expansion, folder, word, matches):
        return matches
    from layerperm.analysis.walk import Reach

    rest = word[len(start) :]
    if (
        any(step == ".." or (step[:1] == "." and is_glob(step)) for step in rest.split("/")[:-1])
        or rest[-3:] == "/.."
    ):
        return [unknown(word, splits=True), *(matches or ())]
    name = "*" if odd else steps[-1][0]
    reach = Reach(includes=[name] if name.strip("*") else [], hidden=changed or odd or "/." in f"/{rest}")
    expansion.listed |= {each.real: each for each in expansion.shell.locate(folder, state)}
    # It goes first, so that no match is taken to have a known position.
    words: list[str] = [unknown(word, PATH, places=[(folder, reach)], splits=True)]
    for match in matches or ():
        doubtful = differ or match == word or _is_changed(expansion, match)
        if doubtful and match[0] != "-" and type(match) is not Entry:
            match = unknown(match, PATH, places=[(match, Reach())], splits=True)
        words.append(match)
    return words


def _is_unsettled(expansion: Expansion, folder: str, word: str, matches: list[str]) -> bool:
    """Whether the call may have made or removed matches before the glob is expanded."""
    shell = expansion.shell
    changed = shell.changed_paths()
    if not changed:
        return False
    folders = shell.locate(folder, expansion.state)
    sweeping = [path for path, target in changed.items() if target.recursive or not target.real]
    if any(is_within(each.real, path) or is_within(path, each.real) for each in folders for path in sweeping):
        return True
    return any(_is_changed(expansion, match) for match in matches if match != word)


def _is_changed(expansion: Expansion, path: str) -> bool:
    changed = expansion.shell.changed_paths()
    targets = expansion.shell.locate(path, expansion.state)
    return any(each.real in changed for each in targets) or not _exists(expansion, path)


def _exists(expansion: Expansion, path: str) -> bool:
    return any(os.path.lexists(os.path.join(cwd.real, path)) for cwd in expansion.state.cwds)


def _all_matches(
    expansion: Expansion, steps: list[tuple[str, str]], cwds: Sequence[Target], word: str
) -> tuple[list[str] | None, bool]:
    """The matches from any of the folders, and whether those differ."""
    matches: dict[str, None] = {}
    sizes = set()
    for cwd in cwds:
        found = _matches(expansion, steps, cwd)
        if found is None:
            return None, False
        matches |= dict.fromkeys(found or [word])
        sizes.add(len(found) or 1)
    return list(matches), sizes != {len(matches)}


def _matches(expansion: Expansion, steps: list[tuple[str, str]], cwd: Target) -> list[str] | None:
    shell = expansion.shell
    paths = [""]
    for place, (glob, text) in enumerate(steps):
        slash = "/" if place < len(steps) - 1 else ""
        shell.spend(0, len(paths) * 32)
        if not is_glob(glob):
            paths = [path + text + slash for path in paths]
            continue
        matched: list[str] = []
        for path in paths:
            folder = shell.call.disk.locate(path or ".", cwd)
            names = _names_in(expansion, folder.real, only_folders=bool(slash))
            if names is None:
                return None
            if not glob.startswith("."):
                names = {name for name in names if name[0] != "."}
            elif slash:
                names.add("..")  # older shells match it
            found = [path + name + slash for name in names if glob_fits(glob, name)]
            if found and not any(is_glob(later) for later, _ in steps[place + 1 :]):
                expansion.listed[folder.real] = folder
            matched += found
            if len(matched) > _MOST_MATCHES:
                return None
        paths = matched
    if not is_glob(steps[-1][0]):
        changed = shell.changed_paths()
        located = [(path, shell.call.disk.locate(path, cwd).real) for path in paths]
        paths = [path for path, real in located if real in changed or os.path.lexists(real)]
    return sorted(paths)


def _names_in(expansion: Expansion, folder: str, only_folders: bool) -> set[str] | None:
    """What a folder holds now, and what the call has put there so far."""
    shell = expansion.shell
    entries = shell.call.disk.entries(folder) if folder else None
    if entries is None:
        return None
    names = {entry.name for entry in entries if not only_folders or os.path.isdir(entry.path)}
    changed = shell.changed_paths()
    shell.spend(0, 8 * len(changed))
    for path, target in changed.items():
        if path != folder and is_within(path, folder):
            name, below, _ = path[len(folder) :].lstrip("/").partition("/")
            if below or target.makes_folder or not only_folders:
                names.add(name)
    return names
