"""Reads the files of a policy, and remembers enough to tell when one has changed."""

from __future__ import annotations

import os
import stat

from layerperm import limits
from layerperm.files import stamp


class Unreadable(Exception):
    """The message says why, and what to do."""


def read_file(path: str, most: int = limits.POLICY_BYTES) -> bytes:
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("it is not a plain file; replace it with one")
            if status.st_size > most:
                raise Unreadable(f"it is larger than {most:,} bytes; make it smaller")
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.read()
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        raise Unreadable("it is missing, or a link to nothing; restore it or correct the path") from None
    except (OSError, ValueError) as error:
        raise Unreadable(
            f"it cannot be read ({getattr(error, 'strerror', error)}); make it readable"
        ) from None


class Watch:
    """Every look that loading takes at the disk goes through here."""

    def __init__(self) -> None:
        self._stamps: dict[str, object] = {}
        self._present: dict[str, bool] = {}

    def note(self, path: str) -> None:
        """Call this before looking at the path, so that a change in between shows."""
        if path not in self._stamps:
            self._stamps[path] = stamp(path)

    def exists(self, path: str) -> bool:
        """Whether something is there. Behind a folder that cannot be entered, something may be."""
        self._present[path] = os.access(path, os.F_OK, follow_symlinks=False)
        try:
            os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            pass
        return True

    def read(self, path: str, most: int = limits.POLICY_BYTES) -> bytes:
        self.note(path)
        return read_file(path, most)

    def expire(self) -> None:
        self._stamps[""] = object()

    def is_current(self) -> bool:
        for path, present in self._present.items():
            if os.access(path, os.F_OK, follow_symlinks=False) != present:
                return False
        return all(stamp(path) == old for path, old in self._stamps.items())
