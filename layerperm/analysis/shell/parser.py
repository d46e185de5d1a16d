"""Parses a bash script into the tree of `syntax`, by recursive descent and in linear time.

This module reads lists, pipelines, simple commands and redirects. What most commands lack
(compounds, here-documents, arrays) is in modules that are imported when it is met.
"""

from __future__ import annotations

from layerperm.analysis.shell.scanner import BARE, METACHARACTERS, NAME, Scanner, matcher
from layerperm.analysis.shell.source import TOO_DEEP, Malformed, Source, Whole
from layerperm.analysis.shell.syntax import (
    AndOr,
    Assignment,
    Node,
    Not,
    Pipeline,
    Redirect,
    Sequence,
    Simple,
    Subshell,
    Substitution,
    Unparsed,
)
from layerperm.limits import COMMAND_CHARS, COMMANDS, LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.documents import Document
    from layerperm.analysis.shell.syntax import Word

# A run of whole words that mean what they say, and then perhaps one that is simply quoted.
# Groups are not repeated possessively: Python before 3.11.5 matches that wrongly.
_PLAIN = r"[ \t!%+-:=@-Z\]-_a-z}]"
_WORDS = matcher(
    rf"({_PLAIN}*+(?=[\n;&|)])|{_PLAIN}*[ \t]|)"
    r"""(?:('[^']*+'|"[^"\\$`]*+(?:\\[^"\\$`][^"\\$`]*+)*")(?: ++|(?=[\n;&|)])))?"""
)

_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_RESERVED = _CLOSERS | {
    *("if", "while", "until", "for", "select", "case", "function", "coproc"),
    *("{", "[[", "]]", "in", "!", "time"),
}
_DECLARATIONS = ("declare", "typeset", "local", "export", "readonly")
_REDIRECTS = frozenset(("<", ">", ">>", ">|", "<>", "<&", ">&", "<<", "&>", "<<<", "<<-", "&>>"))
_LARGEST_DESCRIPTOR = 2**31 - 1


def parse(text: str) -> Node:
    """The tree of `text`, with `Unparsed` for what is not understood. Raises only `LimitExceeded`."""
    if len(text) > COMMAND_CHARS:
        raise LimitExceeded(f"the command is longer than {COMMAND_CHARS:,} characters")
    whole = Whole(text)
    if "\0" in text:
        whole.doubts.append(Unparsed("the command contains a NUL character", text, 0, len(text)))
        text = text.replace("\0", "")  # as bash does when it reads a script
    try:
        tree = Parser(text, whole, 0, 0).script()
    except RecursionError:  # the caller had used most of the stack
        raise LimitExceeded(TOO_DEEP) from None
    if whole.doubts:
        return Sequence([*(tree.commands if isinstance(tree, Sequence) else [tree]), *whole.doubts])
    return tree


def document_bodies(text: str) -> list[str]:
    """The here-documents of a script as they are written."""
    whole = Whole(text)
    Parser(text, whole, 0, 0).script()
    return whole.bodies


class Parser(Scanner):
    """Methods take the position to read at; those that return a node leave `pos` after it."""

    __slots__ = ("documents", "in_substitution", "command_start")

    def __init__(self, raw: str, whole: Whole, offset: int, depth: int) -> None:
        Source.__init__(self, raw, whole, offset, depth)
        self.documents: list[Document] = []
        self.in_substitution = False
        self.command_start = 0

    def inner(self, text: str, pos: int) -> Parser:
        return Parser(text, self.whole, self.offset + pos, self.depth)

    def script(self) -> Node:
        commands: list[Node] = []
        depth = self.depth
        pos = 0
        while True:
            try:
                self.commands(pos, commands, True)
                if self.pos < self.end:
                    raise self.unexpected(self.pos)
                break
            except Malformed as error:
                self.depth = depth
                pos = self._recover(error, commands)
        return commands[0] if len(commands) == 1 else Sequence(commands)

    def _recover(self, error: Malformed, commands: list[Node]) -> int:
        """Give up the first line of the failed command, or all that was read if rereading is spent."""
        start = self.command_start
        reached = min(max(error.reached, self.pos, start), self.end)
        pos = self.text.find("\n", start if self.whole.may_reread(reached - start) else reached)
        commands.append(self.unparsed(error.reason, start, pos))
        self.documents = []
        self.in_substitution = False
        self.pos = pos
        return pos

    def commands(self, pos: int, commands: list[Node], outermost: bool = False) -> list[Node]:
        """Add commands to `commands` up to the first thing that is none, and leave `pos` there."""
        self.descend()
        text = self.text
        while True:
            if text[pos] in " \t\n#":
                pos = self.skip_lines(pos)
            if outermost:
                self.command_start = pos
            node = self.command(pos) if pos < self.end else None
            if node is None:
                break
            pos = self.pos
            char = text[pos]
            if char == "|" or (char == "&" and text[pos + 1] == "&"):
                node = self._and_or(node)
                pos = self.pos
                char = text[pos]
            if char == "&":
                node = Subshell(node, True)
            commands.append(node)
            if len(commands) > COMMANDS:
                raise LimitExceeded(f"it runs more than {COMMANDS:,} commands")
            if char == "&" or (char == ";" and text[pos + 1] not in ";&"):
                pos += 2 if text[pos + 1] == " " else 1
            elif char not in "\n#":
                if outermost:
                    self.command_start = pos
                break
            elif pos == self.end and not self.documents:
                break
        self.pos = pos
        self.depth -= 1
        return commands

    def _and_or(self, node: Node) -> Node:
        """Read the pipes, `&&` and `||` that follow a first command."""
        text = self.text
        rest: list[tuple[str, Node]] = []
        first = self._pipeline(node) if text[self.pos] == "|" else node
        while True:
            pos = self.pos
            operator = text[pos : pos + 2]
            if operator != "&&" and operator != "||":
                return AndOr(first, rest) if rest else first
            node = self._operand(pos + 2, False)
            rest.append((operator, self._pipeline(node) if text[self.pos] == "|" else node))

    def _pipeline(self, first: Node) -> Node:
        text = self.text
        commands = [first]
        pos = self.pos
        while text[pos] == "|" and text[pos + 1] != "|":
            commands.append(self._operand(pos + 2 if text[pos + 1] == "&" else pos + 1, True))
            pos = self.pos
        return Pipeline(commands) if len(commands) > 1 else first

    def _operand(self, pos: int, piped: bool) -> Node:
        """Read the command that must follow an operator."""
        text = self.text
        if text[pos] == " ":
            pos += 1
        if text[pos] in " \t\n#":
            pos = self.skip_lines(pos)
        node = self.command(pos, piped)
        if node is None:
            raise self.unexpected(pos)
        return node

    def _prefixed_pipeline(self, pos: int) -> Node:
        """Read a pipeline that begins with `!` or `time`."""
        negated = False
        while (keyword := self.keyword(pos)) in ("!", "time"):
            pos = self.skip_blanks(pos + len(keyword))
            if keyword == "!":
                negated = not negated
                continue
            for option in ("-p", "--"):
                if self.keyword(pos) == option:
                    pos = self.skip_blanks(pos + len(option))
        if self.text[pos] in ";\n#)":
            self.pos = pos
            node: Node = Sequence([])
        else:
            node = self._pipeline(self._operand(pos, False))
        return Not(node) if negated else node

    def command(self, start: int, piped: bool = False) -> Node | None:
        """Read one command and the blanks after it, or return None if none begins at `start`."""
        text = self.text
        assignments: list[Assignment] | None = None
        redirects: list[Redirect] | None = None
        arrays: list[Assignment] | None = None
        literal = True
        match = _WORDS(text, start)
        words: list[Word] = match[1].split()  # type: ignore[assignment]
        if not words or words[0] in _RESERVED or "=" in words[0]:  # type: ignore[operator]
            keyword = "(" if text[start] == "(" else self.keyword(start)
            if keyword in _CLOSERS or self._ends_command(start):
                return None
            if keyword in ("time", "!") and not piped:
                return self._prefixed_pipeline(start)
            if keyword == "(" or (keyword in _RESERVED and keyword != "time"):
                from layerperm.analysis.shell.compounds import compound

                return compound(self, keyword, start)
            assignments, redirects, pos = self._prefix(start)
            if pos > start:
                match = _WORDS(text, pos)
                words = match[1].split()  # type: ignore[assignment]
        while True:
            pos = match.end()
            quoted = match[2]
            if quoted:
                words.append(
                    self.written(*match.span(2))[1:-1] if self.joins and quoted[0] == "'" else quoted[1:-1]
                )
            char = text[pos]
            if char in "\n;|)#" or (char == "&" and text[pos + 1] != ">"):
                break
            if not quoted:
                if char in "0123456789<>&{" and (redirect := self.redirect(pos)):
                    if redirects is None:
                        redirects = []
                    redirects.append(redirect)
                elif char == "(":
                    return self._function(start, pos)
                else:
                    word = self.word(pos)
                    if text[self.pos] == "(" and words and words[0] in _DECLARATIONS:
                        arrays = arrays or []
                        word = self._declared_array(pos, arrays)
                    elif word.__class__ is not str:
                        literal = False
                    words.append(word)
                pos = self.pos
                if text[pos] == "\n":
                    break
            match = _WORDS(text, pos)
            words += match[1].split()
        source = text[start:pos].rstrip(" \t")
        if source[-1] == "\\":  # an escaped blank belongs to the last word
            source = text[start : max(self.pos, start + len(source))]
        end = start + len(source)
        self.pos = pos
        if self.shifted:
            source = self.written(start, end)
            start, end = self.span(start, end)
        return Simple(words, literal, assignments, redirects, arrays, source, start, end)

    def _ends_command(self, pos: int) -> bool:
        char = self.text[pos]
        return char in "\n;|)#" or (char == "&" and self.text[pos + 1] != ">")

    def _prefix(self, pos: int) -> tuple[list[Assignment] | None, list[Redirect] | None, int]:
        """Read the assignments and redirects before the name of a command."""
        assignments = []
        redirects = []
        while True:
            if assignment := self._assignment(pos):
                assignments.append(assignment)
            elif self.text[pos] in "0123456789<>&{" and (redirect := self.redirect(pos)):
                redirects.append(redirect)
            else:
                return assignments or None, redirects or None, pos
            pos = self.skip_blanks(self.pos)

    def _assignment(self, pos: int) -> Assignment | None:
        text = self.text
        name = NAME(text, pos)[0]
        if not name:
            return None
        pos += len(name)
        subscript = None
        if text[pos] == "[":
            from layerperm.analysis.shell import arrays

            subscript, pos = arrays.subscript(self, pos)
        append = text[pos] == "+"
        pos += append
        if text[pos] != "=":
            return None
        if text[pos + 1] == "(":
            from layerperm.analysis.shell import arrays

            return Assignment(name, "", append, subscript, arrays.elements(self, pos + 1))
        return Assignment(name, self.word(pos + 1, "value"), append, subscript)

    def _declared_array(self, pos: int, arrays: list[Assignment]) -> str:
        """Read again the word at `pos`, which ended at a parenthesis, as `name=(elements)`."""
        parenthesis = self.pos
        after_name = self.text[NAME(self.text, pos).end() : parenthesis]
        array = self._assignment(pos) if after_name in ("=", "+=") else None
        if array is None:
            raise self.unexpected(parenthesis)
        arrays.append(array)
        return array.name

    def _function(self, start: int, pos: int) -> Node:
        """A parenthesis inside a simple command can only be that of `name()`."""
        from layerperm.analysis.shell.compounds import function

        name = self.keyword(start)
        alone = name and "=" not in name and self.skip_blanks(start + len(name)) == pos
        if not alone or self.text[self.skip_blanks(pos + 1)] != ")":
            raise self.unexpected(pos)
        return function(self, name, pos)

    def redirect(self, start: int) -> Redirect | None:
        """Read the redirect at `start`, if there is one."""
        text = self.text
        pos = start
        descriptor = ""
        if text[pos] not in "<>&":
            descriptor = text[pos] if text[pos] in "12" and text[pos + 1] == ">" else self._descriptor(pos)
            if not descriptor:
                return None
            pos += len(descriptor)
        operator = text[pos : pos + 2]
        if operator not in _REDIRECTS:
            if operator[0] == "&" or operator[1] == "(":
                return None
            operator = operator[0]
        elif text[pos : pos + 3] in _REDIRECTS:
            operator = text[pos : pos + 3]
        pos += len(operator)
        if text[pos] == "!" and ">" in operator:
            self.doubt("the '>!'", start, pos + 1)  # zsh writes to the word after it
        while text[pos] in " \t":
            pos += 1
        target: Word = BARE(text, pos)[0]
        end = pos + len(target)  # type: ignore[arg-type]
        if text[pos] == "-" and operator[-1] == "&":
            target = "-"  # a token of its own, whatever follows
            end = pos + 1
        elif text[end] not in " \n;&|)" or not (target == "/dev/null" or text[pos:end].isalnum()):
            target = self.required_word(pos, "value" if operator == "<<<" else "argument")
            end = self.pos
        self.pos = end
        if self.shifted:
            start, end = self.span(start, end)
        redirect = Redirect(descriptor, operator, target, start, end)
        if operator == "<<" or operator == "<<-":
            from layerperm.analysis.shell.documents import Document

            self.documents.append(Document(self, redirect, pos))
        return redirect

    def _descriptor(self, pos: int) -> str:
        """The number or `{name}` at `pos`, if a redirect follows it directly."""
        text = self.text
        word = BARE(text, pos)[0]
        if word[:1] == "{" and text[bracket := NAME(text, pos + 1).end()] == "[" and bracket > pos + 1:
            self._check_element_descriptor(pos)
        if not word or text[pos + len(word)] not in "<>" or not word.isascii():
            return ""
        if word.isdigit():
            digits = word.lstrip("0")
            return word if len(digits) <= 10 and int(digits or 0) <= _LARGEST_DESCRIPTOR else ""
        return word if word[0] == "{" and word[-1] == "}" and word[1:-1].isidentifier() else ""

    def _check_element_descriptor(self, pos: int) -> None:
        """In `{name[subscript]}>file` bash evaluates the subscript, even if it is quoted."""
        self.word(pos)
        if self.text.startswith(("]}<", "]}>"), self.pos - 2):
            self.doubt("the array element before the redirect", pos, self.pos)
        self.reread(pos, self.pos)

    def substitution(self, opener: str, pos: int, quoted: bool) -> Substitution:
        outer_documents, outer_in_substitution = self.documents, self.in_substitution
        self.documents, self.in_substitution = [], True
        commands = self.commands(pos + 2, [])
        if self.text[self.pos] != ")":
            raise self.unclosed(f"the '{opener}'", pos) if self.pos == self.end else self.unexpected(self.pos)
        self.pos += 1
        if self.documents:
            self.doubt("the unfinished here-document", pos, self.pos)
            outer_documents += self.documents
        self.documents, self.in_substitution = outer_documents, outer_in_substitution
        return Substitution(opener, commands[0] if len(commands) == 1 else Sequence(commands), quoted)

    def required_word(self, pos: int, role: str = "argument") -> Word:
        if self.text[pos] != "#":
            word = self.word(pos, role)
            if self.pos > pos:
                return word
        raise self.unexpected(pos)

    def keyword(self, pos: int) -> str:
        """The word at `pos` if it is whole and unquoted, as a reserved word must be; otherwise ""."""
        text = self.text
        word = BARE(text, pos)[0]
        end = pos + len(word)
        return word if text[end] in METACHARACTERS and not text.startswith(("<(", ">("), end) else ""

    def skip_blanks(self, pos: int) -> int:
        text = self.text
        while text[pos] in " \t":
            pos += 1
        return pos

    def skip_lines(self, pos: int) -> int:
        """Skip blanks, comments and newlines, and read the here-documents that a newline begins."""
        text = self.text
        while True:
            char = text[pos]
            if char in " \t":
                pos += 1
            elif char not in "\n#" or (pos == self.end and not self.documents):
                return pos
            elif char == "\n" and not self.documents:
                pos += 1
            else:
                raw_pos = self.raw.find("\n", self.in_raw(pos)) + 1 or len(self.raw) + 1
                for document in self.documents:
                    raw_pos = document.read(self, raw_pos)
                self.documents = []
                pos = min(self.joins.in_text(raw_pos) if self.joins else raw_pos, self.end)
