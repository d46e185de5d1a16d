"""Guards plain tool functions, and words a refusal for the Anthropic Messages API."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from layerperm.decision import Decision
from layerperm.guard.gate import Guard

if TYPE_CHECKING:
    from anthropic.types import ToolResultBlockParam

Function = TypeVar("Function", bound=Callable[..., Any])


class Denied(PermissionError):
    """A guarded function was not called. Its text is the message for the model."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.message)
        self.decision = decision


def guarded(
    guard: Guard, name: str | None = None, context: Callable[[], dict[str, Any]] = dict
) -> Callable[[Function], Function]:
    """Check each call as the tool `name`, by default the function's own, and raise `Denied` on a refusal.

    `context` gives the other arguments of `Guard.check`, such as the session. Paths start where the
    function's own would: at the current folder.
    """

    def where() -> dict[str, Any]:
        return {"cwd": os.getcwd(), **context()}

    def decorate(function: Function) -> Function:
        tool, signature = name or function.__name__, inspect.signature(function)

        def arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            named: dict[str, Any] = {}
            for place, (key, value) in enumerate(bound.arguments.items()):
                if signature.parameters[key].kind is inspect.Parameter.VAR_KEYWORD:
                    named = value | named
                elif place or key not in ("self", "cls"):
                    named[key] = os.fspath(value) if isinstance(value, os.PathLike) else value
            return named

        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if not (decision := guard.check(tool, arguments(args, kwargs), **where())):
                raise Denied(decision)
            return function(*args, **kwargs)

        @functools.wraps(function)
        async def checked_async(*args: Any, **kwargs: Any) -> Any:
            if not (decision := await guard.acheck(tool, arguments(args, kwargs), **where())):
                raise Denied(decision)
            return await function(*args, **kwargs)

        return cast(Function, checked_async if inspect.iscoroutinefunction(function) else checked)

    return decorate


def tool_result(tool_use_id: str, decision: Decision) -> ToolResultBlockParam:
    """The block that answers a `tool_use` which was refused."""
    return {"type": "tool_result", "tool_use_id": tool_use_id, "content": decision.message, "is_error": True}
