"""The sources of all layers, merged: their locks, workspace, declarations and rule index."""

from __future__ import annotations

import os

from layerperm.files import digest
from layerperm.model import LAYERS, RANK, Rule, Vote, is_within
from layerperm.policy import admin, presets
from layerperm.policy.matching.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from layerperm.model import Call, Layer, Target
    from layerperm.policy.matching.links import Links
    from layerperm.policy.matching.matcher import Matcher
    from layerperm.policy.place import Place
    from layerperm.policy.source import Source

_LOWEST = len(LAYERS) - 1


class Lock:
    """What the `[lock]` tables say together. Each can only add to the others."""

    def __init__(self, sources: Iterable[Source]) -> None:
        tables = [(source, table) for source in sources for table in source.compiled.get("locks", ())]
        #: The layers that may not grant, and the modes that may not, each with the file that says so.
        self.silent_layers = {
            layer: table["file"]
            for source, table in reversed(tables)
            for layer in LAYERS[source.rank + 1 :]
            if layer not in table.get("grants", LAYERS)
        }
        self.refused_modes = {
            mode: table["file"] for _, table in tables for mode in table.get("refuse_modes", ())
        }
        self.save_approvals = all(table.get("save_approvals", True) for _, table in tables)
        self.deny_possible = any(table.get("deny_possible") for _, table in tables)
        self.require_audit = any(table.get("require_audit") for _, table in tables)
        self.audit_layer: Layer = next(
            (source.layer for source, table in tables if table.get("require_audit")), "enterprise"
        )
        #: Absolute paths, and `syslog`.
        self.audit: list[str] = list(dict.fromkeys(table["audit"] for _, table in tables if "audit" in table))


class Policy:
    def __init__(self, place: Place, sources: Iterable[Source], mode: str = "default") -> None:
        self.place = place
        self.sources = sorted(sources, key=lambda source: source.rank)
        self.mode = mode
        self.lock = Lock(self.sources)
        self.problems = [problem for source in self.sources for problem in source.problems]
        #: For each layer, the project and the folders added by that layer or one above it.
        self.workspaces = [[place.project] for _ in LAYERS]
        #: By name, each declaration with the rank of its layer, highest first.
        self.tools: dict[str, list[tuple[int, Any]]] = {}
        self.programs: dict[str, list[tuple[int, Any]]] = {}
        #: The MCP servers whose annotations are believed, each with the rank of the layer that says so.
        self.trusted_servers: dict[str, int] = {}
        for source in self.sources:
            self._declare(source)
        self.index = Index(self.sources)
        self.denying_by_default = {
            each.layer for each in self.sources if each.compiled.get("denies_by_default")
        }
        self.sealed, self.protected = self._own_files()
        self._links: Links | None = None

    def plus(self, *sources: Source) -> Policy:
        return Policy(self.place, [*self.sources, *sources], self.mode)

    def silenced(self, source: Source) -> str:
        """Why a source may not grant; empty if it may."""
        if source.path == "--mode" and self.mode in self.lock.refused_modes:
            return f"this mode is refused by {self.lock.refused_modes[self.mode]}"
        if source.layer in self.lock.silent_layers:
            return f"this layer may not grant, by the lock in {self.lock.silent_layers[source.layer]}"
        return source.silenced

    def _declare(self, source: Source) -> None:
        compiled, silenced = source.compiled, self.silenced(source)
        for name, tool in compiled.get("tools", {}).items():
            if not silenced:
                self.tools.setdefault(name, []).append((source.rank, tool))
            elif tool["risk"] == "destructive":
                self.tools.setdefault(name, []).append((_LOWEST, tool))
        if silenced:
            return
        for name, table in compiled.get("programs", {}).items():
            self.programs.setdefault(name, []).append((source.rank, table))
        for server in compiled.get("servers", ()):
            self.trusted_servers.setdefault(server, source.rank)
        if folders := source.folders(self.place):
            for workspace in self.workspaces[source.rank :]:
                workspace += folders

    def _own_files(self) -> tuple[list[str], list[str]]:
        """What no call may change (law 11), and what none may change unasked (law 12)."""
        root = self.place.system_root
        sealed = [self.place.state, admin.own_folder(root), admin.claude_folder(root)]
        sealed += [path for path in self.lock.audit if path != "syslog"]
        protected = [presets.PACKAGE]
        for source in self.sources:
            sealed += source.compiled.get("sealed", ())
            files = list(source.compiled.get("inputs", [source.path] * os.path.isabs(source.path)))
            (sealed if source.layer in admin.ADMIN_LAYERS else protected).extend(files)
        return _with_real_paths(sealed), _with_real_paths(protected)

    def standing_votes(self) -> list[Vote]:
        """Law 15: the vote of each layer that has a broken file."""
        votes: dict[str, Vote] = {}
        for problem in self.problems:
            if problem.broken and problem.layer not in votes:
                layer = problem.layer
                effect: Any = "deny" if RANK[layer] <= RANK["org"] else "ask"
                who = "an administrator" if effect == "deny" else "the user"
                rule = Rule(layer, effect, "broken policy", problem.file, problem.line)
                rule.__dict__.update(reason=problem.message, hint=f"Ask {who} to mend it.")
                votes[layer] = Vote(layer, effect, "problem", rule)
        return list(votes.values())

    def in_workspace(self, target: Target, rank: int = _LOWEST) -> bool:
        folders, path, real = self.workspaces[rank], target.path, target.real
        if path == real and is_within(real, folders[0]):
            return bool(real)
        return bool(real) and all(any(is_within(each, folder) for folder in folders) for each in (path, real))

    def matcher(self, call: Call) -> Matcher:
        from layerperm.policy.matching.matcher import Matcher

        return Matcher(self, call)

    def links(self) -> Sequence[tuple[str, str]]:
        """The links that restricted paths go through, each with where it leads, in lower case."""
        links = self._links
        if links is None or not links.watch.is_current():
            from layerperm.policy.matching.links import Links

            links = self._links = Links(self.sources, self.place)
        return links.found

    @property
    def digest(self) -> str:
        """The same for policies that say the same, whatever their comments and order."""
        parts = [
            f"{each.layer} {each.compiled['meaning']} {not self.silenced(each)}"
            for each in self.sources
            if each.compiled["meaning"]
        ]
        return digest("\n".join([*parts, self.mode]).encode())[:32]


def _with_real_paths(paths: list[str]) -> list[str]:
    return list(dict.fromkeys([*paths, *map(os.path.realpath, paths)]))
