"""Reads an audit log, and checks its chain."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from layerperm.guard import chain


@dataclass
class Verdict:
    entries: int = 0
    #: Lines that a killed writer left unfinished.
    torn: int = 0
    last_hash: str = ""
    #: Where the chain first breaks, and how; empty if it holds.
    fault: str = ""


def _lines(path: str) -> Iterator[tuple[str, int, bytes]]:
    for name in chain.files_of(path):
        with open(name, "rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield name, number, line.removeprefix(b"\xef\xbb\xbf")


def entries(path: str) -> Iterator[dict[str, Any]]:
    """Every entry that bears its own hash, oldest first, through the rotated files."""
    for _, _, line in _lines(path):
        if chain.seal_of(line.strip()) and (entry := _parsed(line)):
            yield entry


def verify(path: str, first: int = 1) -> Verdict:
    """`first` is the number of the oldest entry that should be there."""
    verdict = Verdict()
    unsealed: list[str] = []
    unfinished = False
    for file, number, line in _lines(path):
        where, expected = f"{file}:{number}", first + verdict.entries
        seal = chain.seal_of(line.strip())
        if not seal:
            unsealed.append(f"{where}: entry {expected} was edited, or this line was put in")
            unfinished = not line.endswith(b"\n")
            if _parsed(line):  # a torn line is never whole JSON
                verdict.fault = unsealed[-1]
                return verdict
            continue
        entry = _parsed(line)
        if entry.get("v") != chain.VERSION:
            verdict.fault = f"{where}: this entry is not in format {chain.VERSION}; upgrade layerperm"
        elif unsealed and (len(unsealed) != entry.get("torn") or entry.get("seq") != expected):
            verdict.fault = unsealed[0]
        elif entry.get("seq") != expected:
            verdict.fault = f"{where}: entry {expected} was removed or moved; here is {entry.get('seq')}"
        elif entry.get("prev") != verdict.last_hash and (verdict.entries or first == 1):
            verdict.fault = f"{where}: entry {expected - 1} was rewritten, as entry {expected} shows"
        if verdict.fault:
            return verdict
        verdict.entries, verdict.last_hash = verdict.entries + 1, seal
        verdict.torn += len(unsealed)
        unsealed = []
    if unsealed and not unfinished:
        verdict.fault = unsealed[0]
    verdict.torn += len(unsealed)
    return verdict


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return {}
