"""Brace expansion: `a{b,c}` and `{1..3}`."""

from __future__ import annotations

import re
from itertools import groupby

from layerperm import limits
from layerperm.analysis.shell.syntax import Bare
from layerperm.analysis.values import NUMBER, unknown
from layerperm.limits import LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from layerperm.analysis.shell.syntax import Part

_LONGEST_RANGE = 256  # a longer one is just some numbers


def expand_braces(parts: list[Part]) -> Iterator[list[Part]] | None:
    """The words that one word becomes, each as its parts. None where bash pairs the braces oddly."""
    tokens: list[Part] = []
    for part in parts:
        if type(part) is Bare:
            tokens += [Bare(token) for token in re.split(r"([{,}])", part) if token]
        else:
            tokens.append(part)
    groups = _groups(tokens)
    return None if groups is None else map(_rejoined, _expand(tokens, groups, 0, len(tokens), 0))


def _groups(tokens: list[Part]) -> dict[int, list[int]] | None:
    """For each opening brace that is closed: the places of its commas, and of the closing one."""
    groups: dict[int, list[int]] = {}
    open_groups: list[list[int]] = []
    last_comma = last_dots = -1
    passed_over = False
    for place, token in enumerate(tokens):
        if not isinstance(token, str) or "," in token:
            last_comma = place
        if type(token) is not Bare:
            continue
        if ".." in token:
            last_dots = place
        elif token == "{":
            open_groups.append([place])
        elif token == "}" and not open_groups and passed_over:
            return None  # `{a},b}` is `a}` and `b`
        elif open_groups and token in (",", "}"):
            open_groups[-1].append(place)
            if token == "}":
                start, *marks = open_groups.pop()
                groups[start] = marks
                if len(marks) == 1 and min(last_comma, last_dots) > start:
                    return None  # `{../{a,b}}` loses its outer braces
                passed_over = passed_over or len(marks) == 1
    return groups


def _expand(
    tokens: list[Part], groups: dict[int, list[int]], place: int, end: int, depth: int
) -> list[list[Part]]:
    if depth > limits.NESTING:
        raise LimitExceeded(f"braces nest more than {limits.NESTING} deep")
    words: list[list[Part]] = [[]]
    longest = 0
    while place < end:
        marks = groups.get(place, [])
        choices: list[list[Part]] = []
        size = 0
        if len(marks) > 1:
            for start, stop in zip([place, *marks], marks, strict=False):
                more = _expand(tokens, groups, start + 1, stop, depth + 1)
                choices += more
                size += sum(map(len, more))
                _check(len(choices) + size // 16)
        elif marks == [place + 2] and type(inside := tokens[place + 1]) is Bare:
            choices = [[item] for item in _range(inside)]
        if choices:
            place = marks[-1]
        else:
            choices = [[tokens[place]]]
        longest += max(map(len, choices))
        _check(len(words) * len(choices) * (1 + longest // 16))
        if len(choices) > 1:
            words = [word + choice for word in words for choice in choices]
        else:
            for word in words:
                word += choices[0]
        place += 1
    return words


def _check(count: int) -> None:
    if count > limits.WORDS:
        raise LimitExceeded(f"braces make more than {limits.WORDS:,} words")


def _range(text: str) -> list[str]:
    found = re.fullmatch(
        r"(?:([-+]?\d{1,18})\.\.([-+]?\d{1,18})|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.([-+]?\d{1,18}))?", text, re.A
    )
    if not found:
        return []
    first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    direction = 1 if last >= first else -1
    numbers = range(first, last + direction, (abs(int(found[5] or 1)) or 1) * direction)
    if not found[1]:
        return [chr(number) if chr(number).isalpha() else unknown(text) for number in numbers]
    if len(numbers) > _LONGEST_RANGE:
        return [unknown(f"{{{text}}}", NUMBER, splits=True)]
    padded = any(re.match(r"-?0\d", end) for end in found.group(1, 2))
    return [str(number).zfill(max(map(len, found.group(1, 2))) if padded else 0) for number in numbers]


def _rejoined(tokens: list[Part]) -> list[Part]:
    parts: list[Part] = []
    for kind, run in groupby(tokens, type):
        pieces = list(run)
        parts += [Bare("".join(pieces))] if kind is Bare else pieces  # type: ignore[arg-type]
    return parts
