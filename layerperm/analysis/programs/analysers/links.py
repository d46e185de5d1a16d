"""`ln`: a link is a new way to its target, for this call and for later ones."""

from __future__ import annotations

import os

from layerperm.analysis.programs import paths
from layerperm.analysis.values import Unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def ln(use: Invocation) -> None:
    sources, use.operands = use.operands, []
    destinations = use.values("-t") or ([sources.pop()] if len(sources) > 1 else ["."])
    destination = destinations[-1]
    symbolic = use.has("-s")
    for source in sources:
        if type(source) is Unknown or type(destination) is Unknown or use.state.remote:
            paths.record(use, "copy", source, ())
            paths.record(use, "write", destination, ())
            continue
        inside = any(os.path.isdir(target.real) for target in use.locate(destination))
        link = destination
        if inside and not use.has("-T", "-n"):
            link = os.path.join(destination, os.path.basename(source.rstrip("/")))
        elif inside:
            paths.record(use, "write", os.path.join(destination, os.path.basename(source.rstrip("/"))), ())
        folder = os.path.dirname(link.rstrip("/")) or "."
        target = os.path.join(folder, source) if symbolic and not use.has("-r") else source
        paths.record(use, "copy", target, ())
        paths.record(use, "write", link, ())
        if not symbolic:
            paths.record(use, "write", target, ())  # no later check could tell the two names apart
        for parent, leads in zip(use.locate(folder), use.locate(target) * 8, strict=False):
            use.shell.call.disk.links[f"{parent.real}/{os.path.basename(link.rstrip('/'))}"] = leads.real
