"""Puts the commands together, importing only the one that is run."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from layerperm import __version__
from layerperm.cli.failure import fail

#: For each heading of the help, its commands with their modules. A module has a function, or a
#: `typer.Typer` of subcommands, by the command's name.
COMMANDS = {
    "Decide": {"explain": "explain", "check": "check", "rules": "rules"},
    "Set up": {
        "init": "init",
        "trust": "trust",
        "install": "install",
        "uninstall": "install",
        "doctor": "doctor",
    },
    "Guard": {"approve": "approve", "audit": "audit", "hook": "hook", "mcp": "mcp"},
    "Review policy": {
        "lint": "lint",
        "test": "test",
        "diff": "diff",
        "replay": "replay",
        "suggest": "suggest",
        "schema": "schema",
    },
    "Ship admin policy": {"lock": "lock", "unlock": "lock", "sign": "sign", "pull": "pull"},
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"layerperm {__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Allow, ask or deny a coding agent's tool calls, from seven layers of policy."""


def build(arguments: list[str]) -> typer.Typer:
    commands = [
        (name, module, heading) for heading, group in COMMANDS.items() for name, module in group.items()
    ]
    wanted = [command for command in commands if [command[0]] == arguments[:1]]
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_top)
    for name, module, heading in [] if arguments == ["--version"] else wanted or commands:
        command = getattr(import_module(f"layerperm.cli.{module}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=heading)
        else:
            app.command(name, rich_help_panel=heading)(command)
    return app


def run(arguments: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        build(arguments)(arguments, prog_name="layerperm")
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
