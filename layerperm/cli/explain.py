"""`layerperm explain`: which layer decides a call, and why."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from layerperm.cli.options import Args, AsJson, Cwd, Setup, Value, arguments_of, with_setup


@with_setup()
def explain(
    setup: Setup,
    tool: Annotated[str, typer.Argument(help="The tool, such as Bash, Read or Edit.")],
    value: Value = None,
    args: Args = None,
    cwd: Cwd = None,
    every: Annotated[bool, typer.Option("--all", help="Show the layers' votes on every action.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show each layer's vote on a call, and how to change it."""
    engine = setup.engine()
    decision = engine.resolve(tool, arguments_of(tool, value, args), cwd)
    if as_json:
        print(json.dumps(decision.to_dict() | {"problems": list(map(str, engine.problems))}, indent=2))
        return
    from layerperm.cli import display, explanation

    out = display.console()
    display.draw(out, explanation.render(decision, engine, every))
    if engine.problems:
        out.print()
        display.show_problems(engine.problems, engine.policy.place, out)
