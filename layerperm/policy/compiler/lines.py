"""Finds the line of each key and item in valid TOML or JSON, which their parsers do not report."""

from __future__ import annotations

import re
from collections.abc import Sequence

Key = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|\'\'\'.*?\'{3,5}|"(?:[^"\\]|\\.)*+"|'[^']*+'|#[^\n]*+'''
    r"|[\[\]{},=:\n]|[^\s\[\]{},=:#\"'.]++",
    re.DOTALL,
)


class Lines:
    def __init__(self, text: str) -> None:
        self._lines: dict[Key, int] = {}
        self._counts: dict[Key, int] = {}
        self._scan(text)

    def of(self, key: Sequence[str | int]) -> int:
        """The line of the key, or of the nearest table around it; 0 if there is none."""
        found = (self._lines.get(tuple(key[:length])) for length in range(len(key), 0, -1))
        return next(filter(None, found), 0)

    def _scan(self, text: str) -> None:
        line = 1
        table: Key = ()
        names: list[str] = []
        #: Each open array or inline table, with the number of the array's current item.
        nesting: list[tuple[Key, int | None]] = []
        value: Key | None = () if text.lstrip().startswith("{") else None
        brackets = 0
        for token in _TOKEN.findall(text):
            if token == "\n":
                if brackets:
                    table = self._open_table(names, brackets > 1, line)
                if not nesting and value != ():
                    names, brackets, value = [], 0, None
            elif token[0] == "#":
                pass
            elif token == ",":
                key, item = nesting[-1]
                nesting[-1] = key, None if item is None else item + 1
                value = None if item is None else (*key, item + 1)
            elif token in "]}":
                if nesting:
                    value = nesting.pop()[0]
            elif value is not None:
                self._lines.setdefault(value, line)
                if token in "[{":
                    nesting.append((value, 0 if token == "[" else None))
                    value = (*value, 0) if token == "[" else None
            elif token == "[":
                brackets += 1
            elif token in "=:":
                value = nesting[-1][0] if nesting else table
                for name in names:
                    value += (name,)
                    self._lines.setdefault(value, line)
                names = []
            else:
                names.append(token.strip("\"'"))
            line += token.count("\n")
        if brackets:
            self._open_table(names, brackets > 1, line)

    def _open_table(self, names: list[str], is_item: bool, line: int) -> Key:
        key: Key = ()
        for place, name in enumerate(names, 1):
            key += (name,)
            self._lines.setdefault(key, line)
            if is_item and place == len(names):
                self._counts[key] = self._counts.get(key, -1) + 1
            if key in self._counts:
                key += (self._counts[key],)
                self._lines.setdefault(key, line)
        return key
