"""Assignments to arrays: `name[subscript]=value` and `name=(elements)`."""

from __future__ import annotations

from layerperm.analysis.shell.expansions import ARITHMETIC, enclosed
from layerperm.analysis.shell.scanner import METACHARACTERS
from layerperm.analysis.shell.syntax import Bare, Expandable, Parameter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.parser import Parser
    from layerperm.analysis.shell.syntax import Part, Word


def subscript(parser: Parser, pos: int) -> tuple[list[Part] | None, int]:
    """Read the `[ ]` at `pos` if it is assigned to; otherwise it is a glob, and nothing is read."""
    parts, end = enclosed(parser, pos, "[", ARITHMETIC)
    assigned = parser.text.startswith(("=", "+="), end)
    # Bash keeps the brackets in one word, whatever is in them; other shells do not.
    breaks = ";&|#<>\n" if assigned else METACHARACTERS
    if any(isinstance(part, Bare) and char in part for part in parts for char in breaks):
        parser.doubt("the subscript", pos, end)
    if assigned:
        return parts, end
    parser.reread(pos, end)
    return None, pos


def elements(parser: Parser, start: int) -> list[Word]:
    text = parser.text
    words: list[Word] = []
    awaited = len(parser.documents)
    pos = parser.skip_lines(start + 1)
    while text[pos] != ")":
        if pos == parser.end:
            raise parser.unclosed("the array", start)
        words.append(_element(parser, pos))
        pos = parser.skip_lines(parser.pos)
    parser.pos = pos + 1
    if len(parser.documents) < awaited:
        parser.doubt("the here-document in the array", start, pos)
    if text[pos + 1] not in METACHARACTERS:
        raise parser.unexpected(pos + 1)
    return words


def _element(parser: Parser, start: int) -> Word:
    key, pos = subscript(parser, start) if parser.text[start] == "[" else (None, start)
    if key is None:
        return parser.required_word(start)
    if any(_may_spell_substitution(part) for part in key):
        key.append(parser.unknown_part("the subscript", start, pos))  # bash expands it twice
    value = parser.word(pos, "value")
    rest: list[Part] = [value] if isinstance(value, str) else value.parts
    return Expandable([Bare("["), *key, Bare("]"), *rest], parser.written(start, parser.pos))


def _may_spell_substitution(part: Part) -> bool:
    if isinstance(part, Parameter):
        return any(_may_spell_substitution(inner) for inner in part.operand)
    return isinstance(part, str) and ("$" in part or "`" in part)
