"""Commands that begin with a reserved word or a parenthesis, and function definitions.

Each reader takes the position of its first word and leaves `parser.pos` after its last.
"""

from __future__ import annotations

from layerperm.analysis.shell.syntax import (
    Bare,
    Calculation,
    Case,
    For,
    Function,
    If,
    Not,
    Redirected,
    Sequence,
    Subshell,
    Test,
    While,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from layerperm.analysis.shell.parser import Parser
    from layerperm.analysis.shell.syntax import Node, Part, Word


def compound(parser: Parser, keyword: str, start: int) -> Node:
    """Read the command that `keyword` opens, with its redirects."""
    if keyword == "function":
        return _function_keyword(parser, start)
    if keyword == "coproc":
        return _coproc(parser, start)
    if keyword not in _READERS:
        raise parser.unexpected(start)
    node = _READERS[keyword](parser, start)
    redirects = []
    pos = parser.skip_blanks(parser.pos)
    while redirect := parser.redirect(pos):
        redirects.append(redirect)
        pos = parser.skip_blanks(parser.pos)
    parser.pos = pos
    return Redirected(node, redirects) if redirects else node


def _opener(parser: Parser, pos: int) -> str:
    return "(" if parser.text[pos] == "(" else parser.keyword(pos)


def _block(parser: Parser, start: int, pos: int, *closers: str) -> tuple[Node, str]:
    """Read commands from `pos` up to one of `closers`, in the compound that began at `start`."""
    commands = parser.commands(pos, [])
    pos = parser.pos
    closer = ")" if parser.text[pos] == ")" else parser.keyword(pos)
    if pos == parser.end:
        raise parser.unclosed(f"the '{_opener(parser, start)}'", start)
    if closer not in closers or not commands:
        raise parser.unexpected(pos)
    parser.pos = pos + len(closer)
    return commands[0] if len(commands) == 1 else Sequence(commands), closer


def _group(parser: Parser, start: int) -> Node:
    return _block(parser, start, start + 1, "}")[0]


def _parentheses(parser: Parser, start: int) -> Node:
    if parser.text[start + 1] == "(":
        from layerperm.analysis.shell.expansions import double_parentheses

        parts = double_parentheses(parser, start)
        if parts is not None:
            return Calculation(parts, *parser.span(start, parser.pos))
    return Subshell(_block(parser, start, start + 1, ")")[0])


def _if(parser: Parser, start: int) -> Node:
    branches = []
    parser.pos = start + len("if")
    closer = "elif"
    while closer == "elif":
        condition, _ = _block(parser, start, parser.pos, "then")
        body, closer = _block(parser, start, parser.pos, "elif", "else", "fi")
        branches.append((condition, body))
    return If(branches, _block(parser, start, parser.pos, "fi")[0] if closer == "else" else None)


def _while(parser: Parser, start: int) -> Node:
    keyword = parser.keyword(start)
    condition, _ = _block(parser, start, start + len(keyword), "do")
    body, _ = _block(parser, start, parser.pos, "done")
    return While(Not(condition) if keyword == "until" else condition, body)


def _for(parser: Parser, start: int) -> Node:
    text = parser.text
    keyword = parser.keyword(start)
    pos = parser.skip_blanks(start + len(keyword))
    if keyword == "for" and text.startswith("((", pos):
        return _counting_for(parser, start, pos)
    name = parser.keyword(pos)
    if not (name.isidentifier() and name.isascii()):
        raise parser.unexpected(pos)
    pos = parser.skip_lines(pos + len(name))
    words = None
    if parser.keyword(pos) == "in":
        words = []
        pos = parser.skip_blanks(pos + len("in"))
        while text[pos] not in ";\n#":
            words.append(parser.required_word(pos))
            pos = parser.skip_blanks(parser.pos)
    return For(name, words, _loop_body(parser, start, pos), keyword == "select")


def _loop_body(parser: Parser, start: int, pos: int) -> Node:
    pos = parser.skip_lines(pos + 1 if parser.text[pos] == ";" else pos)
    opener = parser.keyword(pos)
    if opener not in ("do", "{"):
        raise parser.unexpected(pos)
    return _block(parser, start, pos + len(opener), "done" if opener == "do" else "}")[0]


def _counting_for(parser: Parser, start: int, pos: int) -> Node:
    from layerperm.analysis.shell.expansions import double_parentheses

    clauses: list[list[Part]] = [[]]
    for part in double_parentheses(parser, pos) or []:
        if isinstance(part, Bare):
            first, *others = part.split(";")
            clauses[-1].append(Bare(first))
            clauses += [[Bare(other)] for other in others]
        else:
            clauses[-1].append(part)
    if len(clauses) != 3:
        raise parser.malformed("the 'for (( ))'", start, "needs three expressions")
    if all(isinstance(part, str) and not part.strip() for part in clauses[1]):
        clauses[1] = [Bare("1")]
    span = parser.span(pos, parser.pos)
    setup, condition, step = (Calculation([part for part in parts if part], *span) for parts in clauses)
    body = _loop_body(parser, start, parser.skip_blanks(parser.pos))
    return Sequence([setup, While(condition, Sequence([body, step]))])


def _case(parser: Parser, start: int) -> Node:
    text = parser.text
    subject = parser.required_word(parser.skip_blanks(start + len("case")))
    pos = parser.skip_lines(parser.pos)
    if parser.keyword(pos) != "in":
        raise parser.unexpected(pos)
    pos = parser.skip_lines(pos + len("in"))
    arms: list[tuple[list[Word], Node, str]] = []
    while parser.keyword(pos) != "esac":
        if pos == parser.end:
            raise parser.unclosed("the 'case'", start)
        patterns = _patterns(parser, pos + 1 if text[pos] == "(" else pos)
        commands = parser.commands(parser.pos, [])
        pos = parser.pos
        terminator = next((mark for mark in (";;&", ";;", ";&") if text.startswith(mark, pos)), "")
        if not terminator and pos < parser.end and parser.keyword(pos) != "esac":
            raise parser.unexpected(pos)
        arms.append((patterns, commands[0] if len(commands) == 1 else Sequence(commands), terminator or ";;"))
        pos = parser.skip_lines(pos + len(terminator))
    parser.pos = pos + len("esac")
    return Case(subject, arms)


def _patterns(parser: Parser, pos: int) -> list[Word]:
    patterns = []
    while True:
        patterns.append(parser.required_word(parser.skip_blanks(pos), "pattern"))
        pos = parser.skip_blanks(parser.pos)
        if parser.text[pos] == ")":
            parser.pos = pos + 1
            return patterns
        if parser.text[pos] != "|":
            raise parser.unexpected(pos)
        pos += 1


def _test(parser: Parser, start: int) -> Node:
    text = parser.text
    words: list[Word] = []
    term: list[str] = []  # the words of the current comparison, as written
    level = 0
    pos = parser.skip_lines(start + len("[["))
    while parser.keyword(pos) != "]]":
        if pos == parser.end:
            raise parser.unclosed("the '[['", start)
        char = text[pos]
        if len(term) == 2 and term[1] == "=~" and not _is_unary(term[0]):
            words.append(parser.required_word(pos, "regex"))
            term.append(text[pos : parser.pos])
        elif char in "()" or text.startswith(("&&", "||"), pos) or (not term and text.startswith("!(", pos)):
            operator = char * 2 if char in "&|" else char
            level += (char == "(") - (char == ")")
            words.append(operator)
            parser.pos = pos + len(operator)
            term = []
        elif char in "<>" and text[pos + 1] != "(":
            words.append(char)
            term.append(char)
            parser.pos = pos + 1
        else:
            words.append(parser.required_word(pos, "pattern"))
            if term or text[pos : parser.pos] != "!":
                term.append(text[pos : parser.pos])
        if len(term) > 3 or level < 0:
            raise parser.unexpected(pos)
        pos = parser.skip_lines(parser.pos)
    if not words or level or (len(term) == 2 and not _is_unary(term[0])):
        raise parser.unexpected(pos)
    parser.pos = pos + len("]]")
    return Test(words, *parser.span(start, parser.pos))


def _is_unary(word: str) -> bool:
    return len(word) == 2 and word[0] == "-" and word[1] in "abcdefghknoprstuvwxzGLNORS"


def function(parser: Parser, name: str, pos: int) -> Node:
    """Read what follows the name of a function: `()`, unless it is left out, and the body."""
    if parser.text[pos] == "(" and parser.text[close := parser.skip_blanks(pos + 1)] == ")":
        pos = close + 1
    pos = parser.skip_lines(pos)
    opener = _opener(parser, pos)
    if opener not in _READERS:
        raise parser.unexpected(pos)
    return Function(name, compound(parser, opener, pos))


def _function_keyword(parser: Parser, start: int) -> Node:
    pos = parser.skip_blanks(start + len("function"))
    name = parser.keyword(pos)
    if not name or name[0] == "#":
        raise parser.unexpected(pos)
    return function(parser, name, parser.skip_blanks(pos + len(name)))


def _coproc(parser: Parser, start: int) -> Node:
    pos = parser.skip_blanks(start + len("coproc"))
    first = _opener(parser, pos)
    if first in ("coproc", "function"):
        raise parser.unexpected(pos)
    if first not in _READERS and first.isidentifier():
        after = parser.skip_blanks(pos + len(first))
        if _opener(parser, after) in _READERS:
            # Bash overwrites the variable of that name; zsh runs the command of that name.
            parser.doubt("the name of the coprocess", pos, pos + len(first))
            pos = after
    body = parser.command(pos, piped=True)
    if body is None:
        raise parser.unexpected(pos)
    return Subshell(body, background=True)


_READERS: dict[str, Callable[[Parser, int], Node]] = {
    "{": _group,
    "(": _parentheses,
    "[[": _test,
    "if": _if,
    "while": _while,
    "until": _while,
    "for": _for,
    "select": _for,
    "case": _case,
}
