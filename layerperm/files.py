"""Digests, atomic writes and disposable caches."""

from __future__ import annotations

import marshal
import os
import time

# The same function as `hashlib.blake2b`, without loading OpenSSL into every hook call.
from _blake2 import blake2b

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SEAL_BYTES = 16


def digest(data: bytes) -> str:
    """BLAKE2b-256 in hex, as `b2sum -l 256` prints it."""
    return blake2b(data, digest_size=32).hexdigest()


def state_folder(home: str) -> str:
    """Where trust, approvals, the audit log and snapshots are kept."""
    return os.path.join(home, ".layerperm")


def stamp(path: str) -> object:
    """A value that differs once the file has changed. For a file changed just now it equals no other."""
    if not os.access(path, os.F_OK):
        return os.access(path, os.F_OK, follow_symlinks=False)
    try:
        status = os.stat(path)
    except OSError:
        return object()
    # Two changes within one tick of the file system's clock leave the same time.
    tick = 20_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
    if abs(time.time_ns() - status.st_ctime_ns) < tick:
        return object()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def make_private_folder(path: str) -> None:
    """Make the folder and any missing parents, each for its owner alone."""
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        if parent and parent != path:
            make_private_folder(parent)
        os.makedirs(path, 0o700, exist_ok=True)


def write_atomically(path: str, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Replace the file in one step, so that a reader or a crash sees the old content or the new."""
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name}.{os.urandom(6).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            if durable:
                os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise


def read_cache(path: str) -> Any:
    """What `write_cache` stored, or None if it is missing or damaged."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            seal, data = file.read(_SEAL_BYTES), file.read()
        return marshal.loads(data) if blake2b(data, digest_size=_SEAL_BYTES).digest() == seal else None
    except (OSError, ValueError, EOFError, TypeError):
        return None


def write_cache(path: str, value: Any, mode: int = 0o600) -> None:
    """Store plain data if the disk allows; without a cache things are only slower."""
    data = marshal.dumps(value)
    try:
        make_private_folder(os.path.dirname(path))
        write_atomically(path, blake2b(data, digest_size=_SEAL_BYTES).digest() + data, mode, durable=False)
    except OSError:
        pass
