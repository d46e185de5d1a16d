"""`layerperm replay`: decide past calls again under a candidate policy."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from layerperm.cli import display
from layerperm.cli.options import AsJson, FileLayer, Setup, source_of_file, with_setup
from layerperm.cli.past import Files, calls_in
from layerperm.engine import Engine
from layerperm.policy.layers import Policy
from layerperm.review.replay import replay as replayed


@with_setup()
def replay(
    setup: Setup,
    files: Files = None,
    candidate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A policy to try in place of its layer's main file.")
    ] = None,
    layer: FileLayer = None,
    as_json: AsJson = False,
) -> None:
    """Show what would be decided differently, by rule. Exits 1 if anything would."""
    engine = setup.engine()
    policy = engine.policy
    # Without a candidate, the files that the options add are the change; without those, time is.
    added = bool(setup.policy or setup.enterprise or setup.org)
    current = setup.engine(policy=None, enterprise=None, org=None) if added else None
    if candidate:
        source = source_of_file(os.fspath(candidate), layer, policy.place)
        main = {"project": "layerperm", "claude": "layerperm"}.get(source.layer, source.layer) + ".toml"
        main = candidate.name if candidate.suffix == ".json" else main
        kept = [
            each
            for each in policy.sources
            if (each.layer, os.path.basename(each.path)) != (source.layer, main)
            or (each.layer == "claude" and not each.trust_folder)
        ]
        current, engine = engine, Engine(Policy(policy.place, [*kept, source], policy.mode))
    report = replayed(calls_in(files, engine), current, engine)
    if as_json:
        print(json.dumps(report, indent=2))
        sys.exit(bool(report["changed"]))
    out = display.console()
    for group in report["changes"]:
        rule = group["rule"]
        where = rule and f"{display.short_name(rule['file'], policy.place)}:{rule['line']}"
        by = display.plain(f"{rule['effect']} {rule['text'][:120]} ({where})" if rule else "by risk")
        change = display.transition(group["before"], group["after"])
        out.print(f"{group['count']:8,}", change, by, sep="  ", soft_wrap=True)
        for example in group["examples"]:
            out.print(display.plain(f"{'':12}{example}", "dim"), soft_wrap=True)
    effects = ", ".join(f"{count:,} {name}" for name, count in report["effects"].items())
    print(f"{report['changed']:,} of {report['calls']:,} calls would change. Now: {effects}.")
    if report["unrecorded"]:
        print(f"{report['unrecorded']:,} have no recorded decision to compare with; give --candidate FILE.")
    sys.exit(bool(report["changed"]))
