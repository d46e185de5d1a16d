"""The examples that the facts call read-only leave a real folder as it was."""

import gzip
import os
import shlex
import shutil
import sqlite3
import subprocess
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from layerperm.analysis.programs.catalogue import TOPICS
from layerperm.analysis.programs.schema import read_topics
from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse

PATHS = sorted(Path(TOPICS).glob("*.toml"))
LOCAL_TOPICS = ("files", "text", "search", "archives")
#: Of the other topics, only programs that open no connection, not even to a local service.
LOCAL_PROGRAMS = """git sqlite3 python python3 node perl ruby php cc gcc clang gofmt shfmt shellcheck nm size
    objdump readelf pkg-config bash sh env find xargs timeout nice stdbuf date uname nproc openssl"""


def is_harmless(line, expected):
    """One plain command of an installed program, which only reads paths inside the folder."""
    if "$(" in line or "<" in line:
        return False
    words = shlex.split(line)
    reads_inside = all(
        each.startswith("read ") and each[5] not in "/~?" and ".." not in each for each in expected
    )
    return reads_inside and "|" not in words and "/" not in words and shutil.which(words[0])


EXAMPLES = [
    line
    for path in PATHS
    for program in read_topics([path]).values()
    for line, expected in program.examples.items()
    if (path.stem in LOCAL_TOPICS or line.split()[0] in LOCAL_PROGRAMS.split())
    and is_harmless(line, expected)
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
    with closing(sqlite3.connect(project / "a.db")) as database:
        database.execute("create table a (n)")
    (project / "a.patch").write_text("--- /dev/null\n+++ b/patched\n@@ -0,0 +1 @@\n+x\n")
    return root


def make_repository(root):
    """A commit, a branch, a stash, a changed file and an untracked one."""
    run("git init -q -b main", root)
    run("git add a b src", root)
    run("git commit -qm first", root)
    run("git branch topic", root)
    (root / "project/a").write_text("stashed")
    run("git stash -q", root)
    (root / "project/b").write_text("changed")
    assert (root / "project/.git/refs/stash").exists()


def state_of(root):
    return {
        path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
        # Git keeps the times of files in its index, and refreshes them as it reads.
        if path not in (root / "project/.git", root / "project/.git/index")
    } | {"index": (root / "project/.git").exists() and run("git ls-files --stage", root)}


def changes_something(line, root):
    if line.startswith("git "):
        make_repository(root)
    before = state_of(root)
    run(line, root)
    return state_of(root) != before


def run(line, root):
    return subprocess.run(
        shlex.split(line),
        cwd=root / "project",
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "home"),
            "LC_ALL": "C",
            "GIT_CONFIG_NOSYSTEM": "1",
            **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "EMAIL"), "test"),
        },
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=10,
        check=False,
    ).stdout


@pytest.mark.parametrize("line", EXAMPLES)
def test_read_only_example_changes_nothing(line, scratch):
    project = str(scratch / "project")
    call = analyse("Bash", {"command": line}, project, Scope(project, str(scratch / "home")))
    assert all(action.risk == "read_only" and not action.findings for action in call.actions)
    assert not changes_something(line, scratch)


@pytest.mark.parametrize(
    "line",
    [
        "sort -o a b",
        "uniq a new",
        "chmod 700 a",
        "tar -xf a.tar",
        "git add c",
        "git tag v1",
        "git apply a.patch",
    ],
)
def test_a_change_is_noticed(line, scratch):
    assert changes_something(line, scratch)


def test_common_programs_are_among_those_run():
    assert {"cat", "git", "grep", "sed", "sort", "tar"} <= {line.split()[0] for line in EXAMPLES}
