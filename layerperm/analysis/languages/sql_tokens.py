"""Splits what a database client is given into statements and client commands, in each dialect."""

from __future__ import annotations

import re

from layerperm.analysis.languages import Unreadable

_NO_LETTER = r"\0-#%-/:-@\[-^`{-\x7f"  # all of ASCII but letters, digits, "_" and "$"
_TOKEN = re.compile(
    rf"[ \t\f]*+(\d+\.?\d*(?:[eE][-+]?\d+)?|\$[^${_NO_LETTER}]*+\$|[^{_NO_LETTER}]+|--|/\*|.)", re.A | re.S
)
_DIALECT_SIGNS = ("\\", "$", "#", "[", "`", "/*", "--", "\n.")
# The last two are servers set to treat a backslash in a string the other way.
_DIALECTS = ("sqlite", "postgres", "mysql", "postgres-escapes", "mysql-plain")


class Reading:
    """The input as one dialect splits it.

    In a statement a word is in capitals, and quoted text is `'` followed by what stood between the quotes.
    """

    __slots__ = ("code", "dialect", "statements", "commands", "complete", "doubt")

    def __init__(self, code: str, dialect: str) -> None:
        self.code = code
        self.dialect = dialect
        self.statements: list[list[str]] = [[]]
        self.commands: list[str] = []  # dot and backslash commands, each with the rest of its line
        self.complete = True  # false if a quote or comment stays open, which the database refuses
        self.doubt = ""
        try:
            self._split()
        except ValueError:
            self.complete = False
        except Unreadable as error:
            self.doubt = str(error)

    def _split(self) -> None:
        code, match = self.code, _TOKEN.match
        at = 0
        starts_line = True
        while matched := match(code, at):
            token, start, at = matched[1], matched.start(1), matched.end()
            statement = self.statements[-1]
            if token == "\n":
                starts_line = True
                continue
            if token in ("--", "/*", "#") and (end := self._past_comment(token, at)):
                at = end
                continue
            if token == ";" or (starts_line and self._is_terminator(token, at)):
                self.statements.append([])
            elif token == "\\":
                at = self._backslash_command(start)
            elif token == "." and starts_line and not code[at].isdigit():
                end = code.index("\n", at)
                self.commands.append(code[start:end])
                if self.dialect == "sqlite" and not statement:
                    at = end
                else:
                    statement.append(token)
            elif token[0] in "'\"`[$" and (quoted := self._quoted(token, start)):
                text, at = quoted
                statement.append("'" + text)
            elif token == "--":  # two minus signs in MySQL; the second may start a comment
                statement.append("-")
                at -= 1
            else:
                self._check(token, start, at, starts_line)
                statement.append(token.upper() if token.isascii() else token)
            starts_line = False

    def _is_terminator(self, token: str, at: int) -> bool:
        """Whether this is a line of just `go` or `/`, which some clients take for a semicolon."""
        if token.lower() not in ("go", "/"):
            return False
        following = _TOKEN.match(self.code, at)
        return following is not None and following[1] in ("\n", "--", "/*")

    def _check(self, token: str, start: int, end: int, starts_line: bool) -> None:
        code = self.code
        following = code[end]
        if token[0] in "0123456789" and (following.isalpha() or following in "_$"):
            if not re.compile(r"0[xX][0-9a-fA-F]++(?![\w$])").match(code, start):
                raise Unreadable("has a number that runs into a word")
        elif following == "(" and (token[0] in "$@:#" or code[start - 1] in "$@:#"):
            # To SQLite `:name(...)` is one variable, whatever quotes stand in the parentheses.
            if not re.compile(r"\([\d, ]*+\)").match(code, end):
                raise Unreadable("has a variable that hides text")
        elif token + following == "!!" or (token == ":" and starts_line and following != ":"):
            raise Unreadable("has a client command that is not known")

    def _past_comment(self, opening: str, at: int) -> int:
        """The end of the comment, or 0 if this opens none in the dialect."""
        code, mysql = self.code, self.dialect.startswith("mysql")
        if opening == "#":
            return code.index("\n", at) if mysql else 0
        if opening == "--":
            return 0 if mysql and code[at] > " " and self.statements[-1] else code.index("\n", at)
        if code.startswith(("!", "M!", "+"), at):
            raise Unreadable("has a comment that MySQL runs")
        if not self.dialect.startswith("postgres"):
            return code.index("*/", at) + 2
        depth = 1
        for mark in re.compile(r"/\*|\*/").finditer(code, at):
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                return mark.end()
        raise ValueError

    def _quoted(self, opening: str, start: int) -> tuple[str, int] | None:
        """The quoted text and its end, or None if this opens no quote in the dialect."""
        code, dialect = self.code, self.dialect
        postgres = dialect.startswith("postgres")
        if opening[0] == "$":
            tag, dollar, _ = opening[1:].partition("$")
            if tag[:1].isdigit() and not opening[1:].isdigit():
                raise Unreadable("has a number that runs into a word")
            if not postgres or not dollar:
                return None
            opening = f"${tag}$"
        elif (opening == "[" and dialect != "sqlite") or (opening == "`" and postgres):
            return None
        closing = "]" if opening == "[" else opening
        first = start + len(opening)
        prefixed = postgres and code[start - 1] in "eE" and self.statements[-1][-1:] == ["E"]
        escapes = (opening == "'" and (prefixed or dialect == "postgres-escapes")) or (
            opening in ("'", '"') and dialect == "mysql"
        )
        if escapes:
            body = re.compile(rf"(?s)(?:[^\\{closing}]|\\.|{closing}{closing})*+").match(code, first)
            end = code.index(closing, body.end() if body else first)
            # Postgres carries the escapes on into a string that follows on the next line.
            if prefixed and re.compile(r"\s++(?:'|--)|--").match(code, end + 1):
                raise Unreadable("continues a string that has escapes")
        else:
            end = code.index(closing, first)
            while opening in ("'", '"', "`") and code[end + 1] == closing:
                end = code.index(closing, end + 2)
        return code[first:end], end + len(closing)

    def _backslash_command(self, start: int) -> int:
        code = self.code
        if code.startswith("\\G", start):
            self.statements.append([])
            return start + 2
        end = code.index("\n", start)
        command = code[start:end]
        self.commands.append(command)
        if command.startswith("\\g"):
            self.statements.append([])
        return end


def readings(code: str) -> list[Reading]:
    """The input in each dialect that could split it in a way of its own."""
    code = "\n" + code.removeprefix("\ufeff").replace("\r\n", "\n") + "\n"
    differ = any(sign in code for sign in _DIALECT_SIGNS) or re.search(r"\n[ \t\f]++\.", code)
    found = [Reading(code, dialect) for dialect in (_DIALECTS if differ else _DIALECTS[:1])]
    if "\r" in code or "\0" in code or "\v" in code:
        found[0].doubt = "has a control character"
    return found
