"""`layerperm install` and `uninstall`: wire the hook into a client."""

from __future__ import annotations

import os
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from layerperm.cli import display
from layerperm.cli.failure import fail, warn
from layerperm.cli.options import Setup, with_setup
from layerperm.hosts import health, startup
from layerperm.hosts.wiring import Wiring
from layerperm.policy.editing import exclusively, make_public_folder, rewrite
from layerperm.policy.locking.store import Store
from layerperm.reasons import printable


class Host(StrEnum):
    claude = "claude"
    codex = "codex"
    gemini = "gemini"


class Scope(StrEnum):
    user = "user"
    project = "project"
    managed = "managed"


HostArgument = Annotated[Host, typer.Argument(case_sensitive=False, help="The client.")]
ScopeOption = Annotated[Scope, typer.Option(case_sensitive=False, help="Whose settings to change.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show the change.")]


@with_setup()
def install(
    setup: Setup,
    host: HostArgument,
    scope: ScopeOption = Scope.user,
    audit: Annotated[bool, typer.Option(help="Record each decision in the user's audit log.")] = True,
    dry_run: DryRun = False,
) -> None:
    """Make a client ask layerperm before each tool call. The options given here stay with the hook."""
    wiring = Wiring(host.value, scope.value, setup.for_person().place())
    options = [*_pinned(setup, wiring), *["--no-audit"] * (not audit)]
    if scope == Scope.managed and (fault := health.writable_code(wiring.place)):
        fail(f"users could change the code that a managed hook runs: {fault}, or install it as root", 1)
    if not _apply(wiring, options, dry_run):
        print(f"{printable(wiring.path)} has this hook already.")
    if dry_run:
        return
    startup.prepare()
    if fault := health.probe(wiring, wiring.installed()[0]["command"], with_policy=False):
        fail(f"the hook is installed, and does not work: {fault}", 1)
    print(f"The {host} hook is installed at {scope} scope, and answers. Restart any session that is running.")
    for caveat in health.caveats(wiring):
        print(caveat)
    problems = setup.for_person().engine(require_admin=scope == Scope.managed).problems
    for trouble in (*health.switched_off(wiring), *map(str, problems)):
        warn(trouble)


@with_setup("project", "home", "system_root")
def uninstall(
    setup: Setup, host: HostArgument, scope: ScopeOption = Scope.user, dry_run: DryRun = False
) -> None:
    """Take the hook out of a client's settings."""
    wiring = Wiring(host.value, scope.value, setup.for_person().place())
    if not _apply(wiring, None, dry_run):
        print(f"{printable(wiring.path)} has no layerperm hook.")


def _pinned(setup: Setup, wiring: Wiring) -> Iterator[str]:
    given = vars(setup) | {"home": setup.home or (wiring.place.home if wiring.scope == "user" else None)}
    for name, value in given.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            yield from [flag if value else "--no-discover"] * (value != getattr(Setup, name))
        elif value is not None:
            for each in value if isinstance(value, list) else [value]:
                yield from (flag, os.path.abspath(each) if isinstance(each, Path) else each)
    if wiring.scope == "managed":
        yield "--require-admin"


def _apply(wiring: Wiring, options: list[str] | None, dry_run: bool) -> bool:
    changes = wiring.changes(options)
    for change in changes:
        display.show_change(change.path, change.before, change.after)
    if dry_run or not changes:
        return bool(changes)
    folder = os.path.dirname(wiring.path)
    if wiring.scope == "managed":
        with Store(wiring.place.system_root).changing():
            make_public_folder(folder)
            _write(wiring, options)
    else:
        os.makedirs(folder, exist_ok=True)
        with exclusively(folder):
            _write(wiring, options)
    return True


def _write(wiring: Wiring, options: list[str] | None) -> None:
    for change in wiring.changes(options):
        rewrite(change.path, change.after)
