"""Shows the part of a command line that an action came from."""

from __future__ import annotations

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from layerperm.reasons import printable


class Excerpt:
    """The line that a span starts on, cut to the terminal's width, with the span underlined and labelled."""

    def __init__(self, text: str, span: tuple[int, int], label: str, style: str) -> None:
        start, end = span if span[1] > span[0] else (0, len(text))
        line_start = text.rfind("\n", 0, start) + 1
        line_end = text.find("\n", start) if "\n" in text[start:] else len(text)
        end = min(end, line_end)
        self.before = _shown(text[max(line_start, start - 400) : start])
        self.marked = _shown(text[start:end][:400])
        self.after = _shown(text[end:line_end][:400]) + " …" * bool(text[line_end:].strip())
        number = text.count("\n", 0, start) + 1
        self.prefix = f"line {number}: " if number > 1 else ""
        self.label = label
        self.style = style

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = options.max_width
        before = self.before
        room = max(width - len(self.prefix) - cell_len(self.marked), width // 4)
        if cell_len(before) > room:
            while cell_len(before) >= room:
                before = before[1:]
            before = "…" + before
        line = Text.assemble((self.prefix, "dim"), before, (self.marked, "bold"), self.after)
        line.truncate(width, overflow="ellipsis")
        yield line
        indent = len(self.prefix) + cell_len(before)
        carets = " " * indent + "^" * max(min(cell_len(self.marked), width - indent), 1)
        fits = len(carets) + 1 + cell_len(self.label) <= width
        yield Text(carets + (" " if fits else "\n") + self.label, self.style)


def _shown(text: str) -> str:
    return printable(text.replace("\t", " "))
