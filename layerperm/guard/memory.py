"""What a person has allowed in one session."""

from __future__ import annotations

import threading
from collections import Counter
from typing import Any

from layerperm.decision import Decision
from layerperm.engine import Engine
from layerperm.guard.arguments import key_of
from layerperm.model import DOUBT, RANK, Layer
from layerperm.policy.discovery import user_policy
from layerperm.policy.loading import table_source


class Memory:
    def __init__(self, engine: Engine, may_save: bool) -> None:
        self._engine = engine
        self._may_save = may_save and engine.policy.lock.save_approvals
        self._lock = threading.Lock()
        #: Who approved each exact call, and how many passes each call of a plan has left.
        self._calls: dict[str, str] = {}
        self._planned: dict[str, str] = {}
        self._passes: Counter[str] = Counter()
        self._rules: list[dict[str, Any]] = []
        self._widened: tuple[Engine, str] | None = None

    def recall(self, decision: Decision) -> Decision | None:
        """The ask as an allow, if an earlier answer covers it."""
        key = key_of(decision.call) if self._calls or self._passes else ""
        with self._lock:
            if self._passes[key]:
                self._passes[key] -= 1
                return decision.answered(True, self._planned[key], "It was approved in a plan.")
        if _is_admins(decision):
            return None
        by = self._calls.get(key)
        if by is None and self._widened and _is_mild(decision) and _allows(self._widened[0], decision):
            by = self._widened[1]
        return None if by is None else decision.answered(True, by, "It was approved earlier in this session.")

    def offers(self, decision: Decision) -> dict[str, str]:
        if _is_admins(decision):
            return {}
        from layerperm.policy.proposals import describe

        offers = {"call": "this exact call"}
        if tables := self._proposal(decision, "session", exact=False):
            offers["pattern"] = "; ".join(map(describe, tables))
        if self._may_save and (tables := self._proposal(decision, "claude", exact=True)):
            offers["always"] = "; ".join(map(describe, tables))
        return offers

    def keep(self, decision: Decision, how: str, by: str) -> None:
        """Remember a yes in one of the ways that were offered."""
        tables = []
        if how != "call":
            tables = self._proposal(decision, "session", exact=how == "always")
        with self._lock:
            self._calls[key_of(decision.call)] = by
            if tables:
                self._rules += tables
                self._widened = self._with(self._rules, "session"), by
        if how == "always":
            from layerperm.policy.editing import add_rules

            place = self._engine.policy.place
            tables = self._proposal(decision, "claude", exact=True)
            add_rules(user_policy(place.home), [table | {"project": place.checkout} for table in tables])

    def add_pass(self, decision: Decision, by: str) -> None:
        key = key_of(decision.call)
        with self._lock:
            self._planned[key] = by
            self._passes[key] += 1

    def _proposal(self, decision: Decision, layer: Layer, exact: bool) -> list[dict[str, Any]]:
        """Rules that the resolver confirms would allow the call from that layer."""
        from layerperm.policy.proposals import propose

        tables = propose(decision, exact) if _is_mild(decision) else []
        return tables if tables and _allows(self._with(tables, layer), decision) else []

    def _with(self, tables: list[dict[str, Any]], layer: Layer) -> Engine:
        policy = self._engine.policy
        return Engine(policy.plus(table_source(layer, "approvals", {"rule": tables}, policy.place)))


def _allows(engine: Engine, decision: Decision) -> bool:
    call = decision.call
    return bool(engine.resolve(call.tool, call.args, call.cwd))


def _is_admins(decision: Decision) -> bool:
    return RANK[decision.layer] <= RANK["org"]


def _is_mild(decision: Decision) -> bool:
    """Whether a pattern may stand in for a person."""
    asking = [step.action for step in decision.trace if step.winner.effect == "ask"]
    return all(
        action.risk != "destructive" and (action.level < DOUBT or action.kind == "call") for action in asking
    )
