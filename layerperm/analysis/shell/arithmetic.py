"""Arithmetic is never computed, only searched for what it assigns and for code that hides in it."""

from __future__ import annotations

import re

from layerperm import limits
from layerperm.analysis.shell.state import elements, merge
from layerperm.analysis.values import NUMBER, WORD, Unknown, outline, unknown
from layerperm.limits import LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.expand import Expansion

_NAME = re.compile(r"(?<![\w#])([A-Za-z_]\w*+)(\s*+=(?!=))?")
_ASSIGNS = re.compile(r"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)")
_SPLICED = re.compile(r"[A-Za-z_]\0|\0[A-Za-z_]")


def calculate(expansion: Expansion, expression: str, depth: int = 0) -> None:
    """Bash evaluates the variables in an expression, and runs what it finds in their subscripts."""
    if depth > limits.NESTING:
        raise LimitExceeded(f"arithmetic nests more than {limits.NESTING} deep")
    shell, text = expansion.shell, outline(expression)
    shell.spend(1, len(text))
    if (
        "$" in text
        or "`" in text
        or (isinstance(expression, Unknown) and not _is_inert(expansion, expression))
    ):
        shell.hidden_code(expression, expansion.state, expansion.span)
        return
    changes = _ASSIGNS.search(text)
    for name, assigned in dict.fromkeys(_NAME.findall(text)):
        for element in () if assigned else elements(expansion.variable(name)):
            shell.spend(0, len(element) + 1)
            if isinstance(element, Unknown) or not (element.isdigit() or element in ("", name)):
                calculate(expansion, element, depth + 1)
        if changes:
            before = expansion.state
            after = shell.assign(before, name, unknown(f"${name}", NUMBER), expansion.span)
            # An error or a short cut leaves the old value. Lower-case names are not the environment's.
            fresh = name not in before.variables and name.islower()
            certain = fresh or re.fullmatch(r"\s*+\w++\s*+=\s*+(0|[1-9][0-9]*+)\s*+", text)
            expansion.state = after if certain else merge(after, before) or after


def _is_inert(expansion: Expansion, expression: Unknown) -> bool:
    """A word that a program printed may name a variable, which is safe while none holds code."""
    if _SPLICED.search(expression.outline):
        return False
    if expression.shape == NUMBER:
        return True
    if expression.shape != WORD and not expression.only_words:
        return False
    if not expression.sources:
        return True
    expansion.shell.weigh(expansion.state, 4)
    return not any(
        "[" in outline(word) or "`" in outline(word)
        for value in expansion.state.variables.values()
        for word in elements(value)
    )
