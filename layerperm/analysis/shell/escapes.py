"""Decodes `$'...'` as bash does in a UTF-8 locale."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.scanner import Scanner
    from layerperm.analysis.shell.syntax import Part

_STRING = re.compile(r"(?s)[^'\\]*+(?>(?:\\.[^'\\]*+)*)'")
_ESCAPE = re.compile(
    rb"(?s)\\([0-7]{1,3}|x\{H*+\}?|xH{1,2}|uH{1,4}|UH{1,8}|c\\\\|c.|.)".replace(b"H", rb"[\da-fA-F]")
)
_LETTERS = dict(zip(b"abeEfnrtv\\'\"?", b"\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def ansi_c_quoted(scanner: Scanner, pos: int, parts: list[Part]) -> int:
    match = _STRING.match(scanner.text, pos + 2)
    if not match:
        raise scanner.unclosed("the quote", pos)
    end = match.end()
    content = scanner.written(pos + 1, end)[1:-1]
    try:
        decoded = _ESCAPE.sub(_decode, content.encode("utf-8", "surrogateescape"))
    except ValueError:  # no such character
        parts.append(scanner.unknown_part("the $'...' string", pos, end))
    else:
        parts.append(decoded.partition(b"\0")[0].decode("utf-8", "surrogateescape"))
    return end


def _decode(match: re.Match[bytes]) -> bytes:
    escape = match[1]
    kind, rest = escape[:1], escape[1:]
    if kind in b"01234567":
        return bytes([int(escape, 8) & 0xFF])
    if not rest:
        return bytes([_LETTERS[kind[0]]]) if kind[0] in _LETTERS else match[0]
    if kind == b"c":
        return b"\x7f" if rest == b"?" else bytes([rest[0] & 0x1F])
    number = int(rest.strip(b"{}") or b"0", 16)
    return bytes([number & 0xFF]) if kind == b"x" else chr(min(number, 0x110000)).encode()
