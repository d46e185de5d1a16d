"""Matches the selectors that are about plain values: hosts, branches, arguments and risks."""

from __future__ import annotations

from layerperm.model import HOLE, MAYBE, NO, SEVERITY, YES
from layerperm.wildcard import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any

    from layerperm.model import Action
    from layerperm.policy.matching.rules import Pieces

#: What other clients call the arguments that Claude Code's rule strings are about.
_OTHER_NAMES = {"subagent_type": ("agent_name", "agent_type"), "skill": ("name",)}


def host_fits(pattern: str, host: str) -> bool:
    """A wildcard stays inside its label, but a first label that is one stands for any number."""
    wanted, labels = pattern.split("."), host.split(".")
    if wanted[0] == HOLE:
        wanted[:1] = [HOLE] * max(len(labels) - len(wanted) + 1, 1)
    return len(wanted) == len(labels) and all(map(fits, [label.split(HOLE) for label in wanted], labels))


def any_fits(patterns: Sequence[Pieces], text: str) -> bool:
    return any(fits(pieces, text) for pieces in patterns)


def reaches_branch(patterns: Sequence[Pieces], branches: Sequence[str]) -> int:
    lower = [[piece.lower() for piece in pieces] for pieces in patterns]
    if any(any_fits(lower, branch.lower()) for branch in branches if HOLE not in branch):
        return YES
    return MAYBE if any(HOLE in branch for branch in branches) else NO


def risks_seen(action: Action, rank: int) -> Sequence[str]:
    """The risk as a layer sees it, and any higher one declared beneath it (law 2)."""
    if not action.declared:
        return () if action.carrier and action.risk == "read_only" else (action.risk,)
    above = [risk for by, risk in action.declared if by <= rank]
    own = max(above, key=SEVERITY.__getitem__) if above else "write"
    raised = [risk for _, risk in action.declared] + [action.risk]
    return [own, *(risk for risk in raised if SEVERITY[risk] > SEVERITY[own])]


def reaches_args(wanted: Mapping[str, Sequence[Pieces]], args: Mapping[str, Any]) -> int:
    """Whether each named argument has some value that fits, in any letter case."""
    strength = YES
    for name, patterns in wanted.items():
        lower = [[piece.lower() for piece in pieces] for pieces in patterns]
        texts = list(_texts(_given(name, args)))
        if not any(text is not None and any_fits(lower, text.strip().lower()) for text in texts):
            strength = min(strength, MAYBE if None in texts and name != HOLE else NO)
    return strength


def covers_args(wanted: Mapping[str, Sequence[Pieces]], args: Mapping[str, Any]) -> bool:
    """Whether each named argument is given, and all of its values fit."""
    for name, patterns in wanted.items():
        texts = list(_texts(_given(name, args)))
        if not texts or not all(text is not None and any_fits(patterns, text) for text in texts):
            return False
    return True


def _given(name: str, args: Mapping[str, Any]) -> list[Any]:
    if name == HOLE:
        return list(args.values())
    values = [args]
    for step in [name] if name in args else name.split("."):
        tables = [each for value in values for each in (value if isinstance(value, list) else [value])]
        values = [table[step] for table in tables if hasattr(table, "items") and step in table]
    return values or [args[other] for other in _OTHER_NAMES.get(name, ()) if other in args]


def _texts(value: Any) -> Iterator[str | None]:
    """Each scalar as JSON spells it, and None for what is neither a scalar nor a list."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, bool):
        yield str(value).lower()
    elif isinstance(value, float) and value.is_integer():
        yield str(int(value))
    elif isinstance(value, str | int | float):
        yield str(value)
    elif value is not None:
        yield None
