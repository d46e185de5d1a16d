"""What an approver is asked, and what it answers."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from layerperm.decision import Decision
from layerperm.files import digest
from layerperm.guard import arguments


@dataclass(frozen=True)
class Answer:
    """More than a yes or no. It is true only when it allows."""

    allow: bool
    #: It reaches the model.
    reason: str = ""
    #: One of the request's `choices`; any other counts as `once`.
    remember: Literal["once", "call", "pattern", "always"] = "once"
    by: str = ""

    def __bool__(self) -> bool:
        return self.allow is True


@dataclass(frozen=True)
class Request:
    """One call that asks, or all that ask in a plan."""

    decisions: tuple[Decision, ...]
    session: str | None
    tenant: str | None
    user: str | None
    home: str
    #: When the guard stops waiting, by `time.monotonic`.
    deadline: float
    #: For each way to remember a yes beyond `once`, what it would cover, in words for the person.
    offers: Callable[[], Mapping[str, str]] = field(repr=False, default=dict)

    @property
    def decision(self) -> Decision:
        return self.decisions[0]

    @property
    def tool(self) -> str:
        return self.decision.call.tool

    @property
    def args(self) -> Mapping[str, Any]:
        return self.decision.call.args

    @property
    def cwd(self) -> str:
        return self.decision.call.cwd

    @property
    def dangerous(self) -> bool:
        return any(each.risk == "destructive" for each in self.decisions)

    @cached_property
    def choices(self) -> Mapping[str, str]:
        return self.offers()

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    @property
    def key(self) -> str:
        owners = (self.tenant, self.user, self.session)
        return digest("".join(arguments.key_of(each.call, *owners) for each in self.decisions).encode())

    def to_dict(self) -> dict[str, Any]:
        """The request without secrets or the contents of files."""
        calls = [arguments.for_approval(each, arguments.shareable(each.call)) for each in self.decisions]
        owners = {"tenant": self.tenant, "user": self.user, "session": self.session}
        return {**owners, "calls": calls, "choices": dict(self.choices)}


Approver = Callable[[Request], bool | Answer | Awaitable[bool | Answer]]
