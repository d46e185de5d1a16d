"""What the facts of date, ps, kill and mkfs cannot say."""

from __future__ import annotations

from layerperm.analysis.values import Unknown, outline
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_PS_BSD_WITH_VALUE = "oOpqtUk"
_PS_DASHED_WITH_VALUE = "oOpqtUuCGgs"
_PS_LONG_WITH_VALUE = ("--format", "--sort", "--user", "--User", "--group", "--Group", "--tty")


def date(use: Invocation) -> None:
    """An operand that is not a `+format` sets the clock, unless BSD's `-j` is given."""
    if use.has("-j"):
        # Here `-f` gives the format of the operand.
        use.roles = [entry for entry in use.roles if entry[0] != "read"]
    elif any(not outline(word).startswith("+") for word in use.operands):
        use.change(risk="destructive", finding="system", does="sets the clock")


def ps(use: Invocation) -> None:
    """BSD's `e`, in a word without a dash, shows each process's environment."""
    is_value = False
    for word in use.words[1:]:
        text = outline(word)
        shows = "environ" in text.lower()
        if is_value:
            is_value = False
        elif text.startswith("--"):
            is_value = text in _PS_LONG_WITH_VALUE
        else:
            dashed = text.startswith("-")
            with_value = _PS_DASHED_WITH_VALUE if dashed else _PS_BSD_WITH_VALUE
            end = next((place for place, letter in enumerate(text) if letter in with_value), len(text))
            shows = shows or (not dashed and "e" in text[:end])
            is_value = end == len(text) - 1
        if shows:
            use.flag("secret", "shows the environment of processes", "Leave out `e` and `environ`.")
            return


def kill(use: Invocation) -> None:
    """Signal 0 only asks whether a process lives; the ids -1, 0 and 1 mean far more than one process."""
    words = list(use.words[1:])
    if words[:1] == ["-0"] and all(map(_is_process, words[1:])):
        use.change(risk="read_only")
        return
    signal = 2 if words[:1] in (["-s"], ["-n"]) else 1 if words and words[0].startswith("-") else 0
    if any(word in ("-1", "0", "1") for word in words[signal:]):
        use.flag("stop", "signals every process, or the first")


def _is_process(word: str) -> bool:
    if isinstance(word, Unknown):
        return not word.may_be_option
    return word.lstrip("%").isdigit()


def mkfs(use: Invocation) -> None:
    """Formatting an image is a write. A disk among the operands is still found by its path."""
    if any(word.endswith(".img") for word in use.operands) and HOLE not in "".join(
        map(outline, use.operands)
    ):
        use.change(risk="write", operands=[(("write",), "*")])
