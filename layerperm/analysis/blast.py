"""Says how much a destructive call would delete. It walks the disk, so call it only for a reader."""

from __future__ import annotations

import os
import stat

from layerperm import limits
from layerperm.analysis.call import Analysis
from layerperm.analysis.disk import Disk
from layerperm.analysis.walk import Tree
from layerperm.model import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from layerperm.analysis.scope import Scope
    from layerperm.model import Call, Target

#: Past this many entries the figures are a lower bound.
MOST_ENTRIES = 20_000
_MOST_PLACES = 3


def blast_radius(call: Call) -> str:
    """A phrase such as "deletes 47 files (12 MB) under build/"; empty if there is nothing to say."""
    if not isinstance(call, Analysis):
        return ""
    disk = Disk(call.scope)
    disk.walked = limits.WALKED_FILES - MOST_ENTRIES
    sizes: dict[str, int] = {}
    places: dict[str, None] = {}
    cut_short = estimated = False
    for action in call.actions:
        target = action.target
        if action.kind != "delete" or action.risk != "destructive" or not target or not target.real:
            continue
        before = len(sizes)
        for path in _taken(target, disk):
            if not path:
                cut_short = True
            elif (size := _size(path)) is not None:
                sizes[path] = size
        if len(sizes) > before:
            places[_shown(target, call.scope)] = None
            estimated = estimated or (target.recursive and not target.thorough)
    if not sizes:
        return "deletes more files than could be counted" if cut_short else ""
    bound = "at least " if cut_short else "up to " if estimated else ""
    files = f"{len(sizes):,} file{'s' if len(sizes) > 1 else ''}"
    return f"deletes {bound}{files} ({_amount(sum(sizes.values()))}){_where(list(places))}"


def _taken(target: Target, disk: Disk) -> Iterator[str]:
    yield target.real
    if isinstance(target, Tree):
        for _, real in Tree(target, disk, target.reach, target.thorough, False).walk():
            # Deleting a link leaves alone what it leads to.
            if not real or is_within(real, target.real):
                yield real


def _size(path: str) -> int | None:
    """The bytes of a file or link; None for a folder, or for what is not there."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return None if stat.S_ISDIR(status.st_mode) else status.st_size


def _shown(target: Target, scope: Scope) -> str:
    path = target.path
    if is_within(path, scope.project):
        path = os.path.relpath(path, scope.project)
    elif is_within(path, scope.home) and scope.home != "/":
        path = "~" + path[len(scope.home) :]
    path = "".join(letter if letter.isprintable() else "?" for letter in path)
    return path.rstrip("/") + "/" if target.recursive else path


def _where(places: list[str]) -> str:
    listed = ", ".join(places[:_MOST_PLACES])
    if len(places) > _MOST_PLACES:
        listed += f" and {len(places) - _MOST_PLACES:,} more"
    return f" under {listed}" if all(place.endswith("/") for place in places) else f": {listed}"


def _amount(size: float) -> str:
    if size < 1000:
        return f"{size} byte{'' if size == 1 else 's'}"
    for unit in ("kB", "MB", "GB", "TB"):
        size /= 1000
        if size < 999.5 or unit == "TB":
            break
    return f"{size:.1f} {unit}" if size < 9.95 else f"{size:.0f} {unit}"
