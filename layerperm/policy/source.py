"""One source of policy as loaded: a file with all that it extends, or a set of flags."""

from __future__ import annotations

import marshal
import os

from layerperm.model import RANK, Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from layerperm.model import Layer
    from layerperm.policy.matching.rules import LoadedRule
    from layerperm.policy.place import Place
    from layerperm.policy.snapshot import Compiled

#: How many rules are packed together, so that a call unpacks few and a snapshot has few parts.
PAGE = 16


class Source:
    #: Why it may not grant; empty if it may.
    silenced = ""
    #: For a file that came with a repository: the folder that is trusted for it.
    trust_folder = ""

    def __init__(self, layer: Layer, path: str, compiled: Compiled, here: str, slash: str = "") -> None:
        self.layer = layer
        self.rank = RANK[layer]
        self.path = path
        self.compiled = compiled
        #: The folders that its relative paths, and those with one leading slash, lie under.
        self.here = here
        self.slash = slash or here
        self.count: int = compiled.get("count", 0)
        self._pages: dict[int, list[dict[str, Any]]] = {}
        self._rules: dict[int, LoadedRule] = {}

    @property
    def problems(self) -> list[Problem]:
        return [Problem(self.layer, *problem) for problem in self.compiled["problems"]]

    def rule(self, number: int) -> LoadedRule:
        rule = self._rules.get(number)
        if rule is None:
            from layerperm.policy.matching.rules import LoadedRule

            rule = self._rules.setdefault(number, LoadedRule(self, self.draft(number)))
        return rule

    def draft(self, number: int) -> dict[str, Any]:
        page = number // PAGE
        if page not in self._pages:
            import zlib

            self._pages[page] = marshal.loads(zlib.decompress(self.compiled["pages"][page]))
        return self._pages[page][number % PAGE]

    def rules(self) -> list[LoadedRule]:
        return [self.rule(number) for number in range(self.count)]

    def statements(self) -> list[list[str]]:
        """All that it says, one pattern at a time: an effect, what that selects, and its exceptions."""
        import json
        import zlib

        return (
            json.loads(zlib.decompress(self.compiled["statements"])) if "statements" in self.compiled else []
        )

    def folders(self, place: Place) -> list[str]:
        """The folders that it adds to the workspace, as written and as resolved."""
        written = [
            os.path.abspath(
                place.home + text[1:] if text[:2] in ("~", "~/") else os.path.join(self.here, text)
            )
            for text in self.compiled.get("folders", ())
            if "\0" not in text
        ]
        return [*written, *map(os.path.realpath, written)]

    def bases(self, anchor: str, ups: int, restricts: bool, place: Place) -> list[str]:
        """The folders that a path pattern lies under. In doubt a restriction holds under each."""
        if anchor in ("root", "home"):
            folders = ["/" if anchor == "root" else place.home]
        elif not restricts:
            folders = [self.slash if anchor == "slash" else self.here]
        elif anchor == "slash":
            folders = [self.slash, "/"] + [place.project] * (self.slash == place.start)
        else:
            folders = [self.here, place.start, place.project] + ["/"] * (anchor == "anywhere")
        return list(dict.fromkeys(os.path.normpath(folder + "/.." * ups).rstrip("/") for folder in folders))
