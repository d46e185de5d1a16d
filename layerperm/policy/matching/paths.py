"""Matches path patterns: an allow on every spelling of a path, a deny on any (law 8)."""

from __future__ import annotations

import os
import re

from layerperm.policy.matching.spelling import folded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from layerperm.model import Target
    from layerperm.policy.layers import Policy
    from layerperm.policy.source import Source

_WORKTREES = "/.claude/worktrees/"
#: Stands for any name, to see whether a pattern takes all that is in a folder.
_ANY_NAME = "\x01" * 300


class PathPattern:
    def __init__(self, glob: str, anchor: str, ups: int, regex: str) -> None:
        self.glob = glob
        self.anchor = anchor
        self.ups = ups
        self.regex = regex
        self._search: Callable[[str], object] | None = None
        self._bases: dict[bool, list[str]] = {}

    def bases(self, source: Source, policy: Policy, restricts: bool) -> list[str]:
        if self.anchor == "workspace":
            return [folder.rstrip("/") for folder in policy.workspaces[source.rank]]
        if restricts not in self._bases:
            bases = source.bases(self.anchor, self.ups, restricts, policy.place)
            self._bases[restricts] = [folded(base) for base in bases] if restricts else bases
        return self._bases[restricts]

    def fits(self, path: str, bases: Sequence[str], target: Target) -> bool:
        """Whether it matches this spelling of the target or, for a folder, all that is in it."""
        search = self._search
        if search is None:
            search = self._search = re.compile(self.regex).search
        for base in bases:
            if path.startswith(base) and path[len(base) : len(base) + 1] in "/":
                below = path[len(base) :]
                readings = [below]
                if below.startswith(_WORKTREES):  # a checkout of the same project
                    readings.append("/" + below[len(_WORKTREES) :].partition("/")[2])
                for reading in readings:
                    if len(reading) > 1 and search(reading[1:]):
                        return True
                    if search(f"{reading.rstrip('/')}/{_ANY_NAME}"[1:]) and _is_folder(target):
                        return True
        return False

    def literal_part(self, base: str) -> str:
        """The path that it spells without its wildcards (law 5)."""
        return os.path.normpath(f"{base}/" + re.sub(r"\\(.)|[*?]", r"\1", self.glob).lstrip("/"))


def _is_folder(target: Target) -> bool:
    return target.recursive or target.makes_folder or os.path.isdir(target.real)
