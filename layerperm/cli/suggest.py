"""`layerperm suggest`: the allow rules that would have saved the most prompts."""

from __future__ import annotations

import json
import os
import sys
from typing import Annotated

import typer

from layerperm.cli.failure import fail
from layerperm.cli.options import AsJson, Setup, with_setup
from layerperm.cli.past import Files, calls_in
from layerperm.policy import trust
from layerperm.policy.discovery import user_policy
from layerperm.policy.editing import add_rules, as_toml
from layerperm.policy.proposals import describe
from layerperm.reasons import printable
from layerperm.review.suggest import suggest as suggested


@with_setup()
def suggest(
    setup: Setup,
    files: Files = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="The most rules to suggest.")] = 10,
    least: Annotated[int, typer.Option(min=1, help="The fewest prompts that a rule must save.")] = 2,
    write: Annotated[bool, typer.Option("--write", help="Add them to layerperm.toml.")] = False,
    user: Annotated[bool, typer.Option("--user", help="Use your own policy, for this project only.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even at a terminal.")] = False,
    as_json: AsJson = False,
) -> None:
    """Suggest a few narrow allow rules from past calls."""
    engine = setup.engine()
    place = engine.policy.place
    report = suggested(calls_in(files, engine), engine, "claude" if user else "project", limit, least)
    out = sys.stderr if as_json else sys.stdout
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        for each in report["suggestions"]:
            shared = f"  (these {each['shared']} together)" * (each["shared"] > 1)
            print(f"{each['count']:8,}  {printable(describe(each['rule']))}{shared}")
        print(f"These would have saved {report['saved']:,} of {report['asks']:,} prompts.")
    tables = [each["rule"] | ({"project": place.checkout} if user else {}) for each in report["suggestions"]]
    if not (write and tables):
        return
    path = user_policy(place.home) if user else os.path.join(place.project, "layerperm.toml")
    added = "".join(f"\n+ {printable(line)}" for line in as_toml(tables).splitlines())
    print(f"\n{printable(path)}{added}", file=out)
    if not yes and sys.stdin.isatty() and not typer.confirm("Add these?", err=True):
        fail("nothing was written", 1)
    own = [source for source in setup.engine(trust_project=False).policy.sources if source.trust_folder]
    add_rules(path, tables)
    if user:
        return
    # The person has seen all that is new, so a project that was trusted stays so.
    if any(source.silenced for source in own):
        print("Added. They hold after `layerperm trust`.", file=out)
    else:
        trust.pin(setup.engine().policy.sources, place)
        print("Added, and trusted.", file=out)
