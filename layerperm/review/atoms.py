"""Splits rules into atoms: rules with one pattern for each selector, which can be compared."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterator
from typing import Any

from layerperm.policy.compiler.builder import PLACES
from layerperm.policy.matching.rules import LoadedRule
from layerperm.policy.source import Source

_MOST_ATOMS = 2_000


class Atom(LoadedRule):
    #: The rule that it is part of.
    whole: LoadedRule
    #: Equal for atoms that are the same but for where and how they are written.
    key: str
    #: The same, whatever their effects.
    selection: str
    #: False for a rule with too many combinations to split, which stays whole.
    single: bool


def atoms_of(source: Source) -> list[Atom]:
    """Report-only rules decide nothing, and have none."""
    atoms = []
    for number, whole in enumerate(source.rules()):
        draft = source.draft(number)
        for when, single in () if whole.report_only else _split(draft["when"], whole.effect == "allow"):
            atom = Atom(source, draft | {"when": when})
            unless = sorted(_spelling(part) for each in atom.unless for part in parts_of(each.data))
            selection = json.dumps(
                [whole.default, whole.project, source.here, source.slash, _spelling(when), unless]
            )
            key = f"{whole.effect} {whole.final} {selection}"
            atom.__dict__.update(whole=whole, single=single, selection=selection, key=key)
            atoms.append(atom)
    return atoms


def parts_of(when: dict[str, Any]) -> list[dict[str, Any]]:
    """Selectors with one pattern each, which together select the same."""
    return [part for part, _ in _split(when, False)]


def _split(when: dict[str, Any], grants: bool) -> Iterator[tuple[dict[str, Any], bool]]:
    places = [{kind: [value]} for kind in PLACES for value in when.get(kind, ())]
    choices = [[{kind: [value]} for value in when[kind]] for kind in when if kind not in (*PLACES, "args")]
    # All of a command's places, or of its branches, must fit some pattern, so such a list is kept whole.
    joint = grants and (("command" in when and len(places) > 1) or len(when.get("branch", ())) > 1)
    if joint or math.prod(map(len, choices)) * max(len(places), 1) > _MOST_ATOMS:
        yield when, False
        return
    for parts in itertools.product(*choices, places or [{}]):
        merged = {kind: values for part in parts for kind, values in part.items()}
        yield merged | ({"args": when["args"]} if "args" in when else {}), True


def _spelling(when: dict[str, Any]) -> str:
    plain: dict[str, Any] = {kind: sorted(map(json.dumps, values)) for kind, values in when.items()}
    if "args" in when:
        plain["args"] = {name: sorted(values) for name, values in when["args"].items()}
    return json.dumps(plain, sort_keys=True)
