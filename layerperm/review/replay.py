"""Decides past calls again, and counts what would change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from layerperm import records
from layerperm.engine import Engine
from layerperm.redaction import redact
from layerperm.review.history import Past

_EXAMPLES = 3


def replay(calls: Iterable[Past], current: Engine | None, candidate: Engine) -> dict[str, Any]:
    """A call's effect before is that under `current`; or without one, what its log recorded."""
    groups: dict[tuple[object, ...], dict[str, Any]] = {}
    totals = {"calls": 0, "changed": 0, "unrecorded": 0}
    effects = dict.fromkeys(("allow", "ask", "deny"), 0)
    for past in calls:
        after, earlier = past.decided_by(candidate), past.decided_by(current) if current else None
        before = past.effect if earlier is None else earlier.effect
        totals["calls"] += 1
        totals["unrecorded"] += not before
        effects[after.effect] += 1
        if before in ("", after.effect):
            continue
        totals["changed"] += 1
        rule = after.rule or (None if earlier is None else earlier.rule)
        key = (before, after.effect, rule and rule.location, rule and rule.text)
        if key not in groups:
            about = {"before": before, "after": after.effect, "rule": rule and records.of_rule(rule)}
            groups[key] = about | {"count": 0, "examples": []}
        group = groups[key]
        group["count"] += 1
        if len(group["examples"]) < _EXAMPLES and (example := _example(past)) not in group["examples"]:
            group["examples"].append(example)
    return totals | {
        "effects": effects,
        "changes": sorted(groups.values(), key=lambda group: -group["count"]),
    }


def _example(past: Past) -> str:
    args = past.args if isinstance(past.args, dict) else {}
    main = next((args[key] for key in ("command", "cmd", "file_path", "path", "url") if key in args), "")
    return redact(f"{past.tool} {main}"[:4_000]).partition("\n")[0][:160].rstrip()
