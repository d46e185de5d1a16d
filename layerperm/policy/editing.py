"""Changes a user's file in place, keeping all else in it."""

from __future__ import annotations

import fcntl
import os
import stat
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import tomli_w

from layerperm.files import write_atomically
from layerperm.model import Refused
from layerperm.policy.compiler.sources import compile_file
from layerperm.policy.watch import Unreadable, read_file


@contextmanager
def exclusively(folder: str) -> Iterator[None]:
    """Keep other writers of this folder waiting. The lock ends with the process, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def content_of(path: str) -> bytes:
    """Empty for a file that is not there yet."""
    try:
        return read_file(path) if os.path.lexists(path) else b""
    except Unreadable as error:
        raise Refused(f"{path}: {error}") from None


def rewrite(path: str, data: bytes, new_mode: int = 0o644) -> None:
    """Replace the content atomically. A link stays a link, and the file keeps its mode and owner."""
    real = os.path.realpath(path)
    old = os.stat(real) if os.path.exists(real) else None
    write_atomically(real, data, stat.S_IMODE(old.st_mode) if old else new_mode)
    if old and os.geteuid() == 0:
        os.chown(real, old.st_uid, old.st_gid)


def make_public_folder(path: str) -> None:
    """Make the folder and its parents for all to read and only their owner to write, whatever the umask."""
    if not os.path.isdir(path):
        make_public_folder(os.path.dirname(path))
        os.makedirs(path, 0o755, exist_ok=True)
        os.chmod(path, 0o755)


def as_toml(tables: Sequence[dict[str, Any]]) -> str:
    return "".join(f"\n[[rule]]\n{tomli_w.dumps(table)}" for table in tables)


def add_rules(path: str, tables: Sequence[dict[str, Any]]) -> None:
    """Append the `[[rule]]` tables that the policy file does not have yet."""
    folder = os.path.dirname(os.path.realpath(path))
    os.makedirs(folder, exist_ok=True)
    with exclusively(folder):
        old = content_of(path)
        old = old if old.strip() else b"version = 1\n"
        _must_load(old, path, "mend it first")
        present = tomllib.loads(old.decode("utf-8-sig")).get("rule", [])
        added = as_toml([table for table in tables if table not in present])
        if added:
            added = "\n" * (not old.endswith(b"\n")) + added
            new = old + (added.replace("\n", "\r\n") if b"\r\n" in old else added).encode()
            _must_load(new, path, "write its rules as [[rule]] tables, so that more can follow")
            rewrite(path, new)


def _must_load(data: bytes, path: str, cure: str) -> None:
    for file, line, message, broken in compile_file(data, path, admin=False)["problems"]:
        if broken:
            raise Refused(f"{file}:{line}: no rule was added ({message}); {cure}")
