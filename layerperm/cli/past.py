"""The history that `replay` and `suggest` read, with its progress bar."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from layerperm.cli import display
from layerperm.cli.failure import fail, warn
from layerperm.engine import Engine
from layerperm.guard.recorder import default_log
from layerperm.model import Refused
from layerperm.review.history import History, Past

Files = Annotated[
    list[Path] | None,
    typer.Argument(help="Audit logs, transcripts, or folders of them; by default this project's audit log."),
]


def calls_in(files: list[Path] | None, *engines: Engine) -> Iterator[Past]:
    for problem in (problem for engine in engines for problem in engine.problems if problem.broken):
        fail(str(problem))
    place, errors = engines[0].policy.place, display.console(stderr=True)
    count = 0
    try:
        history = (
            History(map(os.fspath, files)) if files else History([default_log(place.state)], place.checkout)
        )
        with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
            task = progress.add_task("Deciding", total=history.size)
            for count, past in enumerate(history.calls(lambda size: progress.advance(task, size)), 1):  # noqa: B007
                yield past
    except Refused as error:
        fail(str(error))
    if history.unreadable:
        warn(f"{history.first_unreadable}: this line cannot be read; {history.unreadable:,} were left out")
    if not count:
        fail("no tool call was found; name an audit log, or a transcript of Claude Code or Codex")
