"""What git commands do in a repository, and which branches they change."""

import os
import shlex
import subprocess

import pytest

from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse
from tests.programs.test_examples import describe


class Checkout:
    """A real repository on `main`, with the branches `topic` and `docs` and a remote."""

    def __init__(self, root):
        self.home, self.path, self.remote = root / "home", root / "project", root / "remote.git"
        self.home.mkdir()
        for name in ("src/a.py", "docs/a.md", "gone.txt"):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text("1\n")
        for line in ("init -b main", "add .", "commit -m first", "branch topic", "branch docs"):
            self.git(line)
        self.git(f"init --bare {self.remote}")
        self.git(f"remote add origin {self.remote}")
        (self.path / "gone.txt").unlink()

    def git(self, line):
        words = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.org", *shlex.split(line)]
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(
            words, cwd=self.path, env=env, check=True, capture_output=True, text=True
        ).stdout

    def call(self, line):
        return analyse("Bash", {"command": line}, str(self.path), Scope(str(self.path), str(self.home)))

    def actions(self, line):
        return describe(self.call(line), str(self.path))

    def branches(self, line):
        """Those of the last git command, with `?` for one that is not known."""
        runs = [each for each in self.call(line).actions if each.kind == "run" and each.command.name == "git"]
        last = max(reversed(runs), key=lambda each: each.span[1])
        return {name.replace("\0", "?") for name in last.command.branches()}

    def reached(self, line):
        targets = [each.target for each in self.call(line).actions if each.target]
        return {os.path.relpath(file.path, self.path) for target in targets for file in target.reached()}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return Checkout(tmp_path_factory.mktemp("git").resolve())


@pytest.fixture
def own(tmp_path):
    return Checkout(tmp_path.resolve())


@pytest.mark.parametrize(
    "line",
    [
        "push origin topic",
        "push origin HEAD",
        "push origin @",
        "push origin topic:main docs",
        "push origin +topic:refs/heads/release/1",
        "push origin topic:heads/other",
        "push origin main:refs/tags/v1",
        "-c push.default=current push",
        "-c push.default=upstream -c branch.topic.merge=refs/heads/main -c branch.topic.remote=origin"
        " push origin topic",
        "-c remote.origin.push=refs/heads/topic:refs/heads/main push origin topic",
        "-c remote.origin.push=topic:docs push",
    ],
)
def test_every_branch_that_git_really_pushes_is_named(own, line):
    expected = own.branches(f"git {line}")
    own.git(line)
    pushed = set(own.git(f"--git-dir={own.remote} branch --format=%(refname:short)").split())
    assert pushed <= expected
    assert "?" not in expected
    assert bool(pushed) == bool(expected)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git push", "main"),
        ("git push origin main-fix", "main-fix"),
        ("git push origin main:topic", "topic"),
        ("git push origin :topic", "topic"),
        ("git push --delete origin topic", "topic"),
        ("git push --tags", ""),
        ("git push origin tag v1", ""),
        ("git push --all", "?"),
        ("git push --mirror", "?"),
        ("git push origin :", "?"),
        ("git push origin 'refs/heads/*:refs/heads/*'", "?"),
        ("git -c push.default=matching push", "main ?"),
        ('git push origin "HEAD:$B"', "?"),
        ('git push origin "$B:docs"', "docs"),
        ("git push origin $(git branch --show-current)", "main"),
        ("git push origin $(git rev-parse --abbrev-ref HEAD)", "main"),
        ("git config push.default upstream && git push origin topic", "topic ?"),
        ("git -c alias.p=push p origin topic:docs", "docs"),
        ("git commit -m x", "main"),
        ("cd src && git merge topic", "main"),
        ("git checkout topic && git commit", "topic"),
        ("git checkout docs && git commit", "docs"),
        ("git checkout -b new && git push -u origin HEAD", "new"),
        ("git -c color.ui=never switch -c new && git reset HEAD~", "new"),
        ("git switch -t origin/new && git commit", "new"),
        ("git switch --detach && git commit", ""),
        ("git checkout -- src && git commit", "main"),
        ("git checkout topic; git commit", "?"),
        ("git checkout - && git commit", "?"),
        ("git checkout gone.txt && git commit", "?"),
        ("(git checkout topic) && git commit", "?"),
        ("sh -c 'git switch topic' && git commit", "?"),
        ("gh pr checkout 1 && git commit", "?"),
        ("git worktree add new && cd new && git commit", "?"),
        ("git --git-dir=../other/.git commit", "?"),
        ("GIT_DIR=../other/.git git commit", "?"),
        ("git branch -m trunk && git commit", "trunk"),
        ("git symbolic-ref HEAD refs/heads/topic && git commit", "topic"),
        ("git rebase main topic", "topic"),
        ("git rebase topic", "main"),
        ("git branch -f docs topic", "docs"),
        ("git branch -D docs topic", "docs topic"),
        ("git branch --contains topic", ""),
        ("git checkout -B docs topic", "docs"),
        ("git fetch origin main:topic", "topic"),
        ("git update-ref refs/heads/docs HEAD", "docs"),
    ],
)
def test_branches(shared, line, expected):
    assert shared.branches(line) == set(expected.split())


def test_a_worktree_has_its_own_branch(own):
    own.git("worktree add work topic")
    assert own.branches("git -C work/src commit") == {"topic"}


def test_a_packed_branch_wins_over_a_folder(own):
    own.git("pack-refs --all")
    assert own.actions("git checkout docs") == {"run git"}


def test_settings_in_files_count(own):
    own.git("config --global push.default upstream")
    own.git("config branch.topic.merge refs/heads/main")
    own.git("config alias.up 'push --force'")
    own.git("""config alias.go '!unheard-of "a;b" #'""")
    assert own.branches("git push origin topic") == {"topic", "main"}
    assert "!force-push" in own.actions("git up origin topic")
    assert "run unheard-of" in own.actions("git go")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git push origin +topic", ["run git", "!force-push"]),
        ("git push origin :topic", ["run git", "!force-push"]),
        ("git -c remote.origin.mirror=true push", ["run git", "!force-push"]),
        ("git branch -df topic", ["run git", "!lost-work"]),
        ("git checkout topic", ["run git"]),
        ("git checkout src/", ["run git", "write src", "!lost-work"]),
        ("git checkout topic src/a.py", ["run git", "write src/a.py", "!lost-work"]),
        ("git checkout topic -- new", ["run git", "write new", "!lost-work"]),
        ("git checkout --ours src/a.py", ["run git", "write src/a.py", "!lost-work"]),
        ("git checkout '*.py'", ["run git", "write .", "!lost-work"]),
        ("git restore --staged src", ["run git"]),
        ("git restore -SW src/a.py", ["run git", "write src/a.py", "!lost-work"]),
        ("git -C src restore :/docs/a.md", ["run git", "read src", "write docs/a.md", "!lost-work"]),
        ("git -C src diff -- ':(top)docs/a.md'", ["read src", "read docs/a.md"]),
        ("git diff -- src ':!docs'", ["read src"]),
        ("git rm -f src/a.py", ["run git", "write src/a.py", "!lost-work"]),
        ("git log -L1,2:.env", ["read .env", "!secret"]),
        ("git grep word HEAD", ["read ."]),
        ("git symbolic-ref --short HEAD", []),
        ('cat "$(git rev-parse --show-toplevel)/src/a.py"', ["read src/a.py"]),
        ("git log $(git merge-base main HEAD)..HEAD", []),
        ("git log $(git rev-parse --output=out)", ["opaque"]),
        ("git -c color.ui=never -c core.pager=cat log", []),
        ("git -c core.pager=unheard-of log", ["run git", "run unheard-of"]),
        ("git -c Core.FSMonitor=unheard-of status", ["run git", "run unheard-of"]),
        ("git -c include.path=a status", ["run git"]),
        ("git -c alias.x='!unheard-of' x", ["run git", "run unheard-of"]),
        ("git clone -c core.sshCommand=unheard-of host:a", ["run git", "run unheard-of", "fetch host"]),
        ("git config user.name", []),
        ("git config --get-regexp alias a", []),
        ("git config get --global user.name", []),
        ("git config -f .env --list", ["read .env", "!secret"]),
        ("git config --get github.token", ["!secret"]),
        ("git config user.name dev", ["run git"]),
        ("git config --unset core.pager", ["run git"]),
        ("git config core.hooksPath hooks", ["run git", "!protected"]),
        ("git config core.pager --get", ["run git", "!protected"]),
        ("git config set --local alias.x '!a'", ["run git", "!protected"]),
        ("git config --rename-section color alias", ["run git", "!protected"]),
        ("git config remote.origin.url 'ext::a'", ["run git", "!protected"]),
        ("git --git-dir=.git log", ["read .git"]),
        ("git --git-dir=src log", ["run git", "read src"]),
        ("git --work-tree=/other status", ["read /other"]),
        ("git submodule foreach unheard-of", ["run git", "run unheard-of", "read ?"]),
        (
            "git apply <<'E'\n--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-1\n+2\nE",
            ["run git", "write src/a.py"],
        ),
    ],
)
def test_actions(shared, line, expected):
    assert shared.actions(line) == set(expected)


def test_an_ext_remote_runs_its_command(shared):
    assert {"run git", "run unheard-of"} <= shared.actions("git ls-remote 'ext::sh -c unheard-of% a'")


def test_a_pattern_reaches_what_git_would_match(shared):
    assert shared.reached("git grep a -- '*.py'") == {"src/a.py"}
    assert "docs/a.md" in shared.reached("git grep a -- 'do*'")
    assert "docs/a.md" in shared.reached("git diff -- ':!src'")


def test_a_repository_dressed_up_as_a_folder_is_not_trusted(own):
    own.git("init --bare fixture")
    assert "run git" in own.actions("cd fixture/refs && git log")
    assert "run git" not in own.actions("cd src && git log")


def test_a_patch_on_the_disk_names_its_files(own):
    own.git("mv docs/a.md docs/b.md")
    (own.path / "a.patch").write_text(own.git("diff HEAD"))
    written = {each for each in own.actions("git apply a.patch") if each.startswith("write")}
    assert written == {"write docs/a.md", "write docs/b.md", "write gone.txt"}
