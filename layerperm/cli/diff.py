"""`layerperm diff`: what a change of policy loosens and tightens."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

from layerperm.cli import display
from layerperm.cli.failure import fail
from layerperm.cli.options import AsJson, FileLayer, Setup, source_of_file, usual_layer, with_setup
from layerperm.model import Refused
from layerperm.policy.discovery import LOCAL_SETTINGS
from layerperm.policy.place import Place
from layerperm.review import revisions
from layerperm.review.diff import Difference, compare

UNDECIDED = 3
_PROJECT_FILES = (
    "layerperm.toml",
    ".claude",
    ".claude/layerperm.toml",
    ".claude/settings.json",
    LOCAL_SETTINGS,
)


@with_setup("project", "home", "system_root")
def diff(
    setup: Setup,
    old: Annotated[str, typer.Argument(help="A file, a git revision, or REVISION:FILE.")],
    new: Annotated[str | None, typer.Argument(help="The same; by default the working tree.")] = None,
    layer: FileLayer = None,
    as_json: AsJson = False,
) -> None:
    """Show calls that a change decides differently. Exits 1 if any widened, and 3 if it cannot tell."""
    place, difference = setup.place(), Difference()
    for usual in _compared(old, new, place):
        with tempfile.TemporaryDirectory() as scratch:
            for kind, entries in vars(_of_file(old, new, usual, layer, place, scratch)).items():
                getattr(difference, kind).extend(entries)
    if as_json:
        print(json.dumps(vars(difference), indent=2))
    else:
        _show(difference, place)
    sys.exit(1 if difference.widened else UNDECIDED if difference.undecided else 0)


def _of_file(
    old: str, new: str | None, usual: str, layer: str | None, place: Place, scratch: str
) -> Difference:
    files = [_file(name, usual, place, f"{scratch}/{side}") for side, name in (("old", old), ("new", new))]
    sources = [source_of_file(file, layer or usual_layer(files[1]), place) for file in files]
    for problem in (problem for source in sources for problem in source.problems if problem.broken):
        fail(str(problem).replace(f"{scratch}/old", f"{old}:").replace(f"{scratch}/new", f"{new}:"))
    found = compare(sources[0], sources[1], place)
    for cause in (*(each["cause"] for each in found.widened + found.narrowed), *found.undecided):
        cause["file"] = cause["file"].removeprefix(f"{scratch}/old").removeprefix(f"{scratch}/new")
    return found


def _compared(old: str, new: str | None, place: Place) -> list[str]:
    """The files that a bare revision stands for: one that is named beside it, or all of the project's."""
    named = [name for name in (new, old) if name and (os.path.isfile(name) or ":" in name)]
    if not named:
        return [os.path.join(place.project, name) for name in _PROJECT_FILES]
    if new is None and os.path.isfile(old):
        return [os.path.join(place.project, _PROJECT_FILES[0])]
    if os.path.isfile(named[0]):
        return [os.path.abspath(named[0])]
    path = named[0].partition(":")[2]
    return [os.path.abspath(os.path.join("" if path.startswith(("./", "../")) else place.project, path))]


def _file(name: str | None, usual: str, place: Place, scratch: str) -> str:
    if os.path.isfile(name or usual):
        return name or usual
    if name is None:
        Path(scratch + usual).parent.mkdir(parents=True, exist_ok=True)
        Path(scratch + usual).write_bytes(revisions.empty_policy(usual))
        return scratch + usual
    revision, _, path = name.partition(":")
    try:
        return revisions.check_out(revision, path or usual, place.start, scratch, required=bool(path))
    except Refused as error:
        fail(str(error))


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
            effects = Text.assemble("  ", display.transition(entry["before"], entry["after"]))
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
