"""Calls an approver within its time. Whatever goes wrong is a no."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import logging
import threading
from concurrent.futures import Future
from typing import Any

from layerperm.guard.request import Answer, Approver, Request

_log = logging.getLogger("layerperm")


def ask(approver: Approver, request: Request) -> Answer:
    try:
        return _as_answer(_in_thread(approver, request, finish=True).result(request.seconds_left))
    except Exception as error:
        return _refusal(error)


async def ask_async(approver: Approver, request: Request) -> Answer:
    try:
        async with asyncio.timeout(request.seconds_left):
            said = await asyncio.wrap_future(_in_thread(approver, request, finish=False))
            said = await said if inspect.isawaitable(said) else said
        # An approver that holds up the loop cannot be timed out by it.
        return _as_answer(said) if request.seconds_left else _refusal(TimeoutError())
    except Exception as error:
        return _refusal(error)


def _in_thread(approver: Approver, request: Request, finish: bool) -> Future[Any]:
    """A daemon thread, as a pool would keep the program alive for an approver that never returns."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            said = approver(request)
            if finish and inspect.isawaitable(said):
                said = asyncio.run(asyncio.wait_for(said, request.seconds_left))
            future.set_result(said)
        except BaseException as error:
            future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future


def _as_answer(said: object) -> Answer:
    if isinstance(said, Answer):
        return said
    if isinstance(said, bool):
        return Answer(said)
    return _refusal(TypeError(f"an approver returns a bool or an Answer, not {type(said).__name__}"))


def _refusal(error: Exception) -> Answer:
    if isinstance(error, TimeoutError):
        return Answer(False, "Nobody answered in time.", by="timeout")
    _log.warning("the approver failed", exc_info=error)
    return Answer(False, f"Nobody could be asked ({type(error).__name__}).", by="error")
