"""`layerperm explain`: which layer decides a call, and why."""

from __future__ import annotations

import contextlib
import json
import shlex
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from layerperm.cli.options import Args, AsJson, Cwd, Setup, Value, arguments_of, with_setup
from layerperm.model import Refused
from layerperm.policy.place import Place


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
    for note in _pinned_options(engine.policy.place):
        out.print(display.plain(note, "dim"), soft_wrap=True)
    if engine.problems:
        out.print()
        display.show_problems(engine.problems, engine.policy.place, out)


def _pinned_options(place: Place) -> Iterator[str]:
    """A hook that was installed with options can decide otherwise than this."""
    from layerperm.hosts.protocols import HOSTS
    from layerperm.hosts.wiring import SCOPES, Wiring

    for wiring in (Wiring(host, scope, place) for host in HOSTS for scope in SCOPES):
        with contextlib.suppress(Refused):
            for hook in wiring.installed():
                options = wiring.options(str(hook["command"]))
                flags = {word for word in options if word.startswith("--")}
                if flags - {"--home", "--system-root", "--no-audit", "--require-admin", *sys.argv}:
                    yield f"The {wiring.host} hook has options that can change this: {shlex.join(options)}"
