"""Reads the words of a script: quotes, variables and command substitutions.

Rarer forms are in `expansions`, which is imported when one is met.
"""

from __future__ import annotations

from layerperm.analysis.shell.source import Source
from layerperm.analysis.shell.syntax import Bare, Expandable, Parameter
from layerperm.regexes import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable
    from typing import TypeAlias

    from layerperm.analysis.shell.syntax import Node, Part, Substitution, Word

    Matcher: TypeAlias = Callable[[str, int], re.Match[str]]


def matcher(pattern: str) -> Matcher:
    """The `match` of a pattern that accepts empty text, and so never fails."""
    return regex(pattern).match  # type: ignore[return-value]


BARE = matcher(r"""[^ \t\n;&|()<>'"\\$`]*+""")
_QUOTED = matcher(r'[^"\\$`]*+')
NAME = matcher(r"(?a)(?!\d)\w*+|")

METACHARACTERS = " \t\n;&|()<>"
SPECIAL_PARAMETERS = "0123456789@*#?-$!"
_MAY_EXPAND = frozenset("*?[{~")


class Scanner(Source):
    """Methods that return a word leave `pos` after it; those that add to `parts` return that place."""

    __slots__ = ()

    def substitution(self, opener: str, pos: int, quoted: bool) -> Substitution:
        """Read the `$( )`, `<( )` or `>( )` at `pos`."""
        raise NotImplementedError

    def script(self) -> Node:
        raise NotImplementedError

    def inner(self, text: str, pos: int) -> Scanner:
        """A parser for text that bash takes out at `pos` of `raw` and reads on its own."""
        raise NotImplementedError

    def word(self, pos: int, role: str = "argument") -> Word:
        """Read a word, maybe empty. `role` is "argument", "value", "pattern" or "regex"."""
        text = self.text
        start = pos
        parts: list[Part] = []
        bare = ""
        while True:
            char = text[pos]
            if char in " \t\n;&)":
                break
            if char == '"':
                pos = self.double_quoted(pos, parts)
            elif char == "'":
                quoted, pos = self.single_quoted(pos)
                parts.append(quoted)
            elif char == "$":
                pos = self.dollar(pos, parts, False)
            elif char == "\\":
                pos = self.escaped(pos, parts)
            elif char not in "|(<>`":
                piece = BARE(text, pos)[0]
                parts.append(Bare(piece))
                bare += piece
                pos += len(piece)
            elif char == "`":
                from layerperm.analysis.shell.expansions import backquoted

                pos = backquoted(self, pos, parts, "")
            elif char in "<>" and text[pos + 1] == "(":
                parts.append(self.substitution(char + "(", pos, False))
                pos = self.pos
            elif char == "|" and role == "regex":
                parts.append(Bare(char))
                pos += 1
            elif char == "(" and (role == "regex" or _opens_extglob(parts)):
                from layerperm.analysis.shell.expansions import group

                pos = group(self, pos, parts, role)
                bare += "*"
            else:
                break
        self.pos = pos
        if _MAY_EXPAND.isdisjoint(bare) or not self._expands(bare, parts, start, role):
            for part in parts:
                if not isinstance(part, str):
                    break
            else:
                return "".join(parts) if len(parts) != 1 else str(parts[0])  # type: ignore[arg-type]
        return Expandable(parts, self.written(start, pos))

    def _expands(self, bare: str, parts: list[Part], start: int, role: str) -> bool:
        """Whether the unquoted text of the word just read holds a brace expansion, glob or tilde."""
        text = self.text
        if "{" in bare:
            braced = bare[bare.find("{") : bare.rfind("}") + 1]
            if "," in braced or ".." in braced:
                if role == "argument" and text.find("$", start, self.pos) >= 0:
                    from layerperm.analysis.shell.expansions import check_braces

                    check_braces(self, start, bare, parts)
                return True
        if "*" in bare or "?" in bare or text[start] == "~" or 0 <= bare.find("[") < bare.rfind("]"):
            return True
        if "=~" in bare or ":~" in bare:
            name_end = NAME(text, start).end()
            return role == "value" or (name_end > start and text.startswith(("=", "+="), name_end))
        return False

    def escaped(self, pos: int, parts: list[Part]) -> int:
        if pos + 1 < self.end:
            parts.append(self.text[pos + 1])
            return pos + 2
        # Bash keeps it, zsh drops it, and in a wrapper script it joins the next line.
        self.doubt("the final backslash", pos, self.end)
        parts.append("\\")
        return self.end

    def single_quoted(self, pos: int) -> tuple[str, int]:
        close = self.text.find("'", pos + 1)
        if close < 0:
            raise self.unclosed("the quote", pos)
        if self.joins:
            return self.written(pos, close + 1)[1:-1], close + 1
        return self.text[pos + 1 : close], close + 1

    def double_quoted(self, pos: int, parts: list[Part], closer: str = '"') -> int:
        """Read the string that opens at `pos`; without a `closer`, all the text after `pos`."""
        text = self.text
        start = pos
        count = len(parts)
        literal = ""
        pos += 1
        while True:
            stop = _QUOTED(text, pos).end()
            if stop >= self.end:
                if closer:
                    raise self.unclosed("the quote", start)
                literal += text[pos : self.end]
                break
            literal += text[pos:stop]
            char = text[stop]
            if char == closer:
                break
            pos = stop + 1
            if char == "\\":
                following = text[pos]
                if following in "$`\\" or following == closer:
                    char = following
                    pos += 1
                literal += char
            elif char == '"' or (char == "$" and text[pos] in " \n\"'\\/|)"):
                literal += char
            else:
                if literal:
                    parts.append(literal)
                    literal = ""
                if char == "$":
                    pos = self.dollar(stop, parts, True)
                else:
                    from layerperm.analysis.shell.expansions import backquoted

                    pos = backquoted(self, stop, parts, '"' if closer else "<<")
        if literal or len(parts) == count:
            parts.append(literal)
        return stop + 1

    def dollar(self, pos: int, parts: list[Part], quoted: bool) -> int:
        text = self.text
        name = NAME(text, pos + 1)[0]
        if name:
            parts.append(Parameter(name, quoted))
            return pos + 1 + len(name)
        char = text[pos + 1]
        if char == "(" and text[pos + 2] != "(":
            parts.append(self.substitution("$(", pos, quoted))
            return self.pos
        if char in SPECIAL_PARAMETERS:
            parts.append(Parameter(char, quoted))
            return pos + 2
        if char == "{":
            name = NAME(text, pos + 2)[0]
            if name and text[pos + 2 + len(name)] == "}":
                parts.append(Parameter(name, quoted))
                return pos + 3 + len(name)
        from layerperm.analysis.shell.expansions import rare_dollar

        return rare_dollar(self, pos, parts, quoted)


def _opens_extglob(parts: list[Part]) -> bool:
    return bool(parts) and isinstance(parts[-1], Bare) and parts[-1][-1] in "?*+@!"
