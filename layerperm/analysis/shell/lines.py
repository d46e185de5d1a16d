"""Line continuations and line numbers, which few scripts need."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import accumulate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.source import Whole


class Joins:
    """A text without its line continuations, and the way between positions in the two."""

    __slots__ = ("text", "joined_at", "removed_at")

    def __init__(self, raw: str) -> None:
        self.joined_at: list[int] = []
        self.removed_at: list[int] = []
        pieces = raw.split("\\\n")
        pos = 0
        for index, piece in enumerate(pieces[:-1]):
            pos += len(piece)
            if (len(piece) - len(piece.rstrip("\\"))) % 2:  # the backslash is itself escaped
                pieces[index] += "\\\n"
            else:
                self.joined_at.append(pos - 2 * len(self.removed_at))
                self.removed_at.append(pos)
            pos += 2
        self.text = "".join(pieces)

    def in_raw(self, pos: int) -> int:
        return pos + 2 * bisect_right(self.joined_at, pos)

    def in_text(self, raw_pos: int) -> int:
        return raw_pos - 2 * bisect_left(self.removed_at, raw_pos)


def line_number(whole: Whole, pos: int) -> int:
    if whole.newlines is None:
        whole.newlines = list(accumulate(len(line) + 1 for line in whole.text.split("\n")))
    return bisect_right(whole.newlines, pos) + 1
