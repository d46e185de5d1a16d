"""Matches text against patterns in which `*` is any text, in linear time."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def fits(pieces: Sequence[str], text: str) -> bool:
    """Whether the text is these pieces in order, with anything between them."""
    if len(pieces) == 1:
        return text == pieces[0]
    position, end = len(pieces[0]), len(text) - len(pieces[-1])
    if end < position or not text.startswith(pieces[0]) or not text.endswith(pieces[-1]):
        return False
    for piece in pieces[1:-1]:
        position = text.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


def overlap(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether some text fits both patterns."""
    if len(one) == 1:
        return fits(other, one[0])
    if len(other) == 1:
        return fits(one, other[0])
    starts_agree = one[0].startswith(other[0]) or other[0].startswith(one[0])
    return starts_agree and (one[-1].endswith(other[-1]) or other[-1].endswith(one[-1]))


def glob_fits(pattern: str, name: str) -> bool:
    """Whether the name fits a shell glob. A character class such as `[[:alpha:]]` fits any character."""
    if "?" not in pattern and "[" not in pattern:
        return fits(pattern.split("*"), name)
    import fnmatch
    import re

    if "[:" in pattern:
        pattern = re.sub(r"\[[^\[\]]*+(?:\[:\w++:\][^\[\]]*+)++\]", "?", pattern)
    return fnmatch.fnmatchcase(name, pattern.replace("[^", "[!"))
