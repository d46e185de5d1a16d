"""Finds the files that a recursive action reaches, within a bound."""

from __future__ import annotations

import os

from layerperm.model import Target
from layerperm.wildcard import glob_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator, Sequence

    from layerperm.analysis.disk import Disk

    #: Given a path below the root and whether it is a folder: (is it taken, is it entered).
    Test = Callable[[str, bool], tuple[bool, bool]]
    #: A line of a `.gitignore`: (the folder it is in, its glob, for folders only, is it a `!` line).
    Ignore = tuple[str, str, bool, bool]


class Reach:
    """Which files under a folder an action takes. Where a filter is not understood it takes more."""

    takes_folders_whole = False

    def __init__(
        self,
        includes: Sequence[str] = (),
        excludes: Sequence[str] = (),
        excluded_folders: Sequence[str] = (),
        hidden: bool = True,
        ignored: bool = True,
        follows: bool = False,
        test: Test | None = None,
        narrowed: bool = False,
    ) -> None:
        self.includes = includes
        self.excludes = excludes
        self.excluded_folders = excluded_folders
        self.hidden = hidden
        self.ignored = ignored
        self.follows = follows
        self.test = test
        self.narrowed = narrowed or bool(includes)

    def opened(self, recursively: bool) -> Reach:
        """What a program reaches when it is handed these names: it follows links, and may recurse."""
        opened = Reach()
        opened.__dict__ = self.__dict__ | {"follows": True, "takes_folders_whole": recursively}
        return opened

    def judge(self, relative: str, name: str, is_folder: bool) -> tuple[bool, bool]:
        """Whether this entry is taken, and whether it is entered."""
        if self.test:
            return self.test(relative, is_folder)
        included = any(_might_include(glob, name) for glob in self.includes)
        if not self.hidden and name[0] == "." and not included:
            return False, False
        if is_folder:
            entered = not any(_excludes(glob, name) for glob in self.excluded_folders)
            return entered and not self.includes, entered
        # With both kinds of filter the last one given wins, so an included file is never left out.
        excluded = not included and any(_excludes(glob, name) for glob in self.excludes)
        return (included or not self.includes) and not excluded, False


def _might_include(glob: str, name: str) -> bool:
    last = glob.rpartition("/")[2].lower()
    before, _, rest = last.partition("{")
    choices, _, after = rest.partition("}")
    if "{" in rest or "\\" in last:
        return True
    return any(glob_fits(before + choice + after, name.lower()) for choice in choices.split(",")) or not last


def _excludes(glob: str, name: str) -> bool:
    glob = glob.removeprefix("**/")
    return "/" not in glob and "[" not in glob and glob_fits(glob, name)


class Tree(Target):
    """A folder with what an action reaches under it. A `listing` reads only the folders."""

    recursive = True

    def __init__(self, root: Target, disk: Disk, reach: Reach, thorough: bool, listing: bool) -> None:
        super().__init__(root.path, root.real)
        self.disk = disk
        self.reach = reach
        self.thorough = thorough and not reach.narrowed
        self.listing = listing
        self._reached: list[Target] | None = None

    def reached(self) -> list[Target]:
        if self._reached is None:
            found = [Target(path, real) for path, real in self.walk()]
            if self.listing:
                folders = {(os.path.dirname(each.path), os.path.dirname(each.real)) for each in found}
                found = [Target(path, real) for path, real in sorted(folders)]
            self._reached = found
        return self._reached

    def walk(self, passed_over: Container[str] = ()) -> Iterator[tuple[str, str]]:
        """Each path taken, as written and as resolved; two empty strings if the bound is passed."""
        reach, root = self.reach, self.path.rstrip("/")
        ignores = [] if reach.ignored else _ignores_above(self.real, self.disk.scope.project)
        whole = reach.takes_folders_whole and reach.judge("", os.path.basename(root) or "/", True)[0]
        pending = [("", self.real.rstrip("/"), ignores, whole)]
        seen = {self.real}
        while pending:
            below, folder, ignores, whole = pending.pop()
            entries = self.disk.entries(folder or "/")
            if entries is None:
                yield "", ""
                return
            if not reach.ignored and any(entry.name == ".gitignore" for entry in entries):
                ignores = ignores + _read_ignores(folder)
            for entry in entries:
                name = entry.name
                relative, real = f"{below}/{name}", f"{folder}/{name}"
                is_folder = entry.is_dir(follow_symlinks=False)
                skipped = not reach.ignored and (
                    name == ".git" or _is_ignored(ignores, real, name, is_folder)
                )
                # A filter that names a file or folder brings it back, as `rg -g '*'` does.
                if skipped and not any(_might_include(glob, name) for glob in reach.includes):
                    continue
                if reach.follows and entry.is_symlink():
                    real = os.path.realpath(real)
                    is_folder = os.path.isdir(real)
                taken, entered = (True, True) if whole else reach.judge(relative, name, is_folder)
                all_beneath = taken and reach.takes_folders_whole
                if taken:
                    yield root + relative, real
                if (entered or all_beneath) and is_folder and name not in passed_over and real not in seen:
                    seen.add(real)
                    pending.append((relative, real, ignores, all_beneath))


def _ignores_above(folder: str, project: str) -> list[Ignore]:
    ignores: list[Ignore] = []
    while folder.startswith(project + "/"):
        folder = os.path.dirname(folder)
        ignores = _read_ignores(folder) + ignores
    return ignores


def _read_ignores(folder: str) -> list[Ignore]:
    path = f"{folder}/.gitignore"
    if not os.path.isfile(path) or os.path.islink(path):
        return []
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            lines = file.read(200_000).split("\n")
    except OSError:
        return []
    return [
        (folder, line.removeprefix("!").rstrip("/").removeprefix("**/"), line.endswith("/"), line[0] == "!")
        for line in map(str.rstrip, lines)
        if line and line[0] != "#"
    ]


def _is_ignored(ignores: list[Ignore], path: str, name: str, is_folder: bool) -> bool:
    """Only plain lines ignore, and a `!` line that might match always wins: a doubt means more files."""
    for folder, glob, folders_only, negated in reversed(ignores):
        if negated:
            if _might_include(glob, name):
                return False
        elif is_folder or not folders_only:
            if "/" in glob:
                if path == f"{folder}/{glob.lstrip('/')}":
                    return True
            elif glob == name or ("*" in glob and "[" not in glob and glob_fits(glob, name)):
                return True
    return False
