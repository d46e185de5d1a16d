"""`layerperm pull`: fetch a signed bundle, verify it, and lock it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from layerperm import __version__
from layerperm.cli.lock import AdminLayer, LayerOption, report, store_of
from layerperm.cli.options import Setup, with_setup
from layerperm.files import digest
from layerperm.model import Layer, Refused
from layerperm.policy import admin
from layerperm.policy.editing import content_of
from layerperm.policy.locking.bundle import Bundle, as_signers, verified
from layerperm.policy.locking.download import download
from layerperm.policy.locking.store import Store
from layerperm.review.vetting import vet_frozen


@with_setup("system_root", "home", "project")
def pull(
    setup: Setup,
    source: Annotated[str, typer.Argument(metavar="URL_OR_PATH", help="The bundle.")],
    layer: LayerOption = AdminLayer.enterprise,
    pin: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Public keys to pin as the layer's signers first.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, max=86_400, help="Seconds to wait for the download.")
    ] = 60,
) -> None:
    """Put a signed policy in force. On any failure the policy in force stays."""
    store, name = store_of(setup), layer.layer
    data = download(source, timeout)
    with store.changing():
        signers = as_signers(pin.read_text(errors="replace"), str(pin)) if pin else _pinned(store, name)
        bundle, signer = verified(data, signers, source)
        _check(bundle, store, name, source)
        if _is_in_force(bundle, store):
            print(f"Serial {bundle.serial} is in force already.")
        else:
            vet_frozen(bundle.files, name, f"{source} (made by {bundle.made_by}; this is {__version__})")
            report("Locked", store, name, store.install(name, bundle.files, bundle.serial, signer))
        if pin or bundle.signers:
            store.write(f"{name}.signers", bundle.signers or signers)


def _pinned(store: Store, layer: Layer) -> str:
    path = f"{store.folder}/{layer}.signers"
    if not os.path.lexists(path):
        raise Refused(f"{path}: no signer is pinned for the {layer} layer; give public keys with --pin FILE")
    if fault := admin.unsafe(path, store.place()):
        raise Refused(f"{path}: {fault}")
    return as_signers(content_of(path).decode(errors="replace"), path)


def _check(bundle: Bundle, store: Store, layer: Layer, source: str) -> None:
    if bundle.layer != layer or not all(name.startswith(f"{layer}.") for name in bundle.files):
        raise Refused(f"{source}: it is for the {bundle.layer} layer; pull it with --layer {bundle.layer}")
    last, its_digest = store.last_serial(layer)
    # The main file names its parts by their digests.
    is_other = its_digest != digest(bundle.files.get(f"{layer}.toml", "").encode())
    if bundle.serial < last or (bundle.serial == last and is_other):
        raise Refused(
            f"{source}: its serial {bundle.serial} is not above {last}, the last one here;"
            " to roll back, sign the old policy under a new serial"
        )


def _is_in_force(bundle: Bundle, store: Store) -> bool:
    states = store.states(bundle.layer)
    sources = [source for source in admin.admin_sources(store.place()) if source.layer == bundle.layer]
    intact = not any(source.problems for source in sources)
    return intact and [state.get("serial") for state in states] == [bundle.serial]
