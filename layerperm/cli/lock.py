"""`layerperm lock` and `unlock`: put admin policy in force on this machine, or take it out."""

from __future__ import annotations

import json
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from layerperm.cli.failure import fail
from layerperm.cli.options import AsJson, Setup, with_setup
from layerperm.model import Layer
from layerperm.policy.admin import admin_sources
from layerperm.policy.locking.store import Store
from layerperm.reasons import printable


class AdminLayer(StrEnum):
    enterprise = "enterprise"
    org = "org"

    @property
    def layer(self) -> Layer:
        return "org" if self == "org" else "enterprise"


LayerOption = Annotated[AdminLayer, typer.Option("--layer", case_sensitive=False, help="The admin layer.")]


def store_of(setup: Setup) -> Store:
    return Store(os.fspath(setup.system_root or "/"))


def report(done: str, store: Store, layer: Layer, kept: str) -> None:
    print(f"{done} {printable(store.folder)}/{layer}.toml.")
    if kept:
        print(f"The file that was there is kept as {printable(kept)}.")


@with_setup("system_root", "home", "project")
def lock(
    setup: Setup,
    file: Annotated[
        Path | None, typer.Argument(help="The policy to put in force.", show_default=False)
    ] = None,
    layer: Annotated[AdminLayer | None, typer.Option(case_sensitive=False, help="Its layer.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="Only list what is locked.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check a policy and install it, read-only. With no FILE, compile the admin files that are there."""
    store = store_of(setup)
    if listing or as_json:
        if file:
            fail("--list and --json change nothing; leave out the file")
        return _list(store, as_json)
    if file is None:
        with store.changing():
            pass
        return _list(store, as_json)
    if layer is None:
        fail("say which layer it is for: --layer enterprise or --layer org")
    from layerperm.review.vetting import vetted

    files = vetted(os.path.abspath(file), layer.layer)
    with store.changing():
        kept = store.install(layer.layer, files)
    return report("Locked", store, layer.layer, kept)


def _list(store: Store, as_json: bool) -> None:
    locked = store.inventory()
    problems = [str(problem) for source in admin_sources(store.place()) for problem in source.problems]
    if as_json:
        print(json.dumps({"locked": locked, "problems": problems}, indent=2))
    else:
        print("\n".join(map(printable, [*map(summary, locked), *problems])) or "No layer is locked.")
    if problems:
        raise typer.Exit(1)


def summary(entry: dict[str, object]) -> str:
    if not entry["digest"]:
        return f"{entry['layer']}: locked, and changed since"
    signed = f", serial {entry['serial']} signed by {entry['signer']}" if entry["serial"] else ""
    when, digest = str(entry["locked"])[:19], str(entry["digest"])[:12]
    return f"{entry['layer']}: locked {when} UTC, digest {digest}{signed}"


@with_setup("system_root", "home", "project")
def unlock(setup: Setup, layer: LayerOption) -> None:
    """Remove a layer's locked policy from this machine."""
    store = store_of(setup)
    if not os.path.lexists(f"{store.folder}/{layer}.lock"):
        fail(f"the {layer} layer is not locked; `layerperm lock --list` shows what is", 1)
    with store.changing():
        kept = store.remove(layer.layer)
    report("Removed", store, layer.layer, kept)
