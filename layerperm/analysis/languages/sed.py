"""What a sed script does, as GNU sed and as BSD sed would read it."""

from __future__ import annotations

from layerperm.analysis.languages import Effect, Unreadable

_EFFECT_LETTERS = frozenset("rRwWe")
_PLAIN_COMMANDS = frozenset("=dDFgGhHnNpPxz}")
_BLANKS = " \t"
_DIGITS = "0123456789"


def effects(code: str) -> list[Effect]:
    """The effects of a script; several `-e` scripts are joined by newlines."""
    if _EFFECT_LETTERS.isdisjoint(code):
        return []
    gnu = _Reading(code, "gnu")
    if not gnu.run():
        gnu.found.append(("opaque", "is a sed script that cannot be read"))
    found = gnu.found
    if gnu.dialects_differ:
        for dialect in ("freebsd", "macos"):
            # An error is no cause for doubt here: sed stops at it, having only opened the files so far.
            bsd = _Reading(code, dialect)
            bsd.run()
            found += bsd.found
    return list(dict.fromkeys(found))


class _Reading:
    """One pass over a script in one dialect."""

    __slots__ = ("code", "dialect", "at", "found", "dialects_differ")

    def __init__(self, code: str, dialect: str) -> None:
        self.code = code + "\n"  # every scan stops at a newline, so none runs off the end
        self.dialect = dialect
        self.at = 0
        self.found: list[Effect] = []
        self.dialects_differ = False

    def run(self) -> bool:
        """Reads the script, and says whether all of it made sense."""
        try:
            while self._skip(" \t\n;"):
                self._address()
                if self._skip(_BLANKS) == ",":
                    self.at += 1
                    self._address()
                self._skip(" \t!")
                self._command()
        except (Unreadable, IndexError):
            return False
        return True

    def _skip(self, characters: str) -> str:
        """Moves past these characters and returns the next one, or "" at the end."""
        code, at, end = self.code, self.at, len(self.code)
        while at < end and code[at] in characters:
            at += 1
        self.at = at
        return code[at : at + 1]

    def _take(self) -> str:
        self.at += 1
        return self.code[self.at - 1]

    def _rest_of_line(self) -> str:
        self._skip(_BLANKS)
        start, self.at = self.at, self.code.index("\n", self.at)
        return self.code[start : self.at]

    def _address(self) -> None:
        first = self._skip(_BLANKS)
        if first in ("/", "\\"):
            self.at += first == "\\"
            self._delimited(self._delimiter(), brackets=True)
            self._skip(" \tIM")
        else:
            self._skip("0123456789$+~ \t")

    def _command(self) -> None:
        letter = self._take()
        if letter == "s":
            self._substitute()
        elif letter in _PLAIN_COMMANDS:
            self._end_of_command()
        elif letter in "lLqQ":
            self._skip(_BLANKS + _DIGITS)
            self._end_of_command()
        elif letter in ":btTv":
            self._label()
        elif letter in "aic":
            self._text()
        elif letter in "rRwW":
            self._file("read" if letter in "rR" else "write")
        elif letter == "y":
            self.dialects_differ = True
            delimiter = self._delimiter()
            self._delimited(delimiter, brackets=self.dialect == "macos")
            self._delimited(delimiter, brackets=self.dialect == "macos")
            self._end_of_command()
        elif letter == "e":
            self._execute()
        elif letter == "#":
            self._rest_of_line()
        elif letter != "{":
            raise Unreadable

    def _end_of_command(self) -> None:
        if self._skip(_BLANKS) not in "\n;}#":
            raise Unreadable

    def _substitute(self) -> None:
        delimiter = self._delimiter()
        self._delimited(delimiter, brackets=True)
        self._delimited(delimiter, brackets=False)
        while (flag := self._skip("gpiImM \t0123456789")) == "e":
            self.found.append(("opaque", "runs its input as a command"))
            self.at += 1
        if flag == "w":
            self.at += 1
            self._file("write")
        else:
            self._end_of_command()

    def _file(self, role: str) -> None:
        path = self._rest_of_line()
        if not path:
            raise Unreadable
        self.found.append((role, path))

    def _execute(self) -> None:
        command = self._text()
        if command:
            self.found.append(("shell", command))
        if not command or "\\" in command:  # sed decodes escapes such as \x3b first
            self.found.append(("opaque", "runs a command that it builds"))

    def _label(self) -> None:
        self.dialects_differ = True
        if self.dialect != "gnu":
            self._rest_of_line()
            return
        self._skip(_BLANKS)
        code, start = self.code, self.at
        while code[self.at] not in " \t\n;}":
            # Versions of GNU sed disagree on whether these end a label.
            if code[self.at] in "\r\f\v" or (code[self.at] == "#" and self.at > start):
                raise Unreadable
            if code[self.at] == "#":
                return
            self.at += 1

    def _text(self) -> str:
        """The argument of a, i, c or e, which goes on past each escaped newline."""
        first = self._skip(_BLANKS)
        code, start, last = self.code, self.at, len(self.code) - 1
        if first == "\\":
            self.at += 1
            if code[self.at].isspace() and code[self.at] != "\n":
                self.dialects_differ = True
                if self.dialect != "gnu":
                    self._skip(" \t\r\f\v")
            self.at += 1
        at = self.at
        while at < last and code[at] != "\n":
            at += 2 if code[at] == "\\" else 1
        self.at = at
        return code[start:at]

    def _delimiter(self) -> str:
        delimiter = self._take()
        if delimiter in "\n\\[]" or not delimiter.isascii():
            raise Unreadable
        return delimiter

    def _delimited(self, delimiter: str, *, brackets: bool) -> None:
        code, at = self.code, self.at
        while (character := code[at]) != delimiter:
            if character == "\\":
                at += 2
            elif character == "[" and brackets:
                at = _past_bracket(code, at + 1)
            elif character == "\n":
                raise Unreadable
            else:
                at += 1
        self.at = at + 1


def _past_bracket(code: str, at: int) -> int:
    """The end of a bracket expression, inside which neither a delimiter nor a backslash is special."""
    at += code[at] == "^"
    at += code[at] == "]"
    while (character := code[at]) != "]":
        if character == "\n":
            raise Unreadable
        if character == "[" and code[at + 1] in ":.=":
            end = code.find(code[at + 1] + "]", at + 2)
            name = code[at + 2 : end]
            if end < 0 or not (name.isalpha() or (len(name) == 1 and name not in ":.=\n")):
                raise Unreadable
            at = end + 1
        at += 1
    return at + 1
