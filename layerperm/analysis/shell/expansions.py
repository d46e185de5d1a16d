"""The rarer parts of words: `${ }`, arithmetic, backquotes, `$' '` and pattern groups."""

from __future__ import annotations

from layerperm.analysis.shell.scanner import NAME, SPECIAL_PARAMETERS, matcher
from layerperm.analysis.shell.source import Malformed
from layerperm.analysis.shell.syntax import Arithmetic, Bare, Parameter, Sequence, Substitution
from layerperm.regexes import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.scanner import Scanner
    from layerperm.analysis.shell.syntax import Part

_ORDINARY = matcher(r"""[^][(){}<>'"\\$`]*+""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_VALUE_OPERATORS = (":-", ":=", ":?", ":+", "-", "=", "?", "+")
_OPERATORS = (*_VALUE_OPERATORS, "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", ":", "@")

# How the text between brackets is quoted.
UNQUOTED = "unquoted"
QUOTED_VALUE = "value"  # "${x:-here}": single quotes pair up, but stay and protect nothing
QUOTED_PATTERN = "pattern"  # "${x#here}": read as if there were no double quotes
ARITHMETIC = "arithmetic"  # also subscripts: single quotes protect nothing


def rare_dollar(scanner: Scanner, pos: int, parts: list[Part], quoted: bool) -> int:
    text = scanner.text
    char = text[pos + 1]
    if char == "{":
        return _parameter(scanner, pos, parts, quoted)
    if char == "(":
        expression = double_parentheses(scanner, pos + 1)
        parts.append(
            scanner.substitution("$(", pos, quoted) if expression is None else Arithmetic(expression)
        )
        if expression is None and any(mark in text[pos : scanner.pos] for mark in ("#", "<<", "case")):
            scanner.doubt("the '$(('", pos, scanner.pos)  # bash finds its end by counting parentheses
        return scanner.pos
    if char == "[":
        expression, pos = enclosed(scanner, pos + 1, "[", ARITHMETIC)
        parts.append(Arithmetic(expression))
        return pos
    if char == "'" and not quoted:
        from layerperm.analysis.shell.escapes import ansi_c_quoted

        return ansi_c_quoted(scanner, pos, parts)
    if char == '"' and not quoted:
        return scanner.double_quoted(pos + 1, parts)
    if char in "=~^" and regex(r"[=~^]++[A-Za-z_]").match(text, pos + 1):
        parts.append(scanner.unknown_part("the zsh expansion", pos, pos + 2))
    else:
        parts.append("$" if quoted else Bare("$"))
    return pos + 1


def double_parentheses(scanner: Scanner, pos: int) -> list[Part] | None:
    """Read the `(( ))` at `pos`, or return None if it turns out to open a subshell."""
    parts, end = enclosed(scanner, pos + 1, "(", ARITHMETIC)
    if scanner.text[end] == ")":
        scanner.pos = end + 1
        return parts
    scanner.reread(pos, end)
    if "<<" in scanner.text[pos:end]:
        scanner.doubt("the here-document after '(('", pos, end)
    return None


def enclosed(scanner: Scanner, pos: int, opener: str, quoting: str) -> tuple[list[Part], int]:
    """Read from after `pos` to the bracket that closes `opener`; return the parts and the end."""
    scanner.descend()
    text = scanner.text
    closer = _CLOSERS[opener]
    quoted = quoting in (QUOTED_VALUE, ARITHMETIC)
    kind = str if quoting == QUOTED_VALUE else Bare
    parts: list[Part] = []
    start = pos
    mark = pos = pos + 1
    level = 0
    while True:
        pos = _ORDINARY(text, pos).end()
        if pos >= scanner.end:
            raise scanner.unclosed(f"the '{opener}'", start)
        char = text[pos]
        substitutes = char in "<>" and text[pos + 1] == "(" and quoting != ARITHMETIC
        if char not in "'\"\\$`" and not substitutes and (level or char != closer):
            if opener != "{":  # the first closing brace ends a parameter
                level += (char == opener) - (char == closer)
            pos += 1
            continue
        if pos > mark:
            parts.append(kind(text[mark:pos]))
        mark = pos
        if char == closer:
            scanner.depth -= 1
            return parts, pos + 1
        if substitutes:
            parts.append(scanner.substitution(char + "(", pos, False))
            pos = scanner.pos
            if quoting != UNQUOTED:
                scanner.doubt("the quoted process substitution", mark, pos)
        elif char == "'":
            pos = _single_quoted(scanner, pos, parts, quoting)
        elif char == '"':
            pos = scanner.double_quoted(pos, parts)
            if quoting == QUOTED_VALUE and "`" in text[mark:pos] and "\\" in text[mark:pos]:
                scanner.doubt("the backslash in backquotes", mark, pos)
        elif char == "`":
            pos = backquoted(scanner, pos, parts, "" if quoting == UNQUOTED else "<<")
        elif char == "\\":
            if quoted and text[pos + 1] not in '$`"\\}':
                parts.append("\\")
            pos = scanner.escaped(pos, parts)
        elif text[pos + 1] in "'\"":
            pos = rare_dollar(scanner, pos, parts, False)
            if text[mark + 1] == "'" and (quoted or opener == "{") and _is_read_again(parts[-1], quoted):
                parts.append(scanner.unknown_part("the $'...' string", mark, pos))
        else:
            pos = scanner.dollar(pos, parts, quoted)
            if opener != "{" and text[mark + 1] in "{[" and not _balanced(text[mark:pos], opener):
                scanner.doubt("the bracket in the expansion", mark, pos)
        mark = pos


def _is_read_again(decoded: Part, quoted: bool) -> bool:
    """Anywhere within double quotes bash may decode `$'..'` and then expand the result."""
    marks = "$`'\"}]\\" if quoted else "$`'\"}"
    return isinstance(decoded, str) and any(mark in decoded for mark in marks)


def _balanced(source: str, opener: str) -> bool:
    """Bash looks for a closing bracket without regard to `${ }`, so one in there must not mislead it."""
    closer = _CLOSERS[opener]
    if opener not in source and closer not in source:
        return True
    level = 0
    for char in source:
        level += (char == opener) - (char == closer)
        if level < 0:
            return False
    return level == 0 and not (opener == "(" and any(quote in source for quote in "'\"\\"))


def _single_quoted(scanner: Scanner, pos: int, parts: list[Part], quoting: str) -> int:
    content, end = scanner.single_quoted(pos)
    if quoting == UNQUOTED or (quoting == QUOTED_PATTERN and "$(" not in content and "`" not in content):
        parts.append(content)
        return end
    if quoting == QUOTED_VALUE:
        if "}" in content or '"' in content:
            scanner.doubt("the quote inside '${ }'", pos, end)
        content = f"'{content}'"
    parts += expanded_text(scanner, content, scanner.in_raw(pos))
    return end


def expanded_text(scanner: Scanner, text: str, raw_pos: int) -> list[Part]:
    """The parts of text that is expanded as in double quotes, though it has none around it."""
    inner = scanner.inner(text, raw_pos)
    parts: list[Part] = []
    try:
        inner.double_quoted(-1, parts, "")
    except Malformed as error:
        parts.append(Substitution("$(", inner.unparsed(error.reason, 0, inner.end), True))
    return parts


def _parameter_name(text: str, pos: int) -> str:
    end = pos
    while text[end] in "0123456789":
        end += 1
    return text[pos:end] or NAME(text, pos)[0] or (text[pos] if text[pos] in SPECIAL_PARAMETERS else "")


def _parameter(scanner: Scanner, start: int, parts: list[Part], quoted: bool) -> int:
    text = scanner.text
    pos = start + 2
    prefix = ""
    if text[pos] in "#!":
        name = _parameter_name(text, pos + 1)
        # In `${#-1}` and `${!:-0}` the sign is itself the parameter.
        if name and (name not in "#?-" or text[pos + 2] == "}"):
            prefix = text[pos]
            pos += 1
    name = _parameter_name(text, pos)
    if name == "$" and text[pos + 1] in "({['\"":
        name = ""
    pos += len(name)
    subscript = None
    if text[pos] == "[" and name.isidentifier():
        subscript, pos = enclosed(scanner, pos, "[", ARITHMETIC)
        if any(isinstance(part, Bare) and "}" in part for part in subscript):
            scanner.doubt("the brace in the subscript", start, pos)
    if name and text[pos] == "}":
        parts.append(Parameter(name, quoted, prefix, subscript))
        return pos + 1
    if prefix == "!" and text.startswith(("*}", "@}"), pos):
        parts.append(Parameter(name, quoted, prefix, subscript, "*"))
        return pos + 2
    operator = next((known for known in _OPERATORS if text.startswith(known, pos)), "")
    if not name or not operator or prefix == "#":
        return _foreign_parameter(scanner, start, pos, parts, subscript or [])
    if operator == ":":
        quoting = ARITHMETIC
    elif quoted:
        quoting = QUOTED_VALUE if operator in _VALUE_OPERATORS else QUOTED_PATTERN
    else:
        quoting = UNQUOTED
    operand, end = enclosed(scanner, pos + len(operator) - 1, "{", quoting)
    if quoting == QUOTED_VALUE and _quotes_hide_expansion(text[pos:end]):
        operand.append(scanner.unknown_part("the quoted '$'", start, end))
    parts.append(Parameter(name, quoted, prefix, subscript, operator, operand))
    return end


def _quotes_hide_expansion(operand: str) -> bool:
    """In `"${x:-"$"(a)}"` bash drops the inner quotes first, and then finds a substitution."""
    return ('$"' in operand or "$\\" in operand) and bool(regex(r'\$["\\]++[\w({[]').search(operand))


def _foreign_parameter(scanner: Scanner, start: int, pos: int, parts: list[Part], found: list[Part]) -> int:
    """A `${ }` that bash 5.2 refuses, and that zsh or a later bash may run."""
    rest, end = enclosed(scanner, pos - 1, "{", ARITHMETIC)
    unparsed = scanner.disputed("the '${ }'", start, end)
    if scanner.text[start + 2] in " \t\n|" and scanner.whole.may_reread(end - start):
        body = scanner.inner(scanner.text[start + 3 : end - 1], scanner.in_raw(start + 3)).script()
        parts.append(Substitution("$(", Sequence([unparsed, body]), False))
    else:
        parts.append(Substitution("$(", unparsed, False))
        parts += [part for part in found + rest if not isinstance(part, str)]
    return end


def backquoted(scanner: Scanner, pos: int, parts: list[Part], within: str) -> int:
    """Read the backquotes at `pos`. `within` is "", a double quote, or "<<" for other quoted text."""
    text = scanner.text
    close = pos
    while True:
        mark = close + 1
        close = text.find("`", mark)
        if close < 0:
            raise scanner.unclosed("the backquote", pos)
        if (close - mark - len(text[mark:close].rstrip("\\"))) % 2 == 0:
            break
    body = text[pos + 1 : close]
    if "\\" in body:
        if within == "<<" and '\\"' in body:
            scanner.doubt("the escaped quote in backquotes", pos, close + 1)
        body = regex(r'\\([$`\\"])' if within == '"' else r"\\([$`\\])").sub(r"\1", body)
    parts.append(Substitution("$(", scanner.inner(body, scanner.in_raw(pos + 1)).script(), bool(within)))
    return close + 1


def group(scanner: Scanner, pos: int, parts: list[Part], role: str) -> int:
    """Read the parentheses of an extended glob or of a regular expression."""
    inside, end = enclosed(scanner, pos, "(", UNQUOTED)
    parts += [Bare("("), *inside, Bare(")")]
    if role != "regex" and _may_be_glob_qualifier(inside, role):
        parts.append(scanner.unknown_part("the glob qualifier", pos, end))
    return end


def _may_be_glob_qualifier(inside: list[Part], role: str) -> bool:
    """Whether zsh may run code for the group, as it does for `*(e:code:)` and `*(+name)`."""
    text = "".join(part for part in inside if isinstance(part, str))
    if "#q" in text:
        return True
    if role == "pattern" or any(isinstance(part, Bare) and "|" in part for part in inside):
        return False
    if "+" in text or not all(isinstance(part, str) for part in inside):
        return True
    last = {char: index for index, char in enumerate(text)}
    return any(
        text[index - 1] == "e" and (text[index] in "([{<" or last[text[index]] > index)
        for index in range(1, len(text))
    )


def check_braces(scanner: Scanner, start: int, bare: str, parts: list[Part]) -> None:
    """Bash expands braces first, so `{$,}x` and `$a{b,c}` name variables that are not written."""
    source = scanner.text[start : scanner.pos]
    lone_dollar = any(isinstance(part, Bare) and part == "$" for part in parts)
    if lone_dollar or (regex(r"\$\w++[{,}]").search(source) and regex(r"[{,}]\w").search(bare)):
        parts.append(scanner.unknown_part("the '$' in the brace expansion", start, scanner.pos))
