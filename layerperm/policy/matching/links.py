"""Finds the links that the paths of denies and asks go through, so that they hold where those lead."""

from __future__ import annotations

import marshal
import os

from layerperm.policy.matching.spelling import folded
from layerperm.policy.watch import Watch
from layerperm.wildcard import glob_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from layerperm.policy.place import Place
    from layerperm.policy.source import Source


class Links:
    """Only folders that exist are listed, so the cost does not grow with rules about other places."""

    def __init__(self, sources: Sequence[Source], place: Place) -> None:
        self.watch = Watch()
        self.found: list[tuple[str, str]] = []
        self._listings: dict[str, list[os.DirEntry[str]]] = {}
        for source in sources:
            if stems := source.compiled.get("stems"):
                for (anchor, ups), tree in marshal.loads(stems).items():
                    for base in source.bases(anchor, ups, True, place):
                        self._search(base, tree)
        self._listings.clear()

    def _search(self, folder: str, tree: dict[str, Any]) -> None:
        globs = tree.get("/", ())
        for entry in self._entries(folder):
            name, path = folded(entry.name), f"{folder}/{entry.name}"
            if entry.is_symlink() and (name in tree or any(glob_fits(glob, name) for glob in globs)):
                self.watch.note(path)
                link = folded(path), folded(os.path.realpath(path))
                if link not in self.found:
                    self.found.append(link)
            if tree.get(name):
                self._search(path, tree[name])

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        if folder not in self._listings:
            self.watch.note(folder or "/")
            try:
                self._listings[folder] = list(os.scandir(folder or "/"))
            except OSError:
                self._listings[folder] = []
        return self._listings[folder]
