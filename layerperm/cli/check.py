"""`layerperm check`: a decision as an exit status, or many as JSON Lines."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from layerperm.cli.failure import USAGE, fail, warn
from layerperm.cli.options import Args, AsJson, Cwd, Setup, Value, arguments_of, with_setup
from layerperm.engine import Engine

STATUS = {"allow": 0, "deny": 1, "ask": 3}
_SHAPE = 'write one object a line, such as {"tool": "Bash", "args": {"command": "ls"}}'


@with_setup()
def check(
    setup: Setup,
    tool: Annotated[str | None, typer.Argument(help="The tool, such as Bash.", show_default=False)] = None,
    value: Value = None,
    args: Args = None,
    cwd: Cwd = None,
    batch: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(metavar="FILE", help='JSON Lines of {"tool", "args"} to decide; - is standard input.'),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Decide a call. Exits 0 for allow, 1 for deny, 3 for ask and 2 for bad usage."""
    if (tool is None) == (batch is None):
        fail("give a tool, as in `layerperm check Bash 'git status'`, or --batch FILE, but not both")
    engine = setup.engine()
    if batch is not None:
        for problem in engine.problems:
            warn(str(problem))
        sys.exit(_decide_all(engine, batch, batch.name, cwd, as_json))
    assert tool is not None
    decision = engine.resolve(tool, arguments_of(tool, value, args), cwd)
    print(
        json.dumps(decision.to_dict())
        if as_json
        else f"{decision.effect}: {decision.reason} {decision.hint}".rstrip()
    )
    sys.exit(STATUS[decision.effect])


def _decide_all(engine: Engine, lines: Iterable[bytes], name: str, cwd: Any, trace: bool) -> int:
    """Exits 0 if every line could be read, whatever the decisions."""
    status = 0
    for number, line in enumerate(lines, 1):
        if number == 1 and line.startswith((b"\xff\xfe", b"\xfe\xff")):
            fail(f"{name}:1: this is UTF-16; save it as UTF-8")
        if not line.removeprefix(b"\xef\xbb\xbf").strip():
            continue
        try:
            call = json.loads(line)
            if not isinstance(call, dict) or not isinstance(call.get("tool"), str):
                raise ValueError('it has no "tool"')
        except (ValueError, RecursionError) as error:
            message = f"{name}:{number}: this is not a call ({getattr(error, 'msg', error)}); {_SHAPE}"
            warn(message)
            status, record = USAGE, {"effect": "deny", "error": message}
        else:
            record = engine.resolve(call["tool"], call.get("args"), call.get("cwd", cwd)).to_dict(trace)
        # A program at the other end of a pipe waits for each answer.
        print(json.dumps({"line": number, **record}), flush=name == "<stdin>")
    return status
