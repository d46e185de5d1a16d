"""Compares a command with a pattern in canonical form, with options in any order or spelling."""

from __future__ import annotations

from layerperm.model import HOLE, MAYBE, NO, YES
from layerperm.policy.matching.candidates import starts_unknown
from layerperm.wildcard import fits, overlap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.model import Command, Form


def compare(arguments: Sequence[str], command: Command) -> int:
    """Whether the command has these arguments, in which `HOLE` is the wildcard."""
    strength = _compare_own(arguments, command)
    # In `sudo rm -rf *`, the options after `rm` are read as that program reads them.
    for inner in command.inner:
        for place, word in enumerate(arguments):
            if strength != YES and HOLE not in word and command.program_named(word) == inner.name:
                own = _compare_own([*arguments[:place], HOLE], command)
                strength = max(strength, min(own, compare(arguments[place + 1 :], inner)))
    return strength


def _compare_own(arguments: Sequence[str], command: Command) -> int:
    # `-rf*` is the options -r and -f, and then anything.
    plain = [word.rstrip(HOLE) if word[:1] == "-" and word[1:-1].isalpha() else word for word in arguments]
    wanted, form = command.form_of([word.replace(HOLE, "*") for word in plain]), command.form()
    operands = list(wanted.operands)
    if arguments and arguments[-1].endswith(HOLE) and not (operands and operands[-1].endswith("*")):
        operands.append("*")
    strength = _operands(operands, form, command)
    if strength:
        strength = min(strength, _options(wanted, form, command))
    own = len(form.options) - form.global_options + len(form.unlisted)
    if own > len(wanted.options) + len(wanted.unlisted) and HOLE not in "".join(arguments):
        return min(strength, MAYBE)
    return strength


def _operands(wanted: list[str], form: Form, command: Command) -> int:
    while wanted[-2:] == ["*", "*"]:
        wanted.pop()
    # A wildcard at either end may have stood for options alone.
    starts = (0, 1) if wanted[:1] == ["*"] else (0,)
    ends = (len(wanted), -1) if wanted[-1:] == ["*"] else (len(wanted),)
    patterns = [" ".join(wanted[start:end]).split("*") for start in starts for end in ends]
    text = " ".join(form.operands)
    if any(fits(pieces, text) for pieces in patterns):
        return YES
    if not command.known:
        # An unknown word may be several words, or none, even as the value of an option.
        spills = command.loose and any(HOLE in value for _, value in form.options)
        text = HOLE * (spills and starts_unknown(command)) + text + HOLE * spills
        known = [piece.strip() for piece in text.split(HOLE)]
        if len(known) > 1 and any(overlap(pieces, known) for pieces in patterns):
            return MAYBE
    if form.unlisted:
        # An option that is not listed may have taken the word after it.
        values = {
            word
            for before, word in zip(command.words, command.words[1:], strict=False)
            if before in form.unlisted
        }
        rest = form.operands
        readings = [[word for word in rest if word not in values]]
        readings += [
            rest[count + 1 :] for count in range(min(len(rest), 8)) if values.issuperset(rest[: count + 1])
        ]
        readings.append(_with_attached_values(command.words[1:], form))
        if any(fits(pieces, " ".join(reading)) for pieces in patterns for reading in readings):
            return MAYBE
    return NO


def _with_attached_values(words: Sequence[str], form: Form) -> list[str]:
    """The operands as they would be read if each unlisted `--name=value` were `--name value`."""
    operands, unlisted = set(form.operands), set(form.unlisted)
    return [
        word.partition("=")[2] if word in unlisted else word
        for word in words
        if word in operands or (word in unlisted and "=" in word)
    ]


def _options(wanted: Form, form: Form, command: Command) -> int:
    missing = MAYBE if command.loose else NO
    strength = YES
    for name, value in wanted.options:
        pieces = value.split("*")
        given = [each for other, each in form.options if other == name]
        if not any(not value or fits(pieces, each) for each in given):
            possible = any(overlap(pieces, each.split(HOLE)) for each in given)
            strength = min(strength, MAYBE if possible else missing)
    for text in wanted.unlisted:
        strength = min(strength, _unlisted(text, form) or missing)
    return strength


def _unlisted(text: str, form: Form) -> int:
    pieces = text.split("*")
    given = [*form.unlisted, *(f"{name}={value}" if value else name for name, value in form.options)]
    if any(fits(pieces, each) or fits(pieces, each.partition("=")[0]) for each in given):
        return YES
    if text.startswith("--"):
        names = [each.partition("=")[0] for each in form.unlisted]
        return MAYBE if any(len(name) > 3 and text.startswith(name) for name in names) else NO
    letters = {letter for each in given if each[1:2] != "-" for letter in each.partition("=")[0][1:]}
    return MAYBE if letters.issuperset(text[1:]) else NO
