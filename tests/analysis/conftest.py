import os

import pytest

from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse


class Place:
    """A project beside a home folder, in which calls are analysed."""

    def __init__(self, root):
        self.project, self.home = root / "project", root / "home"
        self.project.mkdir()
        self.home.mkdir()

    def write(self, *names, text=""):
        for name in names:
            path = self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def call(self, tool, args, **declared):
        return analyse(tool, args, str(self.project), Scope(str(self.project), str(self.home), **declared))

    def actions(self, tool, args, **declared):
        """What a call does, in the notation of the examples in the program facts."""
        found = set()
        for action in self.call(tool, args, **declared).actions:
            found |= {f"!{finding.name}" for finding in action.findings}
            if action.target:
                path = action.target.path and os.path.relpath(action.target.path, self.project)
                found.add(f"{action.kind} {path or '?'}")
            elif action.kind == "fetch":
                found.add(f"fetch {action.host}".replace("\0", "?"))
            elif action.kind == "opaque":
                found.add("opaque")
            elif action.risk != "read_only":
                found.add(f"run {action.command.name}" if action.command else f"call {action.risk}")
        return found

    def bash(self, command, **declared):
        return self.actions("Bash", {"command": command}, **declared)


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path.resolve())
