"""The text being parsed: positions in it, errors about it, and the bounds on the work it may cause."""

from __future__ import annotations

from layerperm.analysis.shell.syntax import Substitution, Unparsed
from layerperm.limits import NESTING, LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.lines import Joins

TOO_DEEP = f"the command is nested more than {NESTING} levels deep"


class Malformed(Exception):
    """A syntax error. `reached` is how far the text was read to find it."""

    def __init__(self, reason: str, reached: int) -> None:
        self.reason = reason
        self.reached = reached


class Whole:
    """What the parser of a script shares with those of the backquotes and documents in it."""

    __slots__ = ("text", "allowance", "doubts", "newlines", "bodies")

    def __init__(self, text: str) -> None:
        self.text = text
        self.allowance = 2 * len(text) + 10_000
        self.doubts: list[Unparsed] = []
        #: The body of each here-document, as written.
        self.bodies: list[str] = []
        self.newlines: list[int] | None = None

    def may_reread(self, chars: int) -> bool:
        """Every step back is paid for from one allowance, which keeps parsing linear."""
        self.allowance -= chars
        return self.allowance >= 0


class Source:
    """`text` is `raw` without line continuations, and with a newline at `end` that stops every scan.

    Only single quotes, comments and here-documents keep continuations; they look them up in `raw`.
    """

    __slots__ = ("raw", "text", "end", "pos", "joins", "offset", "shifted", "depth", "whole")

    def __init__(self, raw: str, whole: Whole, offset: int, depth: int) -> None:
        self.raw = text = raw
        self.joins: Joins | None = None
        self.offset = offset
        self.shifted = offset != 0
        if "\\" in raw and "\\\n" in raw:
            from layerperm.analysis.shell import lines

            self.joins = lines.Joins(raw)
            self.shifted = True
            text = self.joins.text
        self.text = text + "\n"
        self.end = len(text)
        self.pos = 0
        self.depth = depth
        self.whole = whole

    def descend(self) -> None:
        if self.depth > NESTING:
            raise LimitExceeded(TOO_DEEP)
        self.depth += 1

    def in_raw(self, pos: int) -> int:
        return self.joins.in_raw(pos) if self.joins else pos

    def written(self, start: int, end: int) -> str:
        if self.joins and end > start:
            return self.raw[self.joins.in_raw(start) : self.joins.in_raw(end - 1) + 1]
        return self.raw[start:end]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The place of `text[start:end]` in the whole script."""
        last = min(self.offset + self.in_raw(end - 1) + 1, len(self.whole.text))
        return min(self.offset + self.in_raw(start), last), last

    def describe(self, subject: str, pos: int, problem: str) -> str:
        from layerperm.analysis.shell.lines import line_number

        return f"{subject} at line {line_number(self.whole, self.offset + self.in_raw(pos))} {problem}"

    def malformed(self, subject: str, pos: int, problem: str) -> Malformed:
        return Malformed(self.describe(subject, pos, problem), max(pos, self.pos))

    def unclosed(self, subject: str, pos: int) -> Malformed:
        return Malformed(self.describe(subject, pos, "is never closed"), self.end)

    def unexpected(self, pos: int) -> Malformed:
        if self.text[pos] in "\n#":
            return self.malformed("the command", pos, "is incomplete")
        token = self.text[pos : pos + 20].partition("\n")[0].partition(" ")[0]
        return self.malformed(repr(token), pos, "is not expected there")

    def reread(self, start: int, reached: int) -> None:
        if not self.whole.may_reread(reached - start):
            raise Malformed(self.describe("the command", start, "is too ambiguous to read"), reached)

    def unparsed(self, reason: str, start: int, end: int) -> Unparsed:
        end = min(end, self.end)
        return Unparsed(reason, self.written(start, end), *self.span(start, end))

    def disputed(self, subject: str, start: int, end: int) -> Unparsed:
        return self.unparsed(self.describe(subject, start, "is not read alike by all shells"), start, end)

    def doubt(self, subject: str, start: int, end: int) -> None:
        """Go on as bash 5 would, and add an `Unparsed` to the end of the script."""
        self.whole.doubts.append(self.disputed(subject, start, end))

    def unknown_part(self, subject: str, start: int, end: int) -> Substitution:
        """A part of a word that may have any value and run anything."""
        return Substitution("$(", self.disputed(subject, start, end), False)
