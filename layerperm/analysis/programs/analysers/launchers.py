"""Programs that start another command: the shells, `env` and `xargs`."""

from __future__ import annotations

from layerperm.analysis.shell.assignments import export
from layerperm.analysis.shell.streams import as_lines
from layerperm.analysis.values import Unknown, after, concatenate, outline, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def shell(use: Invocation) -> None:
    """With `-c` the first operand is code, and the rest are `$0`, `$1` and so on."""
    operands = use.operands
    while operands and operands[0].startswith("+"):
        del operands[: 2 if operands[0] in ("+o", "+O") else 1]
        if operands and operands[0].startswith("-"):
            use.reread(operands)
            operands = use.operands
    if use.has("-n") and not use.has("-i"):
        use.has_code = True
        use.change(operands=[(("read",), "?"), (("text",), "*")], prints=False)
    elif use.has("-c") and operands:
        child = use.state.for_child().setting("@", operands[2:])
        child = child.setting("0", operands[1]) if len(operands) > 1 else child
        if use.has("-O", "-f"):
            child = child.noting("glob", "")
        use.has_code, use.operands = True, []
        use.loose = use.loose and type(operands[0]) is not Unknown and not use.known and len(operands) < 2
        use.shell.run_code(operands[0], use, child, True)
    elif use.has("-s"):
        use.operands = []


def env(use: Invocation) -> None:
    words = use.operands
    for text in use.values("-S"):
        if type(text) is Unknown or any(mark in text for mark in "\\$#"):
            words = [unknown(text, splits=True), *words]
            continue
        import shlex

        try:
            words = shlex.split(text) + words
        except ValueError:
            words = [unknown(text, splits=True)]
    if words is not use.operands and words and words[0].startswith("-"):
        words = ["env", *words]
    use.operands = words[1:] if words[:1] == ["-"] else words
    assignments(use)
    if not use.operands:
        use.apply("variable", "*")


def assignments(use: Invocation) -> None:
    """Leading `NAME=value` operands are set for the command, as with `env` and `sudo`."""
    while use.operands and "=" in outline(use.operands[0]).partition("\0")[0]:
        word = use.operands.pop(0)
        name = word.partition("=")[0]
        value = after(word, len(name) + 1)
        state = use.shell.assign(use.state, name, value, use.action.span, use)
        use.state = export(use, state, name, value, for_command=True)


def xargs(use: Invocation) -> None:
    command, fed = use.operands or ["echo"], use.stdin_text()
    if fed is None or use.has("-a", "-d"):
        fed = unknown("?")
    markers = use.values("-I", "-J") + [value or "{}" for value in use.values("-i")]
    if type(fed) is Unknown or use.has("-0") or any(mark in fed for mark in "'\"\\"):
        items: list[str] = [as_lines(fed).but("{}", splits=not markers, may_be_empty=False)]
    else:
        items = [line.lstrip() for line in fed.splitlines() if line.strip()] if markers else fed.split()
    use.operands, use.stdin = [], None
    if markers:
        for item in items or [""]:
            use.run([replaced(word, markers[-1], item) for word in command])
        return
    use.run(command + items)
    if len(items) > 1 and use.has("-n", "-L", "-l", "-s"):
        for item in items:
            use.run([*command, item])


def replaced(word: str, marker: str, item: str) -> str:
    """The word with each marker replaced by the item."""
    if not marker or marker not in word:
        return word
    if isinstance(word, Unknown):
        return word.vague()
    return concatenate([piece for part in word.split(marker) for piece in (item, part)][1:])
