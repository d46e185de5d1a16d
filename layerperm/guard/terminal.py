"""Asks the person at the terminal."""

from __future__ import annotations

import getpass
import json
import os
import select
import termios
import threading
from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.panel import Panel
from rich.table import Column, Table
from rich.text import Text

from layerperm.guard.arguments import for_approval, is_content
from layerperm.guard.request import Answer, Request
from layerperm.reasons import printable

_KEYS: dict[str, Any] = {"c": "call", "p": "pattern", "a": "always"}
_SPANS = {"call": "in this session", "pattern": "in this session", "always": "always, in this project"}
_LONGEST_VALUE = 2_000
_one_at_a_time = threading.Lock()


def panel(call: Mapping[str, Any]) -> Panel:
    """A call as a person should see it before they answer. Only a file's contents are cut short."""
    table = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for name, value in call["args"].items():
        text = value if isinstance(value, str) else json.dumps(value, default=repr, ensure_ascii=False)
        if len(text) > _LONGEST_VALUE and is_content(str(name)):
            text = f"{text[:_LONGEST_VALUE]}… and {len(text) - _LONGEST_VALUE:,} more characters"
        # The bar keeps a line of the call from passing for a row of the prompt.
        lines = [printable(line) for line in text.split("\n")]
        shown = "\n".join(f"┆ {line}" for line in lines) if len(lines) > 1 else lines[0]
        table.add_row(Text(printable(str(name), 24)), Text(shown, "cyan"))
    for label, key in (("Folder", "cwd"), ("Layer", "layer"), ("Why", "reason"), ("Reach", "reach")):
        if call[key]:
            table.add_row(label, Text(printable(call[key])))
    if len(call["does"]) > 1:
        table.add_row("Does", Text("\n".join(map(printable, call["does"]))))
    danger = call["risk"] == "destructive"
    title = Text(f"{'DANGER' if danger else 'Approval needed'}: {printable(call['tool'], 60)}", "bold")
    return Panel(table, title=title, title_align="left", border_style="red" if danger else "yellow")


class TerminalApprover:
    """Prompts on the controlling terminal, whatever standard input and output are. The default is no."""

    def __init__(self, device: str = "/dev/tty") -> None:
        self._device = device

    def __call__(self, request: Request) -> Answer:
        with (
            _one_at_a_time,
            open(os.open(self._device, os.O_RDWR | os.O_NOCTTY), "w", errors="replace") as tty,
        ):
            if not request.seconds_left:
                raise TimeoutError
            out = Console(file=tty, markup=False, highlight=False, emoji=False, width=_width(tty.fileno()))
            termios.tcflush(tty, termios.TCIFLUSH)  # what was typed earlier answers nothing
            for decision in request.decisions:
                out.print(panel(for_approval(decision, decision.call.args)))
            yes = "yes" if request.dangerous else "y"
            keys = {key: how for key, how in _KEYS.items() if how in request.choices}
            if request.dangerous:
                keys = {"yes, this session": "call"} if "c" in keys else {}
            out.print(f"  {yes}  allow {'all of these ' * (len(request.decisions) > 1)}once")
            for key, how in keys.items():
                out.print(printable(f"  {key}  allow {_SPANS[how]}: {request.choices[how]}"))
            out.print("  n  refuse; or type your reason, and the model is told\nAllow? [n] ", end="")
            said = _line(tty.fileno(), request)
        if said.lower() in (yes, "yes", *keys):
            return Answer(True, remember=keys.get(said.lower(), "once"), by=getpass.getuser())
        return Answer(False, "" if said.lower() in ("n", "no", "y", *_KEYS) else said, by=getpass.getuser())


def _width(descriptor: int) -> int:
    return os.get_terminal_size(descriptor).columns or 80


def _line(descriptor: int, request: Request) -> str:
    if not select.select([descriptor], [], [], request.seconds_left)[0]:
        os.write(descriptor, b"\nNo answer in time: refused.\n")
        raise TimeoutError
    typed = os.read(descriptor, 4096)
    if not typed.endswith((b"\n", b"\r")):
        raise EOFError("the terminal was closed")
    return typed.decode(errors="replace").strip()
