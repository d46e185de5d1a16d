"""`layerperm diff`: what a change of policy loosens and tightens."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from typing import Annotated, Any

import typer
from rich.text import Text

from layerperm.cli import display
from layerperm.cli.failure import fail
from layerperm.cli.options import AsJson, FileLayer, Setup, source_of_file, with_setup
from layerperm.model import Refused
from layerperm.policy.place import Place
from layerperm.review import revisions
from layerperm.review.diff import Difference, compare

UNDECIDED = 3


@with_setup("project", "home", "system_root")
def diff(
    setup: Setup,
    old: Annotated[str, typer.Argument(help="A file, a git revision, or REVISION:FILE.")],
    new: Annotated[
        str | None, typer.Argument(help="The same; by default the project's layerperm.toml.")
    ] = None,
    layer: FileLayer = None,
    as_json: AsJson = False,
) -> None:
    """Show calls that a change decides differently. Exits 1 if any widened, and 3 if it cannot tell."""
    place = setup.place()
    usual = new if new and os.path.isfile(new) else os.path.join(place.project, "layerperm.toml")
    with tempfile.TemporaryDirectory() as scratch:
        sources = []
        for side, name in (("old", old), ("new", new or usual)):
            try:
                file = _file(name, usual, f"{scratch}/{side}")
            except Refused as error:
                fail(str(error))
            sources.append(source_of_file(file, layer, place))
            for problem in sources[-1].problems:
                if problem.broken:
                    fail(str(problem).replace(f"{scratch}/{side}", f"{name}:"))
        difference = compare(sources[0], sources[1], place)
    for entry in (
        *difference.widened,
        *difference.narrowed,
        *({"cause": each} for each in difference.undecided),
    ):
        cause = entry["cause"]
        cause["file"] = cause["file"].removeprefix(f"{scratch}/old").removeprefix(f"{scratch}/new")
    if as_json:
        print(json.dumps(vars(difference), indent=2))
    else:
        _show(difference, place)
    sys.exit(1 if difference.widened else UNDECIDED if difference.undecided else 0)


def _file(name: str, usual: str, scratch: str) -> str:
    if os.path.lexists(name):
        return name
    revision, _, path = name.partition(":")
    return revisions.check_out(revision, path or usual, scratch)


def _show(difference: Difference, place: Place) -> None:
    out = display.console()

    def cause(rule: dict[str, Any]) -> Text:
        where = display.short_name(rule["file"], place) + f":{rule['line']}" * bool(rule["line"])
        return display.plain(f"{rule['effect']} {rule['text'][:120]} ({where})", "dim")

    for heading, style, entries in (
        ("Looser", "red", difference.widened),
        ("Stricter", "green", difference.narrowed),
    ):
        if entries:
            out.print(Text(heading, f"bold {style}"))
        for entry in entries:
            call = display.plain(" ".join([entry["tool"], *map(str, entry["args"].values())]))
            effects = Text.assemble(
                "  ", display.effect(entry["before"]), " → ", display.effect(entry["after"])
            )
            effects.pad_right(14 - effects.cell_len)
            out.print(effects, call, cause(entry["cause"]), sep="  ", soft_wrap=True)
    if difference.undecided:
        out.print(
            Text("Undecided: no call was found that these loosen, nor a proof that there is none", "yellow")
        )
    for rule in difference.undecided:
        out.print(" ", cause(rule), soft_wrap=True)
    if not (difference.widened or difference.undecided):
        print("Nothing widened.")
