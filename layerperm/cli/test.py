"""`layerperm test`: run the examples of rules, and the `[[test]]` tables."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from layerperm import records
from layerperm.cli import display, explanation
from layerperm.cli.options import AsJson, FileLayer, Setup, policy_of_files, with_setup
from layerperm.engine import Engine
from layerperm.review.examples import example_outcomes, table_outcomes

_MOST_UNTESTED = 20


@with_setup()
def test(
    setup: Setup,
    files: Annotated[list[Path] | None, typer.Argument(help="By default, every layer's files.")] = None,
    layer: FileLayer = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail if a rule has no test.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check each rule's matches and misses, and each [[test]]. Exits 1 if one fails."""
    policy = policy_of_files(setup, files, layer)
    engine, place = Engine(policy), policy.place
    outcomes = [each for source in policy.sources for each in example_outcomes(source, place)]
    outcomes += table_outcomes(engine)
    failed = [each for each in outcomes if each.failure]
    reached = {rule for each in outcomes for rule in each.reached}
    untested = [rule for source in policy.sources for rule in source.rules() if rule not in reached]
    if as_json:
        failures = [
            {"file": each.file, "line": each.line, "failure": each.failure, "tool": each.decision.call.tool}
            | {"args": each.decision.call.args, "decision": each.decision.to_dict()}
            for each in failed
        ]
        report = {"passed": len(outcomes) - len(failed), "failed": failures}
        more = {"untested": list(map(records.of_rule, untested)), "problems": list(map(str, policy.problems))}
        print(json.dumps(report | more, indent=2))
    else:
        out = display.console()
        for each in failed:
            where = f"{display.short_name(each.file, place)}:{each.line}"
            out.print(display.plain(f"FAILED {where}: {each.failure}", "bold red"), soft_wrap=True)
            display.draw(out, explanation.render(each.decision, engine))
            out.print()
        display.show_problems(policy.problems, place, out)
        for rule in untested[:_MOST_UNTESTED]:
            line = f"no test reaches {display.location(rule, place)}: {rule.effect} {rule.text}"
            out.print(display.plain(line, "dim"), soft_wrap=True)
        print(
            f"{len(outcomes) - len(failed)} passed, {len(failed)} failed; rules with no test: {len(untested)}"
        )
    sys.exit(bool(failed or any(each.broken for each in policy.problems) or (strict and untested)))
