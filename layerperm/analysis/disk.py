"""Finds where a path leads. Looks at the disk, and never changes it."""

from __future__ import annotations

import os
from itertools import islice
from posixpath import normpath

from layerperm import limits
from layerperm.limits import LimitExceeded
from layerperm.model import Target, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.scope import Scope

_MOST_LINKS = 40  # the kernel's own bound


class Disk:
    """The disk as one call sees it, with the links that the call itself makes."""

    walked = 0

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.links: dict[str, str] = {}

    def locate(self, text: str, cwd: Target) -> Target:
        """The target of a path that is written in this folder."""
        if len(text) > limits.PATH_CHARS:
            raise LimitExceeded(f"a path is longer than {limits.PATH_CHARS:,} characters")
        if text[1:3] in (":/", ":\\") and text[0].isalpha():
            text = f"/{text[0].lower()}" + text[2:].replace("\\", "/")
        if text.startswith("/"):
            base, real = "", ""
            for alias, root in self.scope.aliases:
                if is_within(text, alias):
                    text = root + text[len(alias) :]
            project = self.scope.project
            if is_within(text, project) and project != "/":
                base = real = project
                text = text[len(project) + 1 :]
        elif cwd.path:
            base, real = cwd.path, cwd.real
        else:
            return Target("", "")
        path = normpath(f"{base}/{text}")
        if path.startswith("//"):
            path = path[1:]
        real = self._follow(real.rstrip("/"), text)
        return Target(path if real else "", real)

    def _follow(self, real: str, text: str) -> str:
        """Walk the text from a real folder, as the kernel would. Empty if the end cannot be known."""
        pending = text.split("/")
        pending.reverse()
        hops = missing = 0
        while pending:
            name = pending.pop()
            if name == "..":
                real = real[: max(real.rfind("/"), 0)]
                missing = max(missing - 1, 0)
            elif name and name != ".":
                parent, real = real, f"{real}/{name}"
                link = self.links.get(real)
                if link is None:
                    if missing or not os.access(real, os.F_OK, follow_symlinks=False):
                        missing += 1
                        continue
                    if real in ("/proc/self", "/proc/thread-self", "/dev/fd"):
                        # These lead somewhere else for the command than they do for us.
                        return normpath("/".join([real, *reversed(pending)])) if len(pending) < 2 else ""
                    try:
                        link = os.readlink(real)
                    except OSError:
                        continue
                hops += 1
                if hops > _MOST_LINKS or not link:
                    return ""
                real = "" if link.startswith("/") else parent
                pending += reversed(link.split("/"))
        return real or "/"

    def entries(self, folder: str) -> list[os.DirEntry[str]] | None:
        """What a folder holds, or None once the call has looked at too many files."""
        try:
            with os.scandir(folder) as listing:
                found = list(islice(listing, max(limits.WALKED_FILES - self.walked, 0) + 1))
        except OSError:
            return []  # what we may not list, the command may not either
        self.walked += len(found)
        return None if found and self.walked > limits.WALKED_FILES else found
