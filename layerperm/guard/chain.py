"""Appends to a hash-chained log, from any number of processes. `docs/audit.md` has the format."""

from __future__ import annotations

import fcntl
import os

from layerperm import jsontext
from layerperm.files import digest, make_private_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

VERSION = 1
ROTATE_BYTES = 10_000_000
_SEAL = b',"hash":"'
_SEAL_BYTES = len(_SEAL) + 66
_NUMBER = b'"seq":'


def append(path: str, fields: dict[str, Any], rotate_bytes: int = ROTATE_BYTES) -> None:
    make_private_folder(os.path.dirname(path))
    while True:
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        with open(os.open(path, flags, 0o600), "r+b", buffering=0) as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            status = os.fstat(log.fileno())
            if not _is_at(path, status):  # rotated while we waited
                continue
            if status.st_mode & 0o077 and status.st_uid == os.geteuid() and os.path.isfile(path):
                os.fchmod(log.fileno(), 0o600)
            number, previous, torn = _head(path)
            if status.st_size >= rotate_bytes and number and not torn:
                rotated_to = f"{path}.{number:012}"
                if not os.path.lexists(rotated_to):
                    os.rename(path, rotated_to)
                    continue
            entry = {"v": VERSION, "seq": number + 1, **fields, **({"torn": torn} if torn else {})}
            body = jsontext.dumps(entry | {"prev": previous}).encode()[:-1]
            unfinished = status.st_size and os.pread(log.fileno(), 1, status.st_size - 1) != b"\n"
            line = b"\n" * bool(unfinished) + body + _SEAL + digest(body).encode() + b'"}\n'
            if log.write(line) != len(line):
                raise OSError("the disk is full")
            return


def _is_at(path: str, status: os.stat_result) -> bool:
    return os.path.exists(path) and os.path.samestat(os.stat(path), status)


def files_of(path: str) -> list[str]:
    """The rotated files of a log, oldest first, and then the log itself."""
    folder, name = os.path.split(path)
    names = [each for each in os.listdir(folder or ".") if each.startswith(f"{name}.")]
    rotated = [each for each in names if len(each) == len(name) + 13 and each[-12:].isdigit()]
    return [os.path.join(folder, each) for each in sorted(rotated)] + [path] * os.path.exists(path)


def seal_of(line: bytes) -> str:
    """The hash that a line carries, if it is the hash of the rest of that line."""
    body, seal = line[:-_SEAL_BYTES], line[-_SEAL_BYTES:]
    expected = digest(body)
    return expected if seal == _SEAL + expected.encode() + b'"}' else ""


def _head(path: str) -> tuple[int, str, int]:
    """The number and hash of the last whole entry, and how many torn lines follow it."""
    torn = 0
    for file in _newest_first(path):
        for line in _backwards(file):
            if seal := seal_of(line):
                return int(line.partition(_NUMBER)[2].partition(b",")[0]), seal, torn
            torn += 1
    return 0, "", torn


def _newest_first(path: str) -> Iterator[str]:
    yield path
    yield from reversed(files_of(path)[:-1])


def _backwards(path: str) -> Iterator[bytes]:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        end, rest, step = os.fstat(file.fileno()).st_size, b"", 4096
        while end:
            start = max(end - step, 0)
            lines = (os.pread(file.fileno(), end - start, start) + rest).split(b"\n")
            rest = lines.pop(0) if start else b""
            yield from filter(None, map(bytes.strip, reversed(lines)))
            end, step = start, min(step * 2, 1 << 22)
