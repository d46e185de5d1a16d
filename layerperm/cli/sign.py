"""`layerperm sign`: make a bundle for `layerperm pull`."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Annotated

import typer

from layerperm import limits
from layerperm.cli.failure import fail
from layerperm.cli.lock import LayerOption
from layerperm.files import write_atomically
from layerperm.policy.locking.bundle import Bundle, as_signers, signed, verified
from layerperm.reasons import printable
from layerperm.review.vetting import vetted


def sign(
    file: Annotated[Path, typer.Argument(help="The policy.", show_default=False)],
    layer: LayerOption,
    key: Annotated[Path, typer.Option(help="An SSH private key, or the public half of one in ssh-agent.")],
    serial: Annotated[int | None, typer.Option(min=1, help="By default the time, in seconds.")] = None,
    signers: Annotated[
        Path | None, typer.Option(help="Public keys that replace those pinned on each machine.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default LAYER.bundle.")] = None,
) -> None:
    """Check a policy, and sign it with all that it extends into one file."""
    bundle = Bundle(
        layer=layer.value,
        serial=serial or int(time.time()),
        files=dict(vetted(os.path.abspath(file), layer.layer)),
        signers=as_signers(signers.read_text(errors="replace"), str(signers)) if signers else None,
    )
    data = signed(bundle, str(key))
    path = os.path.abspath(output or f"{layer}.bundle")
    if len(data) > limits.BUNDLE_BYTES:
        fail(f"{file}: its bundle would be over {limits.BUNDLE_BYTES:,} bytes; make it smaller", 1)
    if os.path.exists(path) and not Path(path).read_bytes().startswith(b'{"version"'):
        fail(f"{path} exists, and is no bundle; name another output")
    if bundle.signers:
        # Machines fetch this bundle again after they have rotated, so it must verify under the new keys.
        verified(data, bundle.signers, f"{signers} must list the signing key too")
    write_atomically(path, data, 0o644)
    print(f"Wrote {printable(path)}: the {layer} layer, serial {bundle.serial}.")
