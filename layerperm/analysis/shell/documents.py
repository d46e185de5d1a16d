"""Here-documents: their delimiters, and the bodies that follow the line of the command."""

from __future__ import annotations

from layerperm.analysis.shell.syntax import Expandable, Parameter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.parser import Parser
    from layerperm.analysis.shell.syntax import Redirect, Word


class Document:
    """A here-document whose body is still to come."""

    __slots__ = ("redirect", "delimiter", "quoted", "pos")

    def __init__(self, parser: Parser, redirect: Redirect, pos: int) -> None:
        source = parser.text[pos : parser.pos]
        delimiter = _unexpanded(redirect.target, source)
        # Bash marks quoting with \x01 and \x7f, and compares line by line.
        if delimiter is None or "\n" in delimiter or "\x01" in delimiter or "\x7f" in delimiter:
            raise parser.malformed("the here-document", pos, "has a delimiter that is not plain text")
        if "$'" in source or '$"' in source:
            parser.doubt("the here-document's delimiter", pos, parser.pos)
        self.redirect = redirect
        self.delimiter = delimiter
        self.quoted = "'" in source or '"' in source or "\\" in source
        self.pos = pos
        redirect.target = ""

    def read(self, parser: Parser, start: int) -> int:
        """Take the body that begins at `start` of the raw text; return where the script goes on."""
        body, end = self._find(parser, start) or self._read_lines(parser, start)
        self.redirect.target = body
        written = parser.raw[start:end]
        above, newline, last = written.removesuffix("\n").rpartition("\n")
        parser.whole.bodies.append(above + newline if last.lstrip("\t") == self.delimiter else written)
        if not self.quoted and ("$" in body or "`" in body or "\\" in body):
            from layerperm.analysis.shell.expansions import expanded_text

            parts = expanded_text(parser, body, start)
            texts = [part for part in parts if isinstance(part, str)]
            self.redirect.target = "".join(texts) if len(texts) == len(parts) else Expandable(parts, body)
        return end

    def _find(self, parser: Parser, start: int) -> tuple[str, int] | None:
        """The usual case: the first line that begins with the delimiter is the delimiter."""
        if self.redirect.operator == "<<-" or (parser.joins and not self.quoted):
            return None
        raw = parser.raw
        last_line = raw.find("\n" + self.delimiter, start - 1) + 1
        end = last_line + len(self.delimiter)
        if last_line and raw[end : end + 1] in "\n":
            return raw[start:last_line], end + 1
        return None

    def _read_lines(self, parser: Parser, pos: int) -> tuple[str, int]:
        raw = parser.raw
        delimiter = self.delimiter
        lines = []
        while pos < len(raw):
            start = pos
            written, pos = self._line(raw, pos)
            line = written.lstrip("\t") if self.redirect.operator == "<<-" else written
            if delimiter in (line, written):
                if pos - start > len(written) + 1:
                    parser.doubt("the continued delimiter of the here-document", self.pos, self.pos + 1)
                break
            if parser.in_substitution and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                rest = line[len(delimiter) :]
                pos = pos - 1 - len(rest)
                # Other shells read on, to a line that is the delimiter alone.
                if (
                    not rest.lstrip(" \t").startswith(")")
                    or pos - start != len(written) - len(rest)
                    or len(parser.documents) > 1
                    or not parser.whole.may_reread((len(raw) - pos) // 16)
                    or raw.find(delimiter + "\n", pos) >= 0
                ):
                    parser.doubt("the end of the here-document", self.pos, self.pos + 1)
                break
            lines.append(line + "\n")
        return "".join(lines), pos

    def _line(self, raw: str, pos: int) -> tuple[str, int]:
        pieces: list[str] = []
        while True:
            end = raw.find("\n", pos)
            line = raw[pos:end] if end >= 0 else raw[pos:]
            pos += len(line) + 1
            if self.quoted or end < 0 or (len(line) - len(line.rstrip("\\"))) % 2 == 0:
                return "".join([*pieces, line]), pos
            pieces.append(line[:-1])


def _unexpanded(word: Word, source: str) -> str | None:
    """A delimiter loses its quotes, but nothing in it is expanded."""
    if isinstance(word, str):
        return word
    pieces = []
    for part in word.parts:
        if isinstance(part, Parameter) and "{" not in source:
            pieces.append("$" + part.name)
        elif isinstance(part, str) and "(" not in source:
            pieces.append(part)
        else:
            return None
    return "".join(pieces)
