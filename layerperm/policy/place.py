"""Finds the roots: the project, its main checkout, home and the system root."""

from __future__ import annotations

import os

from layerperm.files import state_folder
from layerperm.policy.watch import Unreadable, Watch


def account_home() -> str:
    """The home folder by the account database, which a repository cannot change as it can `HOME`."""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        return "/nonexistent"


class Place:
    """Where an agent works. All of its paths have their links resolved."""

    def __init__(self, start: str, home: str, system_root: str, climb: bool = True) -> None:
        self.watch = Watch()
        #: The folder where the agent started.
        self.start = os.path.realpath(start)
        self.home = os.path.realpath(home)
        self.system_root = os.path.realpath(system_root)
        self.state = state_folder(self.home)
        #: Where the user's snapshots go; empty if there is no home folder.
        self.cache = f"{self.state}/cache" * os.path.isdir(self.home)
        roots = self._roots() if climb else []
        self.project = roots[0] if roots else self.start
        #: The projects that this one lies in.
        self.enclosing = roots[1:]
        #: The project's git folder; and the project itself or, for a worktree, its main checkout.
        self.git, self.checkout = self._repository() if climb else ("", self.project)
        #: Other spellings of the project and home, each with the real one.
        below = self.start[len(self.project) :]
        spellings = [
            (os.path.abspath(start).removesuffix(below), self.project),
            (os.path.abspath(home), self.home),
        ]
        self.aliases = [pair for pair in spellings if pair[0] != pair[1] == os.path.realpath(pair[0])]

    def _roots(self) -> list[str]:
        roots = []
        folder = self.start
        # A repository of dotfiles does not make all of home one project.
        while folder == self.start or folder not in (self.home, "/"):
            if any(self.watch.exists(f"{folder}/{name}") for name in (".git", "layerperm.toml")):
                roots.append(folder)
            if folder == "/":
                break
            folder = os.path.dirname(folder)
        return roots

    def _repository(self) -> tuple[str, str]:
        marker = f"{self.project}/.git"
        if not os.path.isfile(marker):
            return marker, self.project
        try:
            git = self._pointer(marker)
            # Anyone can write a `.git` file, so the main checkout must point back.
            if git.split("/")[-3:-1] == [".git", "worktrees"] and self._pointer(f"{git}/gitdir") == marker:
                return git, git.rsplit("/", 3)[0]
        except (Unreadable, ValueError):
            return marker, self.project
        return git, self.project

    def _pointer(self, file: str) -> str:
        text = os.fsdecode(self.watch.read(file, 8192)).removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(os.path.dirname(file), text))
