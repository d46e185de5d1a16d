"""The whole gate: decide, ask a person when needed, remember the answer, and record it."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from layerperm import jsontext
from layerperm.decision import Decision
from layerperm.engine import Engine
from layerperm.guard import asking
from layerperm.guard.memory import Memory
from layerperm.guard.recorder import Recorder, default_log
from layerperm.guard.request import Answer, Approver, Request
from layerperm.policy.loading import sealing

Path = str | os.PathLike[str]
Args = Mapping[str, Any] | None
#: (tenant, user, session)
Owner = tuple[str | None, str | None, str | None]

_log = logging.getLogger("layerperm")
_decisions = logging.getLogger("layerperm.audit")
_LONGEST_WAIT = 7 * 86_400
_NOBODY = Answer(False, "It needs approval, and there is nobody to ask.", by="nobody")


class Guard:
    """Allows or denies, and never returns ask. It is safe to share between threads and sessions."""

    def __init__(
        self,
        engine: Engine | None = None,
        approver: Approver | None = None,
        audit: Path | bool | None = True,
        timeout: float | None = 120,
    ) -> None:
        self.approver = approver
        self.timeout = _LONGEST_WAIT if timeout is None else min(timeout, _LONGEST_WAIT)
        engine = engine or Engine.load()
        log = default_log(engine.policy.place.state) if audit is True else audit
        self._path = os.path.realpath(log) if log else None
        self.use(engine)

    def use(self, engine: Engine) -> None:
        """Decide by this engine from now on. What the sessions remembered is forgotten."""
        if self._path:
            engine = Engine(engine.policy.plus(sealing(self._path, engine.policy.place)))
        self._recorder = Recorder(engine.policy, self._path, _log.warning)
        self.engine = engine
        self._sessions: dict[Owner, Memory] = {}

    def check(
        self,
        tool: str,
        args: Args = None,
        cwd: Path | None = None,
        session: str | None = None,
        tenant: str | None = None,
        user: str | None = None,
    ) -> Decision:
        owner = (tenant, user, session)
        decision = self._decide(tool, args, cwd, owner)
        if decision.effect == "ask":
            request = self._request([decision], owner)
            answer = asking.ask(self.approver, request) if self.approver else _NOBODY
            decision = self._settle(request, answer)
        return self._record(decision, owner)

    async def acheck(
        self,
        tool: str,
        args: Args = None,
        cwd: Path | None = None,
        session: str | None = None,
        tenant: str | None = None,
        user: str | None = None,
        *,
        confirm: bool = False,
    ) -> Decision:
        """With `confirm`, the approver is asked even about a call that policy allows."""
        owner = (tenant, user, session)
        decision = await asyncio.to_thread(self._decide, tool, args, cwd, owner)
        if decision.effect == "ask" or (confirm and decision and not decision.answered_by):
            request = self._request([decision], owner)
            try:
                answer = await asking.ask_async(self.approver, request) if self.approver else _NOBODY
            except asyncio.CancelledError:
                self._record(decision.answered(False, "nobody", "The call was cancelled."), owner)
                raise
            decision = await asyncio.to_thread(self._settle, request, answer)
        return await asyncio.to_thread(self._record, decision, owner)

    def approve_plan(
        self,
        calls: Iterable[tuple[str, Args]],
        cwd: Path | None = None,
        session: str | None = None,
        tenant: str | None = None,
        user: str | None = None,
    ) -> Answer:
        """Ask once about several calls. After a yes, each of them passes `check` once."""
        owner = (tenant, user, session)
        decisions = [self.engine.resolve(tool, args, cwd) for tool, args in calls]
        for decision in decisions:
            if decision.effect == "deny":
                return Answer(False, self._record(decision, owner).message, by=decision.layer)
        asks = [decision for decision in decisions if decision.effect == "ask"]
        if not asks:
            return Answer(True)
        request = replace(self._request(asks, owner), offers=dict)
        answer = asking.ask(self.approver, request) if self.approver else _NOBODY
        for decision in asks:
            if answer:
                self._memory(owner).add_pass(decision, _who(answer, request))
            else:
                self._record(self._settle(replace(request, decisions=(decision,)), answer), owner)
        return answer

    def record(
        self,
        decision: Decision,
        session: str | None = None,
        tenant: str | None = None,
        user: str | None = None,
    ) -> Decision:
        """Audit a decision that something else acts on. It becomes a deny if required audit fails."""
        return self._record(decision, (tenant, user, session))

    def end_session(
        self, session: str | None = None, tenant: str | None = None, user: str | None = None
    ) -> None:
        self._sessions.pop((tenant, user, session), None)

    def _memory(self, owner: Owner) -> Memory:
        # The policy file in the home folder would speak for every tenant and user of this process.
        return self._sessions.setdefault(owner, Memory(self.engine, may_save=owner[:2] == (None, None)))

    def _decide(self, tool: str, args: Args, cwd: Path | None, owner: Owner) -> Decision:
        decision = self.engine.resolve(tool, args, cwd)
        memory = self._sessions.get(owner) if decision.effect == "ask" else None
        return (memory and memory.recall(decision)) or decision

    def _request(self, decisions: list[Decision], owner: Owner) -> Request:
        tenant, user, session = owner
        home, deadline = self.engine.policy.place.home, time.monotonic() + self.timeout
        offers = partial(self._memory(owner).offers, decisions[0]) if self.approver else dict
        return Request(tuple(decisions), session, tenant, user, home, deadline, offers)

    def _settle(self, request: Request, answer: Answer) -> Decision:
        by, said = _who(answer, request), str(answer.reason or "")
        if not answer:
            ours = by in ("nobody", "timeout", "error", "queue")
            refusal = f"The user refused: {said}" if said else "The user refused."
            return request.decision.answered(False, by, said if ours else refusal)
        memory = self._sessions.get((request.tenant, request.user, request.session))  # none once it has ended
        if memory and answer.remember != "once" and answer.remember in request.choices:
            try:
                memory.keep(request.decision, answer.remember, by)
            except Exception as error:  # the person's yes to this call stands
                _log.warning("the approval was not saved: %s", error)
        return request.decision.answered(True, by, f"The user approved it. {said}".rstrip())

    def _record(self, decision: Decision, owner: Owner) -> Decision:
        tenant, user, session = owner
        decision, entry = self._recorder.record(decision, tenant=tenant, user=user, session=session)
        if _decisions.isEnabledFor(logging.INFO):
            _decisions.info("%s", jsontext.dumps(entry), extra={"layerperm": entry})
        return decision


def _who(answer: Answer, request: Request) -> str:
    return str(answer.by or request.user or "approver")
