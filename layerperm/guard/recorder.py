"""Turns decisions into audit entries, and writes them wherever the user and the admins want them."""

from __future__ import annotations

import os
import time

from layerperm import jsontext
from layerperm.decision import failure
from layerperm.guard import arguments, chain
from layerperm.redaction import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from layerperm.decision import Decision
    from layerperm.model import Rule
    from layerperm.policy.layers import Policy


def default_log(state: str) -> str:
    return f"{state}/audit.jsonl"


class Recorder:
    def __init__(self, policy: Policy, path: str | None, warn: Callable[[str], object]) -> None:
        self._policy = policy
        self._digest = policy.digest
        self._warn = warn
        lock = policy.lock
        if path is None and lock.require_audit and not lock.audit:
            path = default_log(policy.place.state)
        self._destinations = list(dict.fromkeys([*([path] if path else []), *lock.audit]))
        self._required = (lock.audit or self._destinations) if lock.require_audit else []

    def record(self, decision: Decision, **context: str | None) -> tuple[Decision, dict[str, Any]]:
        """The entry, and the decision: a deny, if an admin requires audit and it cannot be written."""
        entry = self._entry(decision, context)
        for destination in sorted(self._destinations, key=lambda each: each not in self._required):
            try:
                _write(destination, entry)
            except (OSError, ValueError) as error:
                trouble = (
                    f"the audit log {destination} cannot be written ({getattr(error, 'strerror', error)})"
                )
                self._warn(trouble)
                if destination in self._required and decision.effect != "deny":
                    cause = f"{trouble}, and audit is required; make it writable"
                    layer = self._policy.lock.audit_layer
                    decision = failure(decision.call, layer, "[lock] require_audit", cause, decision.risk)
                    entry = self._entry(decision, context | ({"sent": "deny"} if "sent" in context else {}))
        return decision, entry

    def _entry(self, decision: Decision, context: dict[str, str | None]) -> dict[str, Any]:
        now, call = time.time(), decision.call
        entry = {
            "time": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1000):03}Z",
            **dict.fromkeys(("tenant", "user", "session")),
            **context,
            "project": self._policy.place.checkout,
            "cwd": call.cwd,
            "tool": call.tool[:200],
            "args": arguments.shareable(call),
            "effect": decision.effect,
            "asked": decision.vote.effect == "ask",
            "layer": decision.layer,
            "risk": decision.risk,
            "rule": decision.rule and _of_rule(decision.rule),
            "reason": decision.reason,
            "policy": self._digest,
            "approved_by": decision.answered_by if decision and decision.answered_by else None,
        }
        if reported := decision.reported:
            entry["reported"] = [_of_rule(rule) for rule in reported]
        return entry


def _of_rule(rule: Rule) -> dict[str, Any]:
    text = redact(rule.text)[:200]
    return {"effect": rule.effect, "text": text, "file": rule.file, "line": rule.line}


def _write(destination: str, entry: dict[str, Any]) -> None:
    if destination == "syslog":
        _send_to_syslog(entry)
    elif os.path.isdir(destination):  # one for all users, so that each has a private chain
        chain.append(f"{destination}/{os.geteuid()}.jsonl", entry)
    else:
        chain.append(destination, entry)


def _send_to_syslog(entry: dict[str, Any]) -> None:
    import syslog

    # `syslog` never says that nobody listens.
    if not any(map(os.path.exists, ("/dev/log", "/var/run/syslog"))):
        raise OSError(0, "no syslog service is running")
    syslog.openlog("layerperm", syslog.LOG_PID, syslog.LOG_AUTHPRIV)
    syslog.syslog(syslog.LOG_INFO, jsontext.dumps({"v": chain.VERSION, **entry}))
