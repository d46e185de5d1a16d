import pytest

from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse
from tests.programs.notation import describe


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
        found = describe(self.call(tool, args, **declared), str(self.project))
        return {each.replace(str(self.home), "../home") for each in found}

    def bash(self, command, **declared):
        return self.actions("Bash", {"command": command}, **declared)


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path.resolve())
