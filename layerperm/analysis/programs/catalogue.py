"""Looks up the built-in program facts, unpacking only those that a call needs."""

from __future__ import annotations

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Facts = dict[str, Any]
    #: Names with their facts, packed until first use, or with the name that they are an alias of.
    Table = dict[str, Any]

_HERE = os.path.dirname(__file__)
TOPICS = os.path.join(_HERE, "facts")
#: Made when the wheel is built.
PACKED = os.path.join(_HERE, "facts.packed")

_programs: Table = {}


def programs() -> Table:
    if not _programs:
        _programs.update(marshal.loads(_packed()))
    return _programs


def look_up(table: Table, name: str) -> tuple[str, Facts | None]:
    """The main name of a program or subcommand, and its facts."""
    entry = table.get(name)
    if type(entry) is str:
        name = entry
        entry = table[name]
    if type(entry) is bytes:
        entry = table[name] = marshal.loads(entry)
    return name, entry


def pack() -> bytes:
    from pathlib import Path

    from layerperm.analysis.programs.schema import compile_programs, read_topics

    return marshal.dumps(compile_programs(read_topics(sorted(Path(TOPICS).glob("*.toml")))))


def _packed() -> bytes:
    if os.path.exists(PACKED):
        with open(PACKED, "rb") as file:
            return file.read()
    # In a source tree the packed facts are kept beside the bytecode, and are trusted as far as it is.
    from layerperm.files import read_cache, write_cache

    sources = [os.path.join(_HERE, "schema.py"), *sorted(entry.path for entry in os.scandir(TOPICS))]
    stamp = [(status.st_mtime_ns, status.st_size) for status in map(os.stat, sources)]
    cache = os.path.join(_HERE, "__pycache__", "facts.packed")
    kept = read_cache(cache)
    if not kept or kept[0] != stamp:
        kept = (stamp, pack())
        write_cache(cache, kept, mode=0o644)
    return bytes(kept[1])
