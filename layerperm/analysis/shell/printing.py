"""What `echo`, `printf` and `pwd` print, where every shell agrees."""

from __future__ import annotations

from layerperm.analysis.values import Unknown, join_words, made_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.programs.invocation import Invocation


def printed_by_builtin(use: Invocation) -> str | None:
    arguments = use.words[1:]
    if use.name == "pwd" and not arguments and len(use.state.cwds) == 1 and use.state.cwds[0].path:
        return use.state.cwds[0].path + "\n"
    if use.name == "printf":
        text = formatted(arguments)
        return text.but(sources=[use]) if isinstance(text, Unknown) else text
    if use.name != "echo":
        return None
    ending = "\n"
    if arguments and arguments[0] == "-n":
        arguments, ending = arguments[1:], ""
    if any("\\" in word for word in arguments) or (arguments and arguments[0].startswith("-")):
        return None
    text = join_words(arguments)
    if not isinstance(text, Unknown):
        return text + ending
    first = arguments[0]
    shifts = text.splits or (isinstance(first, Unknown) and first.may_be_option)
    # Unknown output is taken to be whole lines.
    return (text.vague() if not ending or (shifts and text.outline != "\0") else text).but(sources=[use])


def formatted(arguments: Sequence[str]) -> str | None:
    """The output of `printf` for formats made of text, `%s` and `\\n`."""
    if not arguments or type(arguments[0]) is Unknown or arguments[0].startswith("-"):
        return None
    pieces = arguments[0].replace("\\n", "\n").replace("\\t", "\t").split("%s")
    if any("%" in piece or "\\" in piece for piece in pieces):
        return None
    values, places = list(arguments[1:]), len(pieces) - 1
    if not places:
        return pieces[0]
    unknowns = [value for value in values if isinstance(value, Unknown)]
    if pieces == ["", "\n"] and len(values) == len(unknowns) == 1:
        return unknowns[0] if unknowns[0].outline == "\0" else unknowns[0].vague()
    if unknowns:
        return made_from("?", values)
    if len(values) * len(arguments[0]) > 100_000:
        return None
    output = []
    for start in range(0, max(len(values), 1), places):
        batch = values[start : start + places]
        batch += [""] * (places + 1 - len(batch))
        output += [text for pair in zip(pieces, batch, strict=True) for text in pair]
    return "".join(output)
