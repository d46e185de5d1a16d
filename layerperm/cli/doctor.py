"""`layerperm doctor`: what is loaded, what is wired in, and whether it works."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.text import Text

from layerperm import __version__
from layerperm.cli import display
from layerperm.cli.lock import summary
from layerperm.cli.options import AsJson, Setup, with_setup
from layerperm.files import read_cache
from layerperm.hosts import health
from layerperm.hosts.protocols import HOSTS
from layerperm.hosts.wiring import SCOPES, Wiring
from layerperm.model import LAYERS, RANK, Refused
from layerperm.policy import admin, snapshot
from layerperm.policy.layers import Policy
from layerperm.policy.locking.store import Store

_UNMANAGED = "No managed hook enforces the admin policy. Run `sudo layerperm install claude --scope managed`."
_ADVISORY = (
    "The admin policy is advisory: this account can write it, and so can a program that an agent runs."
    " Run agents as another user, or mount the folder read-only."
)


@with_setup()
def doctor(setup: Setup, as_json: AsJson = False) -> None:
    """List each layer's files and problems, and test each installed hook. Exits 1 if something is broken."""
    setup = setup.for_person()
    policy = setup.engine().policy
    hooks = [hook for host in HOSTS for scope in SCOPES for hook in _hooks(Wiring(host, scope, policy.place))]
    if any(hook["scope"] == "managed" for hook in hooks):
        policy = setup.engine(require_admin=True).policy
    has_admin = any(source.layer in admin.ADMIN_LAYERS for source in policy.sources)
    advisory = has_admin and health.can_write_policy(policy.place)
    enforced = any(hook["scope"] == "managed" and not hook["faults"] for hook in hooks)
    report = {
        "version": __version__,
        "healthy": not any(each.broken for each in policy.problems) and not any(h["faults"] for h in hooks),
        "project": policy.place.project,
        "policy": policy.digest,
        "files": [
            {"layer": each.layer, "file": each.path, "rules": each.count}
            | {"silenced": policy.silenced(each) or None}
            for each in policy.sources
            if each.path
        ],
        "problems": list(map(str, policy.problems)),
        "locked": Store(policy.place.system_root).inventory(),
        "enforcement": ("enforced" if enforced and not advisory else "advisory") if has_admin else None,
        "hooks": hooks,
        "notes": [
            *[_ADVISORY] * advisory,
            *[_UNMANAGED] * (has_admin and not enforced),
            *_notes(policy, hooks),
        ],
    }
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _show(report, policy)
    sys.exit(0 if report["healthy"] else 1)


def _hooks(wiring: Wiring) -> Iterator[dict[str, Any]]:
    about = {"host": wiring.host, "scope": wiring.scope, "file": wiring.path}
    if wiring.scope == "project" and wiring.place.project == wiring.place.home:
        return
    try:
        installed = wiring.installed()
    except Refused as error:
        if os.path.isfile(wiring.path) and b"layerperm" in Path(wiring.path).read_bytes():
            yield about | {"works": False, "faults": [str(error)], "caveats": []}
        return
    for hook in installed:
        command = str(hook["command"])
        fault = _foreign(wiring, command) or health.probe(wiring, command, with_policy=True)
        faults = [*filter(None, [fault]), *health.switched_off(wiring)]
        if wiring.scope == "managed" and (loose := health.writable_code(wiring.place)):
            faults.append(f"users can change its code: {loose}")
        yield about | {"works": not fault, "faults": faults, "caveats": list(health.caveats(wiring))}


def _foreign(wiring: Wiring, command: str) -> str:
    """A project's settings came with a repository, so only a command that we would have written is run."""
    if wiring.scope != "project" or wiring.wrote(command):
        return ""
    return f"this installation did not write it; run `layerperm install {wiring.host} --scope project`"


def _notes(policy: Policy, hooks: list[dict[str, Any]]) -> Iterator[str]:
    if not hooks:
        yield "No hook is installed, so no client asks layerperm. Run `layerperm install claude`."
    folder = admin.snapshot_folder(policy.place.system_root)
    for source in policy.sources:
        if source.layer in admin.ADMIN_LAYERS and "inputs" in source.compiled:
            kept = read_cache(snapshot.path_of(folder, source.path, admin=True))
            if not kept or kept["inputs"] != source.compiled["inputs"]:
                yield f"{source.path} is compiled on every call, which is slow. Run `sudo layerperm lock`."


def _show(report: dict[str, Any], policy: Policy) -> None:
    out, place = display.console(), policy.place
    out.print(display.plain(f"layerperm {__version__} in {place.project}"), soft_wrap=True)
    for layer in LAYERS[: RANK["session"] + 1]:
        lines = [
            f"{display.short_name(each['file'], place)}: {each['rules']} rule{'s' * (each['rules'] != 1)}"
            + (f"; its grants are off: {each['silenced']}" if each["silenced"] else "")
            for each in report["files"]
            if each["layer"] == layer
        ]
        for number, line in enumerate(lines or ["-"]):
            label = "" if number else f"{RANK[layer] + 1} {layer}"
            out.print(Text(f"  {label:13}", "bold"), display.plain(line), soft_wrap=True)
    display.show_problems(policy.problems, place, out)
    for entry in report["locked"]:
        out.print(display.plain(summary(entry)), soft_wrap=True)
    for hook in report["hooks"]:
        state = Text("broken", "bold red") if hook["faults"] else Text("works", "green")
        where = display.plain(f"({display.short_name(hook['file'], place)})")
        out.print(f"{hook['host']} hook at {hook['scope']} scope:", state, where, soft_wrap=True)
        for line in (*hook["faults"], *hook["caveats"]):
            out.print(display.plain(f"  {line}", "red" if line in hook["faults"] else "dim"), soft_wrap=True)
    for note in report["notes"]:
        out.print(display.plain(note, "yellow"), soft_wrap=True)
