"""Expands words as bash would, keeping what cannot be known as `Unknown`."""

from __future__ import annotations

from layerperm.analysis.shell.state import elements
from layerperm.analysis.shell.syntax import Arithmetic, Bare, Expandable, Parameter, Substitution
from layerperm.analysis.values import NUMBER, PIPE, Unknown, concatenate, join_words, made_from, unknown
from layerperm.model import HOLE
from layerperm.secret_names import is_secret_variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.shell.evaluate import Evaluator
    from layerperm.analysis.shell.state import State, Value
    from layerperm.analysis.shell.syntax import Part, Word
    from layerperm.model import Command, Target

# Bash gives these their values, whatever is assigned to them.
_NUMERIC = frozenset(
    (
        *("?", "$", "!", "#", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "LINENO", "OPTIND", "HISTCMD"),
        *("UID", "EUID", "PPID", "BASHPID", "GROUPS", "PIPESTATUS", "BASH_SUBSHELL"),
    )
)
_COPIED_BY_BASH = frozenset(("_", "BASH_REMATCH", "BASH_COMMAND", "OPTARG", "FUNCNAME", "DIRSTACK"))
_BLANKS = " \t\n"


class Expansion:
    """The expansions of one command. They can assign, so `state` moves on as they are made."""

    def __init__(self, shell: Evaluator, state: State, span: tuple[int, int]) -> None:
        self.shell = shell
        self.state = state
        self.span = span
        #: The folders in which a glob found names, by real path.
        self.listed: dict[str, Target] = {}

    def words(self, words: Sequence[Word]) -> list[str]:
        """The arguments that these words become."""
        fields: list[str] = []
        for word in words:
            if not isinstance(word, Expandable):
                fields.append(word)
            else:
                braced = "{" in word.source and any(type(part) is Bare and "{" in part for part in word.parts)
                made = self._with_braces(word) if braced else self._fields(word.parts, word.source)
                self.shell.spend(len(made), 0)
                fields += made
        return fields

    def declared_words(self, words: Sequence[Word]) -> list[str]:
        """The arguments of `export` and its kin, among which an assignment stays one word."""
        fields: list[str] = []
        for word in words:
            first = word.parts[0] if isinstance(word, Expandable) else ""
            name, equals, _ = first.partition("=") if type(first) is Bare else ("", "", "")
            if not isinstance(word, Expandable) or not equals or not name.removesuffix("+").isidentifier():
                fields += self.words([word])
            elif any(type(part) is Bare and "{" in part for part in word.parts):
                fields.append(concatenate([name + equals, made_from("?", self.words([word]))]))
            else:
                fields.append(self.text(word))
        return fields

    def record_listings(self, command: Command | None) -> None:
        """Names that reach no program are still a listing of their folder."""
        call = self.shell.call
        for folder in self.listed.values():
            if folder.real != call.scope.project:
                call.read(folder, command, self.span, shown=False)

    def text(self, word: Word, assigned: bool = False) -> str:
        """One word that is neither split nor matched against files."""
        if not isinstance(word, Expandable):
            self.shell.spend(0, len(word) + 1)
            return word
        return self.joined(self._with_tilde(word.parts, assigned) if "~" in word.source else word.parts)

    def joined(self, parts: Sequence[Part]) -> str:
        pieces = []
        for part in parts:
            value = self._paid_for(part)
            pieces.append(self.star(value) if isinstance(value, list) else value)
        text = concatenate(pieces)
        return text.but(splits=False, is_array=False) if isinstance(text, Unknown) else text

    def _paid_for(self, part: Part) -> Value:
        """The value of a part, counted against the limits before anything is built from it."""
        value = part if isinstance(part, str) else self._value(part)
        size = 8
        for element in elements(value):
            size += len(element) + 1
            if isinstance(element, Unknown):
                size += len(element.outline) + len(element.sources) + 32
        self.shell.spend(0, size)
        return value

    def _with_braces(self, word: Expandable) -> list[str]:
        from layerperm.analysis.shell.braces import expand_braces

        self.shell.spend(0, 8 * len(word.source))
        alternatives = expand_braces(word.parts)
        if alternatives is None:
            return [made_from(word.source, self._fields(word.parts, word.source), splits=True)]
        # What braces make is no longer an assignment, so only a leading tilde is expanded in it.
        return [
            field
            for parts in alternatives
            for field in self._fields(parts, word.source, may_assign=parts == word.parts)
        ]

    def _with_tilde(self, parts: list[Part], assigned: bool = False, may_assign: bool = True) -> list[Part]:
        first = parts[0] if parts else ""
        expanded: list[Part] = []
        if type(first) is Bare and may_assign and not assigned:
            name, equals, rest = first.partition("=")
            if equals and name.removesuffix("+").isidentifier():
                expanded, parts, assigned = [Bare(name + equals)], [Bare(rest), *parts[1:]], True
        for index, part in enumerate(parts):
            if type(part) is not Bare or "~" not in part or (index and not assigned):
                expanded.append(part)
                continue
            stretches = part.split(":") if assigned else [part]
            for place, stretch in enumerate(stretches):
                expanded += [Bare(":")] if place else []
                user, slash, path = stretch[1:].partition("/")
                ends = slash or place < len(stretches) - 1 or index == len(parts) - 1
                if stretch.startswith("~") and (place or not index) and (ends or ":" in user):
                    variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
                    home = self.variable(variable) if variable else None
                    known = isinstance(home, str) and "(" not in stretch
                    expanded += [home if known else unknown(f"~{user}"), Bare(slash + path)]  # type: ignore[list-item]
                else:
                    expanded.append(Bare(stretch))
        return expanded

    def _fields(self, parts: list[Part], source: str, may_assign: bool = True) -> list[str]:
        fields: list[list[str]] = [[]]
        for part in self._with_tilde(parts, False, may_assign) if "~" in source else parts:
            value = self._paid_for(part)
            if isinstance(part, str):
                if part or type(part) is not Bare:
                    fields[-1].append(part)
                continue
            quoted = isinstance(part, Arithmetic) or part.quoted
            if isinstance(value, list) and not quoted and self.separators() != _BLANKS:
                value = made_from(source, value)
            elif isinstance(value, list) and len(parts) > 1 and any(map(_splits, value[:1] + value[-1:])):
                value = made_from(source, value, splits=True)  # which element joins the rest is not known
            elif value == [] and any(fields) and not "".join(fields[-1]):
                value = unknown(source, splits=True)  # in `"$empty$@"` no word is left
            for place, element in enumerate(elements(value)):
                if place:
                    fields.append([])
                if quoted:
                    fields[-1].append(element)
                else:
                    self._split(element, fields)
        words: list[str] = []
        for pieces in fields:
            if pieces:
                words += self._finish(pieces, source)
        return words

    def separators(self) -> str | None:
        """The value of `IFS`, if it is known."""
        value = self.state.variables.get("IFS", _BLANKS)
        return value if type(value) is str else _BLANKS if value == [] else None

    def _split(self, value: str, fields: list[list[str]]) -> None:
        separators = self.separators()
        only_blanks = separators is not None and not separators.strip(_BLANKS)
        if isinstance(value, Unknown):
            if value.shape != PIPE:
                plain = only_blanks and not any(mark in value.outline for mark in " \t\n*?[")
                value = (value if plain else value.vague()).but(splits=True, alike=False)
            fields[-1].append(value)
            return
        if separators is None or len(separators) > 16:
            fields[-1].append(unknown(value, splits=True))
            return
        present = [mark for mark in separators if mark in value]
        hard = [mark for mark in present if mark not in _BLANKS]
        for mark in present[1:]:
            value = value.replace(mark, present[0])
        pieces = value.split(present[0]) if present else [value]
        self.shell.spend(len(pieces) - 1, 0)
        if hard and "" in pieces:  # such separators make empty words, by rules of their own
            fields[-1].append(unknown(value, splits=True))
            return
        for place, piece in enumerate(pieces):
            if place:
                fields.append([])
            if piece:
                fields[-1].append(Bare(piece))

    def _finish(self, pieces: list[str], source: str) -> list[str]:
        word = concatenate(pieces)
        for piece in pieces:
            if type(piece) is Bare and ("*" in piece or "?" in piece or "[" in piece or "(" in piece):
                from layerperm.analysis.shell.globs import expand_glob

                return expand_glob(self, pieces, word.but(source) if isinstance(word, Unknown) else word)
        return [word.but(source) if isinstance(word, Unknown) else word]

    def _value(self, part: Parameter | Substitution | Arithmetic) -> Value:
        if isinstance(part, Parameter):
            if part.operator or part.prefix or part.subscript is not None:
                from layerperm.analysis.shell.parameters import operate

                return operate(self, part)
            value = self.variable(part.name)
            if isinstance(value, list) and part.name != "@" and (part.name != "*" or part.quoted):
                return self.star(value) if part.name == "*" else element_at(value, 0)
            return value
        if isinstance(part, Arithmetic):
            self.calculate(self.joined(part.parts))
            return unknown("$((…))", NUMBER, may_be_empty=False)
        stream = self.shell.substitute(part, self.state)
        if part.opener != "$(":
            return unknown(f"{part.opener}…)", PIPE, sources=stream.commands, exact=stream.exact)
        output = stream.text()
        if isinstance(output, Unknown):
            shortened = output.outline.rstrip("\n")
            return output.but("$(…)", outline=shortened, sources=stream.commands, splits=False)
        return output.rstrip("\n")

    def star(self, words: list[str]) -> str:
        """The words joined, as in `"$*"`."""
        if self.separators() != _BLANKS or any(map(_splits, words)):
            return made_from("$*", words)
        return join_words(words)

    def variable(self, name: str) -> Value:
        variables = self.state.variables
        if name in _NUMERIC:
            return unknown(f"${name}", NUMBER, may_be_empty=name == "!")
        if name in _COPIED_BY_BASH:
            return unknown(f"${name}", secret=self.shell.secret_in_use)
        if name.isdigit() and name.strip("0"):
            arguments = variables.get("@", unknown(""))
            if isinstance(arguments, list) and len(name) < 6:
                return element_at(arguments, int(name) - 1)
            return made_from(f"${name}", elements(arguments))
        value = variables.get("@" if name == "*" else name)
        if "note untracked *" not in variables:
            if value is not None:
                return value.but(splits=True) if isinstance(value, Unknown) and name in "@*" else value
            if name == "IFS":  # bash never takes it from the environment
                return _BLANKS
            if name == "HOME" and not self.state.remote:
                return self.shell.call.scope.home
            if name == "PWD" and len(self.state.cwds) == 1 and self.state.cwds[0].path:
                return self.state.cwds[0].path
        return unknown(f"${name}", secret=name if is_secret_variable(name) else "", splits=name in "@*")

    def calculate(self, expression: str) -> None:
        from layerperm.analysis.shell.arithmetic import calculate

        calculate(self, expression)


def _splits(word: str) -> bool:
    return isinstance(word, Unknown) and word.splits


def element_at(words: list[str], index: int) -> str:
    """One element of an array, in which an unknown word may stand for several or for none."""
    for place, word in enumerate(words[: index + 1]):
        if isinstance(word, Unknown) and word.splits:
            if place == len(words) - 1:
                return word.one_word().but(outline=HOLE, may_be_empty=True)
            return made_from(word, words[place:])
    return words[index] if index < len(words) else ""
