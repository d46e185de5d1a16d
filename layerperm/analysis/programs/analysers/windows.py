"""How PowerShell's cmdlets and the programs of cmd spell their arguments."""

from __future__ import annotations

from layerperm.analysis.programs import paths
from layerperm.analysis.values import Unknown, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def cmdlet(use: Invocation) -> None:
    """Names of options ignore case, and a path may be a list, a pattern or on a drive such as `env:`."""
    use.reread([word.lower() if _is_known(word) and word.startswith("-") else word for word in use.words[1:]])
    given = [
        (role, value)
        for roles, values in use.operand_roles()
        for role in roles or ("mention",)
        for value in values
    ]
    if any(role == "mention" for role, _ in given):
        use.raise_risk("write")
    if given or any(role in paths.ROLES for role, _ in use.roles):
        use.facts = {key: value for key, value in use.facts.items() if key != "default"}
    roles, use.roles, use.operands = [*use.roles, *given], [], []
    for role, value in roles:
        for each in _paths_in(value) if role in paths.ROLES else [value]:
            use.apply(role, each)


def _paths_in(value: str) -> list[str]:
    if not _is_known(value):
        return [value]
    return [
        unknown(path) if ":" in path or path.startswith("~") or not set("*?[").isdisjoint(path) else path
        for path in value.replace("\\", "/").split(",")
    ]


def switches(use: Invocation) -> None:
    """`/S` is an option."""
    use.reread(["-" + word[1].lower() if _is_switch(word) else word for word in use.words[1:]])


def _is_switch(word: str) -> bool:
    return _is_known(word) and len(word) == 2 and word[0] == "/" and word[1].isalpha()


def _is_known(word: str) -> bool:
    return type(word) is not Unknown
