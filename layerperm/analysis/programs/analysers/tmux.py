"""Sequences of tmux commands, and the shell code in their formats and operands."""

from __future__ import annotations

from layerperm.analysis.programs.analysers.wrappers import through_shell
from layerperm.analysis.values import Unknown, outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def commands(use: Invocation) -> None:
    """A word that ends in `;` ends one command, and the next follows."""
    parts: list[list[str]] = [[]]
    for word in use.words[1:]:
        ends = outline(word).endswith(";") and not word.endswith("\\;")
        if word != ";":
            parts[-1].append(word[:-1] if ends and type(word) is not Unknown else word)
        if ends:
            parts.append([])
    if len(parts) > 1:
        # Each part is analysed as a command of its own, which leaves nothing for this one.
        use.reread([])
        use.change(risk="read_only")
        for part in filter(None, parts):
            use.run([use.words[0], *part])
        return
    formats = [*use.values("-F", "-f"), *(use.operands if use.facts["risk"] == "read_only" else ())]
    if any(type(word) is Unknown for word in formats) or any(map(_is_active, use.words)):
        use.opaque("has a format that can run a command or print a variable")


def _is_active(word: str) -> bool:
    """`#(…)` is shell; capitals in `#{…}` are the environment, or expand text a second time."""
    fields = [field.partition("}")[0] for field in word.split("#{")[1:]]
    return "#(" in word or any(field != field.lower() for field in fields)


def new_pane(use: Invocation) -> None:
    if len(use.operands) == 1:
        through_shell(use)
