"""How wrappers put together the command that they run."""

from __future__ import annotations

from layerperm.analysis.values import join_words, outline, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def through_shell(use: Invocation) -> None:
    """Join the operands and give them to a shell."""
    if use.operands:
        use.operands = ["sh", "-c", join_words(use.operands)]


def watch(use: Invocation) -> None:
    if not use.has("-x"):
        through_shell(use)


def wsl(use: Invocation) -> None:
    # A Windows command line keeps the quotes round a word with spaces, so only other words are shell.
    is_shell = any(" " not in word and not set(";&|<>$`").isdisjoint(outline(word)) for word in use.operands)
    if is_shell and not use.has("-e"):
        through_shell(use)


def late_command(use: Invocation) -> None:
    """`flock FILE -c CODE` and `script FILE -c CODE` take options after their file."""
    words, operands = use.words[1:], use.operands
    if len(operands) > 1 and operands[1].startswith("-"):
        use.reread([*words[: -len(operands)], *operands[1:], operands[0]])


def parallel(use: Invocation) -> None:
    """Its inputs are added to the command, or are the commands, and `{= =}` holds Perl."""
    use.opaque("builds commands from its input")
    ends = [place for place, word in enumerate(use.operands) if word.startswith(":::")]
    command = use.operands[: ends[0]] if ends else use.operands
    if any(" " in word for word in command):
        use.operands = command
        through_shell(use)
    else:
        use.operands = command and [*command, unknown("{}", splits=True)]


def sudo(use: Invocation) -> None:
    """Variables may stand before the command, as they do for env."""
    if use.operands and "=" in outline(use.operands[0]) and not use.has("-e", "-l"):
        use.operands.insert(0, "env")
