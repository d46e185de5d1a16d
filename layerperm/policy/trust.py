"""Law 13: a repository's files grant only once they are trusted, and until a change loosens them.

A record is JSON Lines: a header with a digest of all that the files meant, and then each statement. Most
loads compare only the digest.
"""

from __future__ import annotations

import os

from layerperm.files import digest, make_private_folder, write_atomically
from layerperm.model import STRICTNESS
from layerperm.policy.discovery import LOCAL_SETTINGS
from layerperm.policy.watch import Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from layerperm.policy.place import Place
    from layerperm.policy.source import Source

    #: (file, effect, what it selects, exceptions)
    Statement = tuple[str, str, str, str]

UNTRUSTED = "the project is not trusted; run `layerperm trust`"
SUSPENDED = "the project's policy was loosened after it was trusted; run `layerperm trust`"
DAMAGED = "the record of trust is damaged, or from a newer layerperm; run `layerperm trust`"
_HEADER = '{"version": 1, "digest": "%s"'
_MOST_BYTES = 512_000_000


def apply(sources: Sequence[Source], place: Place) -> None:
    """Silence the grants of each repository file that is not trusted as it stands."""
    if not any(source.trust_folder for source in sources):
        return
    silenced = ""
    for folder, group in _groups(sources, place).items():
        silenced = silenced or _verdict(folder, group, sources, place)
        for source in sources:
            if source.trust_folder == folder:
                source.silenced = silenced


def pin(sources: Sequence[Source], place: Place) -> None:
    """Trust the repository's files as they are now."""
    import json

    make_private_folder(f"{place.state}/trust")
    for folder, group in _groups(sources, place).items():
        statements = list(_statements(group))
        about = {"folder": _identity(folder, place), "statements": len(statements)}
        lines = map(json.dumps, [{"version": 1, "digest": _meaning(group), **about}, *statements])
        write_atomically(_record(folder, place), "\n".join([*lines, ""]).encode())


def revoke(place: Place) -> bool:
    """Stop trusting the project. Says whether it was trusted."""
    records = [
        path for folder in {place.project, place.start} if os.path.lexists(path := _record(folder, place))
    ]
    for record in records:
        os.unlink(record)
    return bool(records)


def _groups(sources: Sequence[Source], place: Place) -> dict[str, list[Source]]:
    """The files that each record is about: the root's, and then those of the folder of the start."""
    groups: dict[str, list[Source]] = {place.project: []}
    for source in sources:
        if source.trust_folder:
            group = groups.setdefault(source.trust_folder, [])
            if not _is_users_own(source.path, place):
                group.append(source)
    return groups


def _identity(folder: str, place: Place) -> str:
    """A worktree shares the trust of its main checkout."""
    return place.checkout + folder[len(place.project) :]


def _record(folder: str, place: Place) -> str:
    return f"{place.state}/trust/{digest(os.fsencode(_identity(folder, place)))[:32]}.jsonl"


def _name(source: Source) -> str:
    return source.path.removeprefix(source.trust_folder)


def _meaning(group: Sequence[Source]) -> str:
    return digest(os.fsencode("".join(f"{_name(source)}\0{source.compiled['meaning']}" for source in group)))


def _statements(group: Sequence[Source]) -> Iterator[Statement]:
    for source in group:
        for effect, selects, unless in source.statements():
            yield _name(source), effect, selects, unless


def _verdict(folder: str, group: Sequence[Source], sources: Sequence[Source], place: Place) -> str:
    record = _record(folder, place)
    if not place.watch.exists(record):
        return UNTRUSTED
    try:
        place.watch.note(record)
        with open(os.open(record, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            header = file.readline(65536)
            if header.startswith((_HEADER % _meaning(group)).encode()):
                return ""
            import json

            trusted = {(a, b, c, d) for a, b, c, d in map(json.loads, file)}
        if json.loads(header)["version"] != 1 or json.loads(header)["statements"] != len(trusted):
            return DAMAGED
        strict_layers = {source.layer for source in sources if source.compiled.get("denies_by_default")}
        strict = {_name(source) for source in group if source.layer in strict_layers}
        return SUSPENDED if _loosens(trusted, set(_statements(group)), strict) else ""
    except (OSError, ValueError, TypeError, KeyError):
        return DAMAGED


def _loosens(trusted: set[Statement], current: set[Statement], denying_by_default: set[str]) -> bool:
    """A narrower pattern counts as new: `git reset --hard` names what `git *` does not."""
    for file, effect, selects, unless in current - trusted:
        # An ask is a grant where it takes the place of a default of deny.
        grants = effect == "allow" or (effect == "ask" and file in denying_by_default)
        if grants and not _has(trusted, file, {"allow", effect}, selects, unless):
            return True
    for file, effect, selects, unless in trusted - current:
        as_strict = {other for other in STRICTNESS if STRICTNESS[other] >= STRICTNESS[effect]}
        if effect != "allow" and not _has(current, file, as_strict, selects, unless):
            return True
    return False


def _has(statements: set[Statement], file: str, effects: set[str], selects: str, unless: str) -> bool:
    return any((file, effect, selects, each) in statements for effect in effects for each in (unless, ""))


def _is_users_own(file: str, place: Place) -> bool:
    """Whether it is a `settings.local.json` that git does not track."""
    if not file.endswith(LOCAL_SETTINGS) or os.path.realpath(file) != file:
        return False
    folder = os.path.dirname(file)
    while not place.watch.exists(f"{folder}/.git"):
        if folder == "/":
            return True
        folder = os.path.dirname(folder)
    git = place.git if folder == place.project else f"{folder}/.git"
    if folder.endswith("/.claude") or not os.path.isdir(git):
        return False  # a submodule
    if not place.watch.exists(f"{git}/index"):
        return True
    try:
        return not _may_list(place.watch.read(f"{git}/index", _MOST_BYTES), git)
    except (Unreadable, OSError):
        return False


def _may_list(index: bytes, git: str) -> bool:
    """Whether git's index might hold local settings, in any letter case."""
    # Version 4 shortens each name by what it shares with the one before, and a split index is elsewhere.
    if index[4:8] not in (b"\0\0\0\2", b"\0\0\0\3") or any(
        n.startswith("sharedindex.") for n in os.listdir(git)
    ):
        return True
    return LOCAL_SETTINGS.encode() + b"\0" in index.lower() or b".claude/\0" in index
