"""What an awk program does, as gawk, mawk and the BSD awk would read it."""

from __future__ import annotations

from layerperm.analysis.languages import Effect, Unreadable
from layerperm.regexes import regex

_SIGNS = (">", "|", "@", "system", "getline", "ARG", "ENVIRON", "SYMTAB", "extension")
_TOKEN = (
    r'(?:[ \t]|\\\r?\n|\r(?=\n)|#.*)*+("(?:[^"\\\n]|\\[\s\S])*+"|[A-Za-z_]\w*'
    r"|[\d.]+(?:[eE][-+]?\d+)?|\|[|&]|&&|\+\+|--|>>|[-+*/%^<>=!]=|[\s\S])"
)
_REGEX = "/regex/"
_BEFORE_A_VALUE = frozenset(("print", "printf", "return", "exit", "else", "do", "in"))
# After these, one awk sees a division where another sees a regular expression.
_BEFORE_A_DOUBTFUL_SLASH = frozenset(("++", "--", "length", "getline", "case"))
_STATEMENT_ENDS = frozenset((";", "\n", "{", "}"))
_VALUE_ENDS = _STATEMENT_ENDS | {")", ",", "&&", "||", ">", ">=", "==", "!="}
_VALUE_STARTS = _STATEMENT_ENDS | {"(", ",", "&&", "||", "=", "else", "do"}
_BEFORE_A_READ = frozenset(("==", "!=", "<", "<=", "=", "print", "printf"))
_STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/null")
_ESCAPES = {"\\": "\\", '"': '"', "n": "\n", "t": "\t"}
_MARGIN = [";"] * 5  # lets a rule look at neighbours without checking bounds
_TOKENS = regex(f"(?a){_TOKEN}")


def effects(code: str) -> list[Effect]:
    """The effects of a program."""
    if not any(map(code.__contains__, _SIGNS)):
        return []
    tokens = _MARGIN.copy()
    found: list[Effect] = []
    try:
        _tokenise(code + "\n", tokens)
    except (Unreadable, IndexError):
        found.append(("opaque", "is an awk program that cannot be read"))
    tokens += _MARGIN
    found += _scan(tokens)
    if "ENVIRON" in tokens and any(role == "shell" for role, _ in found):
        found.append(("opaque", "may change the environment of a command"))
    return list(dict.fromkeys(found))


def _tokenise(code: str, tokens: list[str]) -> None:
    """Appends the tokens, keeping only those newlines that end a statement."""
    match = _TOKENS.match
    conditions: list[bool] = []  # for each open parenthesis, whether a statement follows it
    after_value = False
    at = 0
    while matched := match(code, at):
        token, at, previous = matched[1], matched.end(), tokens[-1]
        first = token[0]
        if first == "\n":
            if not after_value and previous not in ("print", "printf"):
                continue
            after_value = False
        elif first == "/":
            if previous in _BEFORE_A_DOUBTFUL_SLASH:
                raise Unreadable
            if not after_value:
                token, at = _REGEX, _past_regex(code, matched.start(1) + 1)
            after_value = not after_value
        elif first == "(":
            conditions.append(previous in ("if", "while", "for"))
            after_value = False
        elif first == ")":
            after_value = not conditions.pop()
        elif token in ('"', "\\", "'", "`") or not " " < first <= "~":
            raise Unreadable
        else:
            if first in "0123456789." and code[at] in "xXeE":  # awks disagree on where such a number ends
                raise Unreadable
            is_value = first.isalnum() or first in '_."]' or token in ("++", "--")
            after_value = is_value and token not in _BEFORE_A_VALUE
        tokens.append(token)
    if conditions:
        raise Unreadable


def _past_regex(code: str, at: int) -> int:
    while (character := code[at]) != "/":
        if character == "\n":
            raise Unreadable
        at = _past_bracket(code, at + 1) if character == "[" else at + 1 + (character == "\\")
    return at + 1


def _past_bracket(code: str, at: int) -> int:
    start = at = at + (code[at] == "^")
    at += code[at] == "]"
    while (character := code[at]) != "]":
        if character == "\n":
            raise Unreadable
        if code.startswith("[:", at):
            end = code.find(":]", at + 2)
            if end < 0 or not code[at + 2 : end].isalpha():
                raise Unreadable
            at = end + 1
        at += 1 + (character == "\\")
    # An awk that ends the expression at this slash fails on the open bracket, unless a "]" closed it.
    before, slash, _ = code[start:at].rpartition("/")
    if slash and (before.startswith("]") or "\\]" in before):
        raise Unreadable
    return at + 1


def _scan(tokens: list[str]) -> list[Effect]:
    found: list[Effect] = []
    # For each open bracket, the operator that would be a redirection there: ">" in print, "<" in getline.
    redirections: list[set[str]] = [set()]
    for at, token in enumerate(tokens):
        awaited = redirections[-1]
        if token in ("(", "["):
            redirections.append(set())
        elif token in (")", "]"):
            if len(redirections) > 1:
                redirections.pop()
        elif token in _STATEMENT_ENDS:
            awaited.clear()
        elif token in ("&&", "||"):
            awaited.discard("<")
        elif token in ("print", "printf"):
            awaited.add(">")
        elif token == "getline":
            awaited.add("<")
        elif token == ">>" or token in awaited:
            found += _file("read" if token == "<" else "write", _text_after(tokens, at))
        elif token in ("|", "|&") and tokens[at + 1] == "getline":
            found.append(_command(_text(tokens[at - 1]) if tokens[at - 2] in _VALUE_STARTS else None))
        elif token in ("|", "|&"):
            found.append(_command(_text_after(tokens, at)))
        elif token == "system":
            found.append(_command(_text_between(tokens, at + 1, "(", ")")))
        elif token == "ENVIRON":
            found.append(("variable", _text_between(tokens, at + 1, "[", "]") or "*"))
        elif token in ("ARGV", "ARGC") and not _is_only_read(tokens, at):
            found.append(("opaque", "may change which files it reads"))
        elif token in ("@", "SYMTAB", "extension"):
            found.append(("opaque", "loads code, or reaches it by a computed name"))
    return found


def _is_only_read(tokens: list[str], at: int) -> bool:
    if tokens[at - 1] not in _BEFORE_A_READ:
        return False
    if tokens[at] == "ARGC":
        return tokens[at + 1] in _VALUE_ENDS or tokens[at + 1] == "-"
    return tokens[at + 1] == "[" and tokens[at + 3] == "]" and tokens[at + 4] in _VALUE_ENDS


def _file(role: str, path: str | None) -> list[Effect]:
    if path is None:
        return [("opaque", f"{role}s a file whose name it builds")]
    if path.startswith("/inet"):
        return [("opaque", "opens a network connection")]
    return [] if path in _STREAMS or (role, path) == ("read", "-") else [(role, path)]


def _command(code: str | None) -> Effect:
    if code is None:
        return ("opaque", "runs a command that it builds")
    return ("opaque", "opens a network connection") if code.startswith("/inet") else ("shell", code)


def _text_after(tokens: list[str], at: int) -> str | None:
    """The operand to the right of an operator, if all of it is one string."""
    # The target of print may be a whole expression, while that of getline binds tightly.
    ends = _VALUE_ENDS if tokens[at] == "<" else _STATEMENT_ENDS
    if tokens[at + 1] == "(":
        return _text_between(tokens, at + 1, "(", ")") if tokens[at + 4] in ends else None
    return _text(tokens[at + 1]) if tokens[at + 2] in ends else None


def _text_between(tokens: list[str], at: int, opening: str, closing: str) -> str | None:
    return _text(tokens[at + 1]) if tokens[at] == opening and tokens[at + 2] == closing else None


def _text(token: str) -> str | None:
    """The value of a string token, if every awk decodes it alike."""
    if token[0] != '"':
        return None
    try:
        return regex(r"\\([\s\S])").sub(lambda escape: _ESCAPES[escape[1]], token[1:-1])
    except KeyError:
        return None
