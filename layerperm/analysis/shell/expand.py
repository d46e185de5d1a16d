"""Expands words as bash would, keeping what cannot be known as `Unknown`."""

from __future__ import annotations

from layerperm import limits
from layerperm.analysis.secrets import is_secret_variable
from layerperm.analysis.shell.syntax import Arithmetic, Bare, Expandable, Parameter, Substitution
from layerperm.analysis.values import NUMBER, PATH, PIPE, WORD, Unknown, concatenate, join_words, unknown
from layerperm.limits import LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.shell.evaluate import Evaluator
    from layerperm.analysis.shell.state import State, Value
    from layerperm.analysis.shell.syntax import Part, Word

_NUMERIC = frozenset(("?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "PPID", "PIPESTATUS"))
_SET_BY_BASH = frozenset(("_", "BASH_REMATCH", "BASH_COMMAND", "OPTARG", "FUNCNAME"))


class Expansion:
    """The expansions of one command. They can assign, so `state` moves on as they are made."""

    def __init__(self, shell: Evaluator, state: State, span: tuple[int, int]) -> None:
        self.shell = shell
        self.state = state
        self.span = span

    def words(self, words: Sequence[Word]) -> list[str]:
        """The arguments that these words become."""
        fields: list[str] = []
        for word in words:
            if not isinstance(word, Expandable):
                fields.append(word)
            elif "{" in word.source and any(type(part) is Bare and "{" in part for part in word.parts):
                fields += self._with_braces(word)
            else:
                fields += self._fields(word.parts, word.source)
        self.shell.spend(len(fields), sum(map(len, fields)))
        return fields

    def text(self, word: Word, assigned: bool = False) -> str:
        """One word that is neither split nor matched against files."""
        if not isinstance(word, Expandable):
            return word
        return self.joined(self._with_tilde(word.parts, assigned))

    def joined(self, parts: Sequence[Part]) -> str:
        pieces = []
        for part in parts:
            value = part if isinstance(part, str) else self._value(part)
            pieces.append(join_words(value) if isinstance(value, list) else value)
        self.shell.spend(0, sum(map(len, pieces)))
        text = concatenate(pieces)
        return text.but(splits=False) if isinstance(text, Unknown) and text.splits else text

    def _with_braces(self, word: Expandable) -> list[str]:
        from layerperm.analysis.shell.braces import expand_braces

        fields = [field for parts in expand_braces(word.parts) for field in self._fields(parts, word.source)]
        # Braces are expanded first, so they can spell the name of a variable.
        spells_name = any(
            (type(part) is Bare and "$" in part)
            or (type(part) is Parameter and f"${part.name}{{" in word.source)
            for part in word.parts
        )
        return [unknown(word.source, splits=True)] if spells_name else fields

    def _with_tilde(self, parts: list[Part], assigned: bool = False) -> Sequence[Part]:
        first = parts[0] if parts else ""
        if type(first) is not Bare or "~" not in first:
            return parts
        name, equals, rest = first.partition("=")
        before: list[Part] = []
        if equals and name.isidentifier() and not assigned:
            before, first, assigned = [Bare(name + equals)], Bare(rest), True
        stretches = first.split(":") if assigned else [first]
        for place, stretch in enumerate(stretches):
            before += [Bare(":")] if place else []
            user, slash, path = stretch[1:].partition("/")
            if stretch.startswith("~") and (slash or len(parts) == 1 or place < len(stretches) - 1):
                variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
                home = self.variable(variable) if variable else unknown(f"~{user}", outline="/\0")
                before += [home if isinstance(home, str) else unknown("~"), Bare(slash + path)]
            else:
                before.append(Bare(stretch))
        return before + parts[1:]

    def _fields(self, parts: list[Part], source: str) -> list[str]:
        fields: list[list[str]] = [[]]
        for part in self._with_tilde(parts):
            if isinstance(part, str):
                if part or type(part) is not Bare:
                    fields[-1].append(part)
                continue
            value = self._value(part)
            quoted = isinstance(part, Arithmetic) or part.quoted
            for place, element in enumerate(value if isinstance(value, list) else (value,)):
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

    def _split(self, value: str, fields: list[list[str]]) -> None:
        if isinstance(value, Unknown):
            if value.shape != PIPE and ("IFS" in self.state.variables or " " in value.outline):
                value = value if value.shape in (NUMBER, WORD) and value.outline == "\0" else value.vague()
            fields[-1].append(value.but(splits=True))
        elif "IFS" in self.state.variables or "\\" in value:
            fields[-1].append(unknown(value, splits=True))
        else:
            for place, piece in enumerate(value.replace("\t", " ").replace("\n", " ").split(" ")):
                if place:
                    fields.append([])
                if piece:
                    fields[-1].append(Bare(piece))

    def _finish(self, pieces: list[str], source: str) -> list[str]:
        globbed = False
        for piece in pieces:
            if type(piece) is Bare and ("*" in piece or "?" in piece or "[" in piece or "(" in piece):
                globbed = True
        word = concatenate(pieces)
        if isinstance(word, Unknown):
            return [word.but(source) if not globbed or word.shape == PATH else word.vague().but(source)]
        if not globbed or self.state.remote:
            return [word]
        from layerperm.analysis.shell.globs import expand_glob

        return expand_glob(pieces, self.state, self.shell.call.disk)

    def _value(self, part: Parameter | Substitution | Arithmetic) -> Value:
        if isinstance(part, Parameter):
            if part.operator or part.prefix or part.subscript is not None:
                from layerperm.analysis.shell.parameters import operate

                return operate(self, part)
            value = self.variable(part.name)
            if isinstance(value, list) and part.name != "@" and (part.name != "*" or part.quoted):
                return self.star(value) if part.name == "*" else value[0] if value else ""
            return value
        if isinstance(part, Arithmetic):
            self.calculate(self.joined(part.parts))
            return unknown("$((…))", NUMBER, may_be_empty=False)
        stream = self.shell.substitute(part, self.state)
        if part.opener != "$(":
            return unknown(f"{part.opener}…)", PIPE, sources=stream.commands, exact=stream.exact)
        output = stream.text()
        if isinstance(output, Unknown):
            return output.but("$(…)", outline=output.outline.rstrip("\n"), sources=stream.commands)
        return output.rstrip("\n")

    def star(self, elements: list[str]) -> str:
        text = join_words(elements)
        return unknown("$*") if "IFS" in self.state.variables else text

    def variable(self, name: str) -> Value:
        state = self.state
        if name.isdigit() and name != "0":
            arguments = state.variables.get("@")
            if isinstance(arguments, list) and len(name) < 6:
                number = int(name)
                for place, word in enumerate(arguments[:number], 1):
                    if isinstance(word, Unknown) and word.splits:
                        return word.but(splits=False) if place == len(arguments) else word.vague()
                return arguments[number - 1] if 0 < number <= len(arguments) else ""
        value = state.variables.get("@" if name == "*" else name)
        if value is not None and name not in _SET_BY_BASH and "note untracked *" not in state.variables:
            if isinstance(value, Unknown) and name in "@*":
                return value.but(splits=True)
            return value
        if value is None and not state.remote:
            if name == "HOME":
                return self.shell.call.scope.home
            if name == "PWD" and len(state.cwds) == 1 and state.cwds[0].path:
                return state.cwds[0].path
        if name in _NUMERIC and value is None:
            return unknown(f"${name}", NUMBER, may_be_empty=False)
        return unknown(f"${name}", secret=name if is_secret_variable(name) else "", splits=name in "@*")

    def calculate(self, expression: str, depth: int = 0) -> None:
        """Bash evaluates variables inside arithmetic, and runs what it finds in their subscripts."""
        import re

        if depth > limits.NESTING:
            raise LimitExceeded(f"arithmetic nests more than {limits.NESTING} deep")
        self.shell.spend(1, len(expression))
        text = expression
        if isinstance(expression, Unknown):
            text = expression.outline
            spliced = re.search(r"[A-Za-z_]\0|\0[A-Za-z_]", text)
            if spliced or not (expression.shape == NUMBER or self._names_nothing(expression)):
                self.shell.hidden_code(expression, self.state, self.span)
        if "$" in text or "`" in text:
            self.shell.hidden_code(expression, self.state, self.span)
            return
        for name, assigns in re.findall(r"(?<![\w#])([A-Za-z_]\w*+)(\s*+=(?!=))?", text):
            value = "" if assigns else self.variable(name)
            for element in value if isinstance(value, list) else (value,):
                if isinstance(element, Unknown) or not (element.isdigit() or element in ("", name)):
                    self.calculate(element, depth + 1)
            if assigns or "=" in text or "++" in text or "--" in text:
                self.state = self.shell.assign(self.state, name, unknown(f"${name}", NUMBER), self.span)

    def _names_nothing(self, expression: Unknown) -> bool:
        """A printed word may be the name of a variable, which is safe while none holds code."""
        values = self.state.variables.items()
        return (expression.shape == WORD or expression.only_words) and all(
            " " in name or (isinstance(value, str) and "[" not in value and "`" not in value)
            for name, value in values
        )
