"""Decisions as plain data, for JSON."""

from __future__ import annotations

from layerperm import reasons
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from layerperm.decision import Decision
    from layerperm.model import Call, Rule, Step, Vote


def of_decision(decision: Decision, trace: bool) -> dict[str, Any]:
    record: dict[str, Any] = {
        "effect": decision.effect,
        "layer": decision.layer,
        "risk": decision.risk,
        "rule": decision.rule and of_rule(decision.rule),
        "reason": decision.reason,
        "message": decision.message,
    }
    if reported := decision.reported:
        record["reported"] = [of_rule(rule) for rule in reported]
    if trace:
        record["trace"] = [_of_step(step, decision.call) for step in decision.trace]
    return record


def of_rule(rule: Rule) -> dict[str, Any]:
    return {
        name: getattr(rule, name) for name in ("layer", "effect", "text", "file", "line", "reason", "hint")
    }


def _of_step(step: Step, call: Call) -> dict[str, Any]:
    action = step.action
    record: dict[str, Any] = {"kind": action.kind, "risk": action.risk, "does": reasons.deed(action, call)}
    if action.command:
        record |= {"program": action.command.name, "span": list(action.span)}
    if action.target:
        record["path"] = action.target.path or None
    if action.kind == "fetch":
        record["host"] = None if HOLE in action.host else action.host
    return record | {
        "findings": [finding.name for finding in action.findings],
        "effect": step.winner.effect,
        "layer": step.winner.layer,
        "votes": [_of_vote(vote) for vote in step.votes],
    }


def _of_vote(vote: Vote) -> dict[str, Any]:
    record = {"layer": vote.layer, "effect": vote.effect, "cause": vote.cause}
    return record | {"rule": vote.rule and of_rule(vote.rule), "silenced": vote.silenced or None}
