"""Collects the actions of one call, and gives each path its findings."""

from __future__ import annotations

import os

from layerperm import limits
from layerperm.analysis import hazards
from layerperm.analysis.disk import Disk
from layerperm.analysis.findings import finding
from layerperm.limits import LimitExceeded
from layerperm.model import Action, Call, Target, is_within
from layerperm.secret_names import PUBLISHED, is_secret_file, may_be_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from layerperm.analysis.scope import Scope
    from layerperm.analysis.walk import Reach, Tree
    from layerperm.model import Command, Kind

    Span = tuple[int, int]

NOWHERE = Target("", "")


class Analysis(Call):
    """A call while it is being analysed."""

    purpose = ""

    def __init__(self, tool: str, args: Mapping[str, Any], cwd: str, scope: Scope) -> None:
        self.tool = tool
        self.names = (tool.lower(),)
        self.args = args
        self.cwd = cwd
        self.scope = scope
        self.disk = Disk(scope)
        self.actions = []
        self.scripts = []
        self.folder = Target(cwd, cwd) if cwd == scope.project else self.disk.locate(cwd, NOWHERE)

    def add(self, action: Action) -> Action:
        if len(self.actions) >= limits.WORDS:
            raise LimitExceeded(f"it does more than {limits.WORDS:,} things")
        self.actions.append(action)
        return action

    def refuse(self, name: str, summary: str, span: Span = (0, 0)) -> None:
        """Record something that cannot be judged at all."""
        action = Action("opaque", "write", None, span)
        action.add(finding(name, summary))
        self.actions.append(action)

    def tree(self, target: Target, reach: Reach, thorough: bool = False, listing: bool = False) -> Target:
        """The target with what lies under it, unless it is a plain file."""
        from layerperm.analysis.walk import Tree

        if not target.real or os.path.isfile(target.real):
            return target
        return Tree(target, self.disk, reach, thorough, listing)

    def read(self, target: Target, command: Command | None, span: Span, shown: bool = True) -> Action:
        """Record a read. Content that is `shown` can reveal a secret."""
        action = self.add(Action("read", "read_only", command, span))
        action.target = target
        if shown and target.real:
            if revealed := hazards.secret(target, self.scope):
                action.add(revealed)
            elif target.recursive:
                self._search_for_secrets(action, target)  # type: ignore[arg-type]
        return action

    def _suspects(self, path: str, real: str, entries: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
        if any(is_secret_file(f"{folder}/x", self.scope.home) for folder in {path, real}):
            return entries
        return [
            each for each in entries if not each.is_file(follow_symlinks=False) or may_be_secret(each.name)
        ]

    def _search_for_secrets(self, action: Action, tree: Tree) -> None:
        home = self.scope.home
        for path, real in tree.walk(PUBLISHED, self._suspects):
            if not path:
                summary = f"searches over {limits.WALKED_FILES:,} files, which might hold a secret"
                action.add(finding("secret", summary, tree.real, "Search a smaller folder."))
                return
            if is_secret_file(path, home) or (real != path and is_secret_file(real, home)):
                name = os.path.relpath(path, tree.path)
                hint = "Search a narrower folder or file type, or use `rg`, which skips hidden files."
                action.add(finding("secret", f"reaches the secret file {name}", real, hint))
                return
            if real != path and not is_within(real, tree.real) and not is_within(real, self.scope.project):
                self.read(Target(path, real), action.command, action.span, shown=False)

    def change(
        self, kind: Kind, target: Target, command: Command | None, span: Span, wipes: bool = False
    ) -> Action:
        """Record a write or a delete. One that `wipes` leaves nothing under the path as it was."""
        action = self.add(Action(kind, "write", command, span))
        action.target = target
        if not target.real:
            return action
        if wipes and (hazards.is_vital(target.path, self.scope) or hazards.is_vital(target.real, self.scope)):
            action.add(finding("wipe", f"wipes or changes all of {target.path}", target.real))
            return action
        for found in hazards.of_change(target, self.scope, sweeping=wipes or target.thorough):
            action.add(found)
        if target.recursive and not target.thorough and not action.findings:
            self._search_for_hazards(action, target)  # type: ignore[arg-type]
        return action

    def _search_for_hazards(self, action: Action, tree: Tree) -> None:
        if not tree.reach.narrowed:
            if hazards.of_change(tree, self.scope, sweeping=True):
                action.add(finding("protected", "might change files that grant power later", tree.real))
            return
        for path, real in tree.walk(PUBLISHED - {".git"}):
            if not path:
                action.add(finding("protected", "changes too many files to check", tree.real))
                return
            if found := hazards.of_change(Target(path, real), self.scope, sweeping=False):
                action.add(max(found, key=lambda each: each.level))
                return

    def fetch(self, host: str, command: Command | None, span: Span, query: bool = False) -> Action:
        action = self.add(Action("fetch", "read_only", command, span))
        action.host = host
        action.query = query
        return action

    def findings_of_command(self, text: str) -> set[tuple[str, str]]:
        from layerperm.analysis.shell.evaluate import evaluate

        other = Analysis(self.tool, {}, self.cwd, self.scope)
        other.shell = self.shell
        evaluate(text, other, self.folder)
        return {(found.name, found.subject) for action in other.actions for found in action.findings}

    def findings_of_path(self, kind: Kind, path: str) -> set[str]:
        target = Target(path, path)
        if kind == "read":
            return {"secret"} if hazards.secret(target, self.scope) else set()
        return {found.name for found in hazards.of_change(target, self.scope, sweeping=False)}
