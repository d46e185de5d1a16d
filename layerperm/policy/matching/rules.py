"""A compiled rule, unpacked for matching."""

from __future__ import annotations

from layerperm.model import HOLE, Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from layerperm.policy.matching.commands import CommandPattern
    from layerperm.policy.matching.paths import PathPattern
    from layerperm.policy.source import Source

    #: The literal pieces of a pattern, between its wildcards.
    Pieces = Sequence[str]


class Selectors:
    """What a rule, or one of its exceptions, is about. A selector that was not given is empty."""

    command: Sequence[CommandPattern] = ()
    read: Sequence[PathPattern] = ()
    write: Sequence[PathPattern] = ()

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        if "command" in data:
            from layerperm.policy.matching.commands import CommandPattern

            self.command = [CommandPattern(*pattern) for pattern in data["command"]]
        if "read" in data or "write" in data:
            from layerperm.policy.matching.paths import PathPattern

            self.read = [PathPattern(*pattern) for pattern in data.get("read", ())]
            self.write = [PathPattern(*pattern) for pattern in data.get("write", ())]
        self.host: Sequence[str] = data.get("host", ())
        self.risk: Sequence[str] = data.get("risk", ())
        self.tool = _pieces(data.get("tool", ()))
        self.branch = _pieces(data.get("branch", ()))
        self.args = {name: _pieces(values) for name, values in data.get("args", {}).items()}
        #: Whether it is about paths or hosts.
        self.placed = bool(self.read or self.write or self.host)


def _pieces(patterns: Sequence[str]) -> list[Pieces]:
    return [pattern.split(HOLE) for pattern in patterns]


class LoadedRule(Rule):
    source: Source
    when: Selectors
    unless: Sequence[Selectors]
    project = ""
    #: Its examples: each a main argument, or a table with `tool`, `value` and `args`.
    matches: Sequence[Any] = ()
    misses: Sequence[Any] = ()

    def __init__(self, source: Source, draft: dict[str, Any]) -> None:
        unless = [Selectors(data) for data in draft.get("unless", ())]
        self.__dict__.update(
            draft, layer=source.layer, source=source, when=Selectors(draft["when"]), unless=unless
        )
