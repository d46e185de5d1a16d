"""Finds the few narrow allow rules that would have saved the most prompts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from layerperm.engine import Engine
from layerperm.model import DOUBT, HOLE, Layer
from layerperm.policy.loading import table_source
from layerperm.policy.proposals import Table, propose
from layerperm.review.atoms import atoms_of
from layerperm.review.history import Past

_MOST_KINDS = 50_000
_MOST_RULES_FOR_A_CALL = 4


def suggest(calls: Iterable[Past], engine: Engine, layer: Layer, most: int, least: int) -> dict[str, Any]:
    """Up to `most` rules for that layer, each of which saves at least `least` prompts."""
    needs: Counter[frozenset[str]] = Counter()
    examples: dict[frozenset[str], Past] = {}
    totals = {"saved": 0, "calls": 0, "asks": 0}
    for past in calls:
        decision = past.decided_by(engine)
        totals["calls"] += 1
        totals["asks"] += decision.effect == "ask"
        if decision.effect != "ask" or decision.risk == "destructive":
            continue
        need = frozenset(map(json.dumps, propose(decision, exact=False)))
        if 0 < len(need) <= _MOST_RULES_FOR_A_CALL and (need in needs or len(needs) < _MOST_KINDS):
            needs[need] += 1
            examples.setdefault(need, past)
    chosen: list[dict[str, Any]] = []
    have: frozenset[str] = frozenset()
    while best := _best(needs, have, most - len(chosen), least):
        more, count, need = best
        if _works([json.loads(each) for each in need], examples[need], engine, layer):
            have |= more
            chosen += [
                {"rule": json.loads(each), "count": count, "shared": len(more)} for each in sorted(more)
            ]
            totals["saved"] += count
        else:
            del needs[need]
    return totals | {"suggestions": chosen}


def _best(
    needs: Counter[frozenset[str]], have: frozenset[str], room: int, least: int
) -> tuple[frozenset[str], int, frozenset[str]] | None:
    """The rules to add that save most for each rule, how many prompts that is, and a call that needs them."""
    gains: Counter[frozenset[str]] = Counter()
    example: dict[frozenset[str], frozenset[str]] = {}
    for need, count in needs.most_common():
        if 0 < len(missing := need - have) <= room:
            gains[missing] += count
            example.setdefault(missing, need)
    best = max(gains, key=lambda missing: gains[missing] / len(missing), default=None)
    if best is None or gains[best] < least * len(best):
        return None
    return best, sum(count for missing, count in gains.items() if missing <= best), example[best]


def _works(tables: list[Table], past: Past, engine: Engine, layer: Layer) -> bool:
    """Whether the resolver then allows the call, and no rule names a finding or reaches past the project."""
    policy = engine.policy
    source = table_source(layer, "suggestions", {"rule": tables}, policy.place)
    decision = past.decided_by(Engine(policy.plus(source)))
    if (
        not decision
        or source.problems
        or any(table.get("write", "/x")[:2] in ("//", "~/") for table in tables)
    ):
        return False
    for pattern in (each for atom in atoms_of(source) for each in atom.when.command):
        named = engine.resolve("Bash", {"command": pattern.written.replace(HOLE, "example")})
        if any(step.action.level >= DOUBT or step.action.risk == "destructive" for step in named.trace):
            return False
    return True
