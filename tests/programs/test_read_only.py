"""The examples that the facts call read-only leave a real folder as it was."""

import gzip
import os
import shlex
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from layerperm.analysis.programs.catalogue import TOPICS
from layerperm.analysis.programs.schema import read_topics
from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse

PATHS = [Path(TOPICS, f"{topic}.toml") for topic in ("files", "text", "search", "archives")]


def is_harmless(line, expected):
    """One plain command of an installed program, which only reads paths inside the folder."""
    words = shlex.split(line)
    reads_inside = all(
        each.startswith("read ") and each[5] not in "/~?" and ".." not in each for each in expected
    )
    return reads_inside and "|" not in words and "/" not in words and shutil.which(words[0])


EXAMPLES = [
    line
    for program in read_topics(PATHS).values()
    for line, expected in program.examples.items()
    if is_harmless(line, expected)
]


@pytest.fixture
def scratch(tmp_path):
    """A home folder, and a project with the files that the examples name."""
    root = tmp_path.resolve()
    project = root / "project"
    (project / "src").mkdir(parents=True)
    (root / "home").mkdir()
    for name in ("a", "b", "c", "x", "src/a.py"):
        (project / name).write_text(f"x {name}\nb 2\na 1\n")
    (project / "a.gz").write_bytes(gzip.compress(b"x\n"))
    # Unpacking a member that is not in the project would show.
    for name, mode in (("a.tar", "w"), ("a.tgz", "w:gz")):
        with tarfile.open(project / name, mode) as archive:
            archive.add(project / "a", "x")
            archive.add(project / "a", "packed")
    with zipfile.ZipFile(project / "a.zip", "w") as archive:
        archive.writestr("x", "packed")
    return root


def state_of(root):
    return {
        path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
    }


def changes_something(line, root):
    before = state_of(root)
    subprocess.run(
        shlex.split(line),
        cwd=root / "project",
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "home"),
            "LC_ALL": "C",
        },
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=10,
        check=False,
    )
    return state_of(root) != before


@pytest.mark.parametrize("line", EXAMPLES)
def test_read_only_example_changes_nothing(line, scratch):
    project = str(scratch / "project")
    call = analyse("Bash", {"command": line}, project, Scope(project, str(scratch / "home")))
    assert all(action.risk == "read_only" and not action.findings for action in call.actions)
    assert not changes_something(line, scratch)


@pytest.mark.parametrize("line", ["sort -o a b", "uniq a new", "chmod 700 a", "tar -xf a.tar"])
def test_a_change_is_noticed(line, scratch):
    assert changes_something(line, scratch)


def test_common_programs_are_among_those_run():
    assert {"cat", "grep", "sed", "sort", "tar"} <= {line.split()[0] for line in EXAMPLES}
