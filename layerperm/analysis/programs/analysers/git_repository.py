"""Reads from the disk what a git command would find: its repository, branch and settings."""

from __future__ import annotations

import os

from layerperm.analysis.values import Unknown
from layerperm.model import HOLE, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_MOST_BYTES = 4_000_000
_HEADS = "refs/heads/"
#: The note that a branch was checked out in a repository that is not known, which could be any.
_ANY_BRANCH = "branch"


def read_text(path: str) -> str:
    """The start of a regular file; empty if there is none. A named pipe would never answer."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(_MOST_BYTES).decode("utf-8", "replace")
    except OSError:
        pass
    return ""


def in_bare_repository(use: Invocation) -> bool:
    """Whether git would take a folder inside the project as the repository itself."""
    project = use.shell.call.scope.project
    for target in use.state.cwds:
        folder = target.real
        while folder != project and is_within(folder, project) and not os.path.lexists(f"{folder}/.git"):
            if os.path.lexists(f"{folder}/HEAD") and "/.git/" not in f"{folder}/":
                return True
            folder = os.path.dirname(folder)
    return False


class Repository:
    """The repository of a command. `root` and `folder` are empty if it is not known."""

    root = folder = ""

    def __init__(self, use: Invocation) -> None:
        self.use = use
        moved = use.has("--git-dir", "--work-tree") or any(
            each.startswith(("GIT_DIR=", "GIT_WORK_TREE=", "GIT_COMMON_DIR=")) for each in use.assignments
        )
        # A folder that this call is yet to make may become a worktree or a clone.
        starts = [target.real if os.path.isdir(target.real) else "" for target in use.state.cwds]
        roots = set(map(_root_above, starts))
        if len(roots) == 1 and not moved and not use.state.remote:
            self.root = roots.pop()
        if self.root:
            link = read_text(f"{self.root}/.git").removeprefix("gitdir:").strip()
            self.folder = os.path.join(self.root, link or ".git")
        self._note = f"branch {self.root}" if self.root else _ANY_BRANCH

    def _shared(self, name: str) -> str:
        """The path of a file that all worktrees share."""
        return os.path.join(self.folder, read_text(f"{self.folder}/commondir").strip(), name)

    def checked_out(self) -> list[str]:
        """The branch, `HOLE` if it is not known, or none if HEAD is detached."""
        if not self.root or self.use.recall(_ANY_BRANCH) is not None:
            return [HOLE]
        noted = self.use.recall(self._note)
        if noted is not None:
            return [HOLE] if isinstance(noted, Unknown) else [noted] if noted else []
        head = read_text(f"{self.folder}/HEAD").removeprefix("ref:").strip()
        if head and not head.startswith("refs/"):
            # A rebase detaches HEAD, and moves its branch when it ends.
            head = "".join(read_text(f"{self.folder}/rebase-{kind}/head-name") for kind in ("merge", "apply"))
            return [head.strip().removeprefix(_HEADS)] if head.startswith(_HEADS) else []
        # With the reftable format the file holds only a placeholder.
        return [head.removeprefix(_HEADS) if head and not head.endswith("/.invalid") else HOLE]

    def check_out(self, branch: str) -> None:
        """Note the branch for the commands after this one; "" detaches HEAD."""
        self.use.remember(self._note, HOLE if isinstance(branch, Unknown) else branch)

    def print_branch(self) -> None:
        for branch in self.checked_out():
            if branch != HOLE:
                self.use.printed = branch + "\n"

    def has_branch(self, name: str) -> bool:
        if not self.root or ".." in name:
            return False
        ref = _HEADS + name
        return os.path.isfile(self._shared(ref)) or f" {ref}\n" in read_text(self._shared("packed-refs"))

    def may_track(self, path: str) -> bool:
        """Whether the index seems to hold a file or folder of this name."""
        index = read_text(f"{self.folder}/index") if self.root else ""
        name = path.removeprefix("./").rstrip("/")
        return f"{name}\0" in index or f"{name}/" in index

    def settings(self) -> list[tuple[str, str]]:
        """The keys, in lower case, and values of the user's and the repository's files, and of `-c`."""
        home = self.use.shell.call.scope.home
        files = [f"{home}/.config/git/config", f"{home}/.gitconfig"]
        if self.root:
            files += [self._shared("config"), f"{self.folder}/config.worktree"]
        found = [pair for path in files if not self.use.state.remote for pair in _parse(read_text(path))]
        for name, setting in self.use.options[: self.use.global_options]:
            if name in ("-c", "--config-env"):
                key, equals, value = setting.partition("=")
                known = name == "-c" and not isinstance(setting, Unknown)
                found.append((key.lower(), (value if equals else "true") if known else HOLE))
        return found


def _root_above(folder: str) -> str:
    while folder and not os.path.lexists(f"{folder}/.git"):
        folder = folder.rpartition("/")[0]
    return folder


def _parse(text: str) -> list[tuple[str, str]]:
    pairs = []
    section = ""
    for raw in text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\\\n", "").split("\n"):
        line = raw.strip()
        if line.startswith("["):
            header, _, line = line[1:].partition("]")
            section = ".".join(header.replace('"', "").split(None, 1))
        name, equals, value = line.partition("=")
        if name.strip()[:1].isalpha():
            pairs.append((f"{section}.{name.strip()}".lower(), _unquote(value) if equals else "true"))
    return pairs


def _unquote(value: str) -> str:
    kept = []
    quoted = False
    characters = iter(value)
    for character in characters:
        if character == "\\":
            escaped = next(characters, "")
            kept.append({"n": "\n", "t": "\t"}.get(escaped, escaped))
        elif character == '"':
            quoted = not quoted
        elif character in "#;" and not quoted:
            break
        else:
            kept.append(character)
    return "".join(kept).strip()
