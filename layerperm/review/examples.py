"""Runs the examples of rules, and the `[[test]]` tables."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from layerperm.analysis.tools import main_argument
from layerperm.decision import Decision
from layerperm.engine import Engine
from layerperm.model import DOUBT, HOLE, Rule
from layerperm.policy.layers import Policy
from layerperm.policy.matching.rules import LoadedRule
from layerperm.policy.place import Place
from layerperm.policy.source import Source


@dataclass(frozen=True)
class Outcome:
    """One example or test, tried."""

    file: str
    line: int
    #: What was expected and did not hold; empty if it held.
    failure: str
    decision: Decision
    #: The rules that it puts to work.
    reached: tuple[Rule, ...]

    @property
    def call(self) -> str:
        return " ".join([self.decision.call.tool, *map(str, self.decision.call.args.values())])


def check_examples(source: Source, place: Place) -> list[Outcome]:
    """The examples of a source's rules that do not hold."""
    return [outcome for outcome in example_outcomes(source, place) if outcome.failure]


def run_tests(engine: Engine) -> list[Outcome]:
    """The `[[test]]` tables that do not hold."""
    return [outcome for outcome in table_outcomes(engine) if outcome.failure]


def example_outcomes(source: Source, place: Place) -> Iterator[Outcome]:
    """An example is about its own rule, whatever the other rules say."""
    engine = Engine(Policy(place, [source]))
    for rule in source.rules():
        for wanted, examples in ((True, rule.matches), (False, rule.misses)):
            for example in examples:
                decision = engine.resolve(*_call(example, _usual_tool(rule)))
                found = _certainties(rule, engine, decision)
                failure = _malformed(decision)
                if not failure and (not any(found) if wanted else found):
                    does = "does" if any(found) else "only might" if found else "does not"
                    failure = f"{rule.text} must {'match' if wanted else 'miss'} this, and {does} match"
                yield Outcome(rule.file, rule.line, failure, decision, (rule,))


def _certainties(rule: LoadedRule, engine: Engine, decision: Decision) -> list[bool]:
    """For each action that the rule matches, whether it surely does. An allow must take a command whole."""
    matcher = engine.policy.matcher(decision.call)
    found = {
        action: match.certain
        for action in decision.call.actions
        for match in matcher.matches(action)
        if match.rule is rule
    }
    if rule.effect == "allow" and rule.when.command:
        left = {each.command for each in decision.call.actions if each not in found and each.level >= DOUBT}
        return [certain for action, certain in found.items() if action.command not in left]
    return list(found.values())


def table_outcomes(engine: Engine) -> Iterator[Outcome]:
    for source in engine.policy.sources:
        for test in json.loads(source.compiled.get("tests", "[]")):
            decision = engine.resolve(*_call(test, "Bash"))
            failure = _malformed(decision)
            if decision.effect != test["effect"] or test["layer"] not in (None, decision.layer):
                by = f" by {test['layer']}" if test["layer"] else ""
                failure = f"expected {test['effect']}{by}, got {decision.effect} by {decision.layer}"
            reached = tuple(vote.rule for step in decision.trace for vote in step.votes if vote.rule)
            yield Outcome(test["file"], test["line"], failure, decision, reached)


def _malformed(decision: Decision) -> str:
    """Such a call misses every rule, so it would pass while it shows nothing."""
    names = {finding.name for action in decision.call.actions for finding in action.findings}
    return "this is no well-formed call; give `tool` and `args`" if "bad-call" in names else ""


def _usual_tool(rule: LoadedRule) -> str:
    """The tool of an example that is only a string."""
    when = rule.when
    named = [name for name in when.data.get("tool", ()) if HOLE not in name]
    if when.command:
        return when.command[0].shell
    if when.placed:
        return "Read" if when.read else "Edit" if when.write else "WebFetch"
    return named[0] if named else "Bash"


def _call(example: str | Mapping[str, Any], usual_tool: str) -> tuple[str, dict[str, Any]]:
    if isinstance(example, str):
        if not main_argument(usual_tool):  # a rule about such tools takes their names as examples
            return example, {}
        return usual_tool, {main_argument(usual_tool): example}
    value = {} if example["value"] is None else {main_argument(example["tool"]): example["value"]}
    return example["tool"], example["args"] | value
