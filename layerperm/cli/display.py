"""The console, and the few styles that all commands share. Users' text is never read as markup."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable

from rich.console import Console, RenderableType
from rich.text import Text

from layerperm.model import Problem, Rule, is_within
from layerperm.policy import presets
from layerperm.policy.place import Place
from layerperm.reasons import printable, short_path
from layerperm.redaction import redact

EFFECT_STYLES = {"allow": "green", "ask": "yellow", "deny": "red"}
_WIDTH_OF_A_PIPE = 200


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:  # lines that are piped should stay whole, for grep
        made.width = max(made.width, _WIDTH_OF_A_PIPE)
    return made


def draw(out: Console, drawing: RenderableType) -> None:
    """Print it without the spaces that pad its lines."""
    for segments in out.render_lines(drawing, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        out.print(line, soft_wrap=True)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def effect(name: str) -> Text:
    return Text(name, EFFECT_STYLES[name])


def transition(before: str, after: str) -> Text:
    return Text.assemble(effect(before), " → ", effect(after))


def short_name(file: str, place: Place) -> str:
    """A file's path from the project or from home, or a preset's name."""
    if is_within(file, presets.folder()):
        return f"preset {os.path.basename(file)}"
    name = short_path(file, place.project)
    if name == file and (from_home := short_path(file, place.home)) != file:
        return f"~/{from_home}"
    return name


def location(item: Rule | Problem, place: Place) -> str:
    name = short_name(item.file, place)
    return f"{name}:{item.line}" if item.line else name


def show_problems(problems: Iterable[Problem], place: Place, out: Console) -> None:
    for problem in problems:
        label = Text("broken ", "bold red") if problem.broken else Text("skipped", "yellow")
        out.print(label, plain(f"{location(problem, place)}: {problem.message}"), soft_wrap=True)


def show_change(path: str, before: bytes, after: bytes) -> None:
    """A unified diff, without the secrets that settings may hold."""
    out = console()
    old, new = (data.decode("utf-8-sig", "replace").splitlines() for data in (before, after))
    for line in difflib.unified_diff(old, new, path, path, n=2, lineterm=""):
        style = {"+": "green", "-": "red", "@": "dim"}.get(line[0], "")
        out.print(plain(redact(line).expandtabs(4), style), soft_wrap=True)
