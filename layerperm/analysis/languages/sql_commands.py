"""What client commands do: SQLite's dot commands and the backslash ones of psql and mysql."""

from __future__ import annotations

import re

from layerperm.analysis.languages import Effect
from layerperm.analysis.languages.sql_names import QUIET_DOT_COMMANDS

_QUIET_BACKSLASH = (
    r'\\(?:(?:d[A-Za-z]{0,4}|l|list|z|sf|sv)\+?(?: +(?!(?i:shutdown|restart))[\w.*?"]+)?'
    r"|(?:x|t|timing)(?: +(?:on|off|auto))?|pset +\w+(?: +\w+)?|a|q|g|gx|s|conninfo) *;?"
)
_RUNS = (".shell", ".system")
_WRITES = (".output", ".once", ".backup", ".save", ".clone", ".log", ".trace", "\\o", "\\g", "\\w", "\\T")
_READS = (".read", ".import", ".restore", ".open", "\\i", "\\ir", "\\include", "\\.")


def command_effects(line: str) -> list[Effect]:
    """The effects of one command, given with the rest of its line."""
    line = line.rstrip()
    name, *arguments = line.split()
    if name.upper() in QUIET_DOT_COMMANDS or line in (".output", ".output stdout"):
        return []
    if line[0] == "\\" and re.fullmatch(_QUIET_BACKSLASH, line):
        return []
    # Each client unquotes arguments in its own way, so what is named here is never the whole story.
    found = [("opaque", f"uses the client command {name[:20]!r}")]
    rest = line[2:].strip() if name.startswith("\\!") else line[len(name) :].strip()
    operands = [argument.strip("'\"") for argument in arguments if not argument.startswith("-")]
    if rest and (name in _RUNS or name.startswith("\\!")):
        found.append(("shell", rest))
    elif operands and name in _WRITES + _READS:
        if operands[0].startswith("|"):
            found.append(("shell", rest.strip("'\"").partition("|")[2].strip()))
        elif name in _WRITES:
            found.append(("write", operands[-1]))
        else:
            found.append(("read", operands[0 if name == ".import" else -1]))
    if name == ".restore":
        found.append(("finding", "dropped-data"))
    return found


def mysql_delimiter(line: str) -> str:
    """What ends statements after this command in mysql, where psql's `\\d` sets the delimiter; or ""."""
    words = line[2:].split() if line.startswith("\\d") else []
    return words[0] if words else ""
