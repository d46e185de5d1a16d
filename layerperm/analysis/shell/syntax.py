"""The syntax tree of a bash script. Positions are offsets into the text that was parsed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    #: A plain `str` is a word that needs no expansion: its final value, with quotes removed.
    Word: TypeAlias = "str | Expandable"
    #: Among parts, a plain `str` is quoted or escaped text.
    Part: TypeAlias = "str | Bare | Parameter | Substitution | Arithmetic"


class Bare(str):
    """Unquoted text, in which braces, a tilde and glob characters have their meaning."""

    __slots__ = ()


class Expandable:
    """A word with a substitution, or with an unquoted glob, brace expansion or tilde."""

    __slots__ = ("parts", "source")

    def __init__(self, parts: list[Part], source: str) -> None:
        self.parts = parts
        self.source = source


class Parameter:
    """`$name`, or `${<prefix>name[<subscript>]<operator><operand>}`.

    `prefix` is "", "#" or "!". `operator` is "" or one of `:- - := = :? ? :+ + # ## % %% / // /# /%
    ^ ^^ , ,, : @`, or "*" for `${!name*}` and `${!name@}`. `operand` is all the text after it.
    """

    __slots__ = ("name", "quoted", "prefix", "subscript", "operator", "operand")

    def __init__(
        self,
        name: str,
        quoted: bool,
        prefix: str = "",
        subscript: list[Part] | None = None,
        operator: str = "",
        operand: list[Part] | None = None,
    ) -> None:
        self.name = name
        self.quoted = quoted
        self.prefix = prefix
        self.subscript = subscript
        self.operator = operator
        self.operand = operand or []


class Substitution:
    """A command or process substitution; `opener` is "$(" (backquotes too), "<(" or ">("."""

    __slots__ = ("opener", "body", "quoted")

    def __init__(self, opener: str, body: Node, quoted: bool) -> None:
        self.opener = opener
        self.body = body
        self.quoted = quoted


class Arithmetic:
    """`$(( ))` or `$[ ]`: text and substitutions that bash joins and then evaluates."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts


class Assignment:
    """`name[subscript]=value`, `name+=value`, or `name=(elements)`."""

    __slots__ = ("name", "value", "append", "subscript", "elements")

    def __init__(
        self,
        name: str,
        value: Word,
        append: bool = False,
        subscript: list[Part] | None = None,
        elements: list[Word] | None = None,
    ) -> None:
        self.name = name
        self.value = value
        self.append = append
        self.subscript = subscript
        self.elements = elements


class Redirect:
    """`<descriptor><operator><target>`. For `<<` and `<<-` the target is the document's body."""

    __slots__ = ("descriptor", "operator", "target", "start", "end")

    def __init__(self, descriptor: str, operator: str, target: Word, start: int, end: int) -> None:
        self.descriptor = descriptor  # "", digits or "{name}"
        self.operator = operator
        self.target = target
        self.start = start
        self.end = end


class Node:
    """A command of any kind."""

    __slots__ = ()


class Simple(Node):
    """Assignments, words and redirects. `literal` says that every word is a plain `str`.

    An array given to `declare` and its kin (`local a=(x y)`) is in `arrays`, and its bare name
    stands among the words. `source` is the command as written, without here-document bodies.
    """

    __slots__ = ("words", "literal", "assignments", "redirects", "arrays", "source", "start", "end")

    def __init__(
        self,
        words: list[Word],
        literal: bool,
        assignments: list[Assignment] | None,
        redirects: list[Redirect] | None,
        arrays: list[Assignment] | None,
        source: str,
        start: int,
        end: int,
    ) -> None:
        self.words = words
        self.literal = literal
        self.assignments = assignments
        self.redirects = redirects
        self.arrays = arrays
        self.source = source
        self.start = start
        self.end = end


class Sequence(Node):
    """Commands parted by `;` or newlines, or a `{ }` group. One command alone is not wrapped."""

    __slots__ = ("commands",)

    def __init__(self, commands: list[Node]) -> None:
        self.commands = commands


class AndOr(Node):
    """`first && a || b`, flat: `rest` holds each operator with its command."""

    __slots__ = ("first", "rest")

    def __init__(self, first: Node, rest: list[tuple[str, Node]]) -> None:
        self.first = first
        self.rest = rest


class Pipeline(Node):
    """Two or more commands joined by `|` or `|&`. The keyword `time` leaves no trace."""

    __slots__ = ("commands",)

    def __init__(self, commands: list[Node]) -> None:
        self.commands = commands


class Not(Node):
    __slots__ = ("body",)

    def __init__(self, body: Node) -> None:
        self.body = body


class Subshell(Node):
    """`( body )`; with `background`, `body &` or `coproc body`."""

    __slots__ = ("body", "background")

    def __init__(self, body: Node, background: bool = False) -> None:
        self.body = body
        self.background = background


class Redirected(Node):
    """A compound command with redirects."""

    __slots__ = ("body", "redirects")

    def __init__(self, body: Node, redirects: list[Redirect]) -> None:
        self.body = body
        self.redirects = redirects


class If(Node):
    """`branches` holds the condition and body of the `if` and of each `elif`."""

    __slots__ = ("branches", "otherwise")

    def __init__(self, branches: list[tuple[Node, Node]], otherwise: Node | None) -> None:
        self.branches = branches
        self.otherwise = otherwise


class While(Node):
    """`while` or `until` (its condition is a `Not`). `for ((a; b; c))` is `((a))` and a `While`."""

    __slots__ = ("condition", "body")

    def __init__(self, condition: Node, body: Node) -> None:
        self.condition = condition
        self.body = body


class For(Node):
    """`for` or `select`; without `in`, `words` is None."""

    __slots__ = ("name", "words", "body", "select")

    def __init__(self, name: str, words: list[Word] | None, body: Node, select: bool = False) -> None:
        self.name = name
        self.words = words
        self.body = body
        self.select = select


class Case(Node):
    """Each arm has its patterns, its body and its terminator (`;;`, `;&` or `;;&`)."""

    __slots__ = ("subject", "arms")

    def __init__(self, subject: Word, arms: list[tuple[list[Word], Node, str]]) -> None:
        self.subject = subject
        self.arms = arms


class Function(Node):
    __slots__ = ("name", "body")

    def __init__(self, name: str, body: Node) -> None:
        self.name = name
        self.body = body


class Test(Node):
    """`[[ ]]`: operands and operators in order, all as words."""

    __slots__ = ("words", "start", "end")

    def __init__(self, words: list[Word], start: int, end: int) -> None:
        self.words = words
        self.start = start
        self.end = end


class Calculation(Node):
    """`(( ))`."""

    __slots__ = ("parts", "start", "end")

    def __init__(self, parts: list[Part], start: int, end: int) -> None:
        self.parts = parts
        self.start = start
        self.end = end


class Unparsed(Node):
    """Text that the parser does not understand, with the reason."""

    __slots__ = ("reason", "source", "start", "end")

    def __init__(self, reason: str, source: str, start: int, end: int) -> None:
        self.reason = reason
        self.source = source
        self.start = start
        self.end = end
