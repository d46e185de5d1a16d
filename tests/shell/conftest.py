import os

import pytest

from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse


class Project:
    """A small project on the disk, in which command lines are analysed and never run."""

    def __init__(self, root):
        self.root = str(root / "project")
        self.home = str(root / "home")
        for name in ("README.md", ".env", "src/app.py", "src/util.py", "private/plan.txt"):
            path = root / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("text\n")
        os.mkdir(self.home)
        os.symlink("private", f"{self.root}/shortcut")

    def actions(self, command):
        return analyse("Bash", {"command": command}, self.root, Scope(self.root, self.home)).actions

    def runs(self, command):
        return [
            list(action.command.words)
            for action in self.actions(command)
            if action.kind == "run" and action.command
        ]

    def paths(self, command, kind="read"):
        """The files that it may touch, from the project's root; `?` is an unknown one."""
        targets = [action.target for action in self.actions(command) if action.kind == kind]
        reached = [each for target in targets for each in (target, *target.reached())]
        return {
            os.path.relpath(target.real, self.root) if target.real else "?"
            for target in reached
            if not os.path.isdir(target.real)
        }

    def findings(self, command):
        return {finding.name for action in self.actions(command) for finding in action.findings}

    def is_quiet(self, command):
        """Whether it only reads known paths, with no finding."""
        return all(
            action.risk == "read_only" and not action.findings and (not action.target or action.target.real)
            for action in self.actions(command)
        )


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("shell").resolve())
