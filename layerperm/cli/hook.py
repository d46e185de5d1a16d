"""The help for `layerperm hook`. The hook itself starts in `__main__`, before typer is imported."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from layerperm.cli.install import HostArgument
from layerperm.cli.options import Setup, with_setup
from layerperm.hosts.hook import main


@with_setup()
def hook(
    setup: Setup,
    host: HostArgument,
    no_audit: Annotated[bool, typer.Option("--no-audit", help="Keep no audit log for the user.")] = False,
    require_admin: Annotated[
        bool, typer.Option("--require-admin", help="Deny without admin policy.")
    ] = False,
) -> None:
    """Answer one call from a client, on standard input. `layerperm install` sets this up."""
    main(sys.argv[sys.argv.index("hook") + 1 :])
