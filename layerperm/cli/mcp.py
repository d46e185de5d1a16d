"""`layerperm mcp -- SERVER…`: guard an MCP server for any client."""

from __future__ import annotations

import importlib.util
import re
import shutil
from pathlib import Path
from typing import Annotated

import typer

from layerperm.cli.failure import fail, warn
from layerperm.cli.options import Setup, with_setup


@with_setup()
def mcp(
    setup: Setup,
    command: Annotated[list[str], typer.Argument(metavar="-- SERVER…", help="The server's command line.")],
    name: Annotated[str, typer.Option(help="Its name in rules, as in mcp__NAME__tool.")] = "server",
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds that an ask waits for `layerperm approve`.")
    ] = 0,
    audit: Annotated[Path | None, typer.Option(metavar="FILE", help="Another audit log.")] = None,
) -> None:
    """Run an MCP server behind the policy, over standard input and output."""
    if importlib.util.find_spec("mcp") is None:
        fail("this needs the mcp package; install layerperm[mcp]")
    if not re.fullmatch(r"[\w.-]+", name) or "__" in name:
        fail(f"--name {name}: use letters, digits, dots, dashes and single underscores")
    if shutil.which(command[0]) is None:
        fail(f"{command[0]}: there is no such program; give the server's command after --")
    import anyio

    from layerperm.guard.approvers import QueueApprover
    from layerperm.guard.gate import Guard
    from layerperm.hosts.sdk.mcp_proxy import serve

    approver = QueueApprover(lambda request: warn(f"a call waits for `layerperm approve {request}`"), wait)
    anyio.run(serve, Guard(setup.engine(), approver, audit or True, wait + 30), setup.engine, name, command)
