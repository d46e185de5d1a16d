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
    #: Given a folder as written and as resolved, and its entries: those that may matter.
    Sieve = Callable[[str, str, list[os.DirEntry[str]]], list[os.DirEntry[str]]]

_MOST_IGNORE_CHARS = 200_000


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
        self._globs = [choice for glob in includes for choice in _choices(glob)]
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

    def names(self, name: str) -> bool:
        """Whether one of its `includes` might match this name."""
        name = name.lower()
        return any(glob_fits(glob, name) for glob in self._globs)

    def judge(self, relative: str, name: str, is_folder: bool) -> tuple[bool, bool]:
        """Whether this entry is taken, and whether it is entered."""
        if self.test:
            return self.test(relative, is_folder)
        included = bool(self._globs) and self.names(name)
        if not self.hidden and name[0] == "." and not included:
            return False, False
        if is_folder:
            entered = not any(_excludes(glob, name) for glob in self.excluded_folders)
            return entered and not self.includes, entered
        # With both kinds of filter the last one given wins, so an included file is never left out.
        excluded = not included and any(_excludes(glob, name) for glob in self.excludes)
        return (included or not self.includes) and not excluded, False


def _choices(glob: str) -> list[str]:
    """Plain globs, in lower case, that fit at least the names that this one does."""
    last = glob.rpartition("/")[2].lower()
    before, _, rest = last.partition("{")
    choices, _, after = rest.partition("}")
    # A `}` before any `{` closes a list that began in an earlier part of the path.
    if "{" in rest or "\\" in last or "}" in before or not last:
        return ["*"]
    return [before + choice + after for choice in choices.split(",")]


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

    def walk(self, passed_over: Container[str] = (), sieve: Sieve | None = None) -> Iterator[tuple[str, str]]:
        """Each path taken, as written and as resolved; two empty strings if the bound is passed.

        A `sieve` drops entries of no interest before they are judged, which is most of the cost.
        """
        reach, root = self.reach, self.path.rstrip("/")
        ignores = None if reach.ignored else _ignores_above(self.real, self.disk.scope.project)
        whole = reach.takes_folders_whole and reach.judge("", os.path.basename(root) or "/", True)[0]
        pending = [("", self.real.rstrip("/"), ignores, whole)]
        seen = {self.real}
        while pending:
            below, folder, ignores, whole = pending.pop()
            entries = self.disk.entries(folder or "/")
            if entries is None:
                yield "", ""
                return
            if ignores and ".gitignore" in [entry.name for entry in entries]:
                ignores = ignores.with_file_in(folder)
            for entry in sieve(root + below, folder, entries) if sieve else entries:
                name = entry.name
                relative, real = f"{below}/{name}", f"{folder}/{name}"
                is_folder = entry.is_dir(follow_symlinks=False)
                # A filter that names a file or folder brings it back, as `rg -g '*'` does.
                if ignores and ignores.holds(real, name, is_folder) and not reach.names(name):
                    continue
                if reach.follows and entry.is_symlink():
                    real = self.disk.locate(real, self).real or real
                    is_folder = os.path.isdir(real)
                taken, entered = (True, True) if whole else reach.judge(relative, name, is_folder)
                all_beneath = taken and reach.takes_folders_whole
                if taken:
                    yield root + relative, real
                if (entered or all_beneath) and is_folder and name not in passed_over and real not in seen:
                    seen.add(real)
                    pending.append((relative, real, ignores, all_beneath))


class _Ignores:
    """The plain lines of `.gitignore` files. Any `!` line that might match wins: a doubt means more files."""

    def __init__(self, above: _Ignores | None = None) -> None:
        #: Names and whole paths; with a final `/` they hold only for folders.
        self.exact: set[str] = set(above.exact) if above else {".git"}
        self.endings: tuple[str, ...] = above.endings if above else ()
        self.globs: list[str] = list(above.globs) if above else []
        self.exceptions: list[str] = list(above.exceptions) if above else []

    def with_file_in(self, folder: str) -> _Ignores:
        path = f"{folder}/.gitignore"
        if not os.path.isfile(path) or os.path.islink(path):
            return self
        try:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                lines = file.read(_MOST_IGNORE_CHARS + 1).split("\n")
        except OSError:
            return self
        if sum(map(len, lines)) + len(lines) > _MOST_IGNORE_CHARS:
            return _Ignores()  # the rest may hold exceptions
        more = _Ignores(self)
        endings = []
        for line in (line.rstrip(" ").removeprefix("**/") for line in lines):
            glob = line.rstrip("/")
            if line.startswith("!"):
                more.exceptions += _choices(glob[1:])
            elif not glob or line[0] == "#" or "[" in line or "\\" in line:
                continue
            elif "/" in glob:
                more.exact.add(f"{folder}/{line.lstrip('/')}")
            elif "*" not in line:
                more.exact.add(line)
            elif line[0] == "*" and "*" not in line[1:] and "?" not in line:
                endings.append(line[1:])
            else:
                more.globs.append(line)
        more.endings += tuple(endings)
        return more

    def holds(self, path: str, name: str, is_folder: bool) -> bool:
        ignored = self._lists(path, name) or (is_folder and self._lists(path + "/", name + "/"))
        return ignored and not any(glob_fits(glob, name.lower()) for glob in self.exceptions)

    def _lists(self, path: str, name: str) -> bool:
        if name in self.exact or path in self.exact or name.endswith(self.endings):
            return True
        return bool(self.globs) and any(glob_fits(glob, name) for glob in self.globs)


def _ignores_above(folder: str, project: str) -> _Ignores:
    if not folder.startswith(project + "/"):
        return _Ignores()
    parent = os.path.dirname(folder)
    return _ignores_above(parent, project).with_file_in(parent)
