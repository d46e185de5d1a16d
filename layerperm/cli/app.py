"""Puts the commands together, importing only the one that is run."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from layerperm import __version__
from layerperm.cli.failure import fail
from layerperm.model import Refused

#: Each command with its module, which has a function, or a `typer.Typer` of subcommands, by its name.
COMMANDS = {
    "explain": "explain",
    "check": "check",
    "rules": "rules",
    "init": "init",
    "trust": "trust",
    "install": "install",
    "uninstall": "install",
    "doctor": "doctor",
    "hook": "hook",
    "mcp": "mcp",
    "approve": "approve",
    "audit": "audit",
    "lint": "lint",
    "test": "test",
    "diff": "diff",
    "replay": "replay",
    "suggest": "suggest",
    "schema": "schema",
    "lock": "lock",
    "unlock": "lock",
    "sign": "sign",
    "pull": "pull",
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
    wanted = [name for name in arguments[:1] if name in COMMANDS]
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # plain help never cuts an option's name short
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_top)
    for name in [] if arguments == ["--version"] else wanted or list(COMMANDS):
        command = getattr(import_module(f"layerperm.cli.{COMMANDS[name]}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def run(arguments: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        build(arguments)(arguments, prog_name="layerperm")
    except Refused as error:
        fail(str(error), 1)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
