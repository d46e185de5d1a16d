"""What a filter does, in jq, `gh --jq` or yq."""

from __future__ import annotations

from layerperm.analysis.languages import Effect, Unreadable
from layerperm.limits import NESTING
from layerperm.regexes import regex

_SIGNS = ("env", "ENV", "load", "import", "include", "eval", "system", "modulemeta")
_TOKEN = r"\s*+(#.*|\.\.|\.?[A-Za-z_]\w*|\S)"
_STRING_PART = r'(?:[^"\\]|\\[^(])*+("|\\\()'
# yq needs no space between an operator or its flags and a function: `.a orenv(X)`, `.a *=nload("x")`.
_FUNCTION = (
    r"(?:\w*(?:and|or|ref|ireduce)|[cdn]*)"
    r"((?:str)?env|envsubst|(?:str_?|xml_?)?load(?:_?(?:str|xml|props|base64))?|eval|system)"
)
_YQ_CALL = r'env\(|envsubst|(?:load\w{0,8}|eval|system)(?:\s*+\(|\s++[".$])'
_YQ_PATH_ENDS = frozenset(" ;{}:[],|.()=\n!")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_BUILT_TEXT = "<text>"  # stands for a piece of a string that has interpolation
_MARGIN = [";"] * 4  # lets a rule look at neighbours without checking bounds
_TOKENS = regex(f"(?a){_TOKEN}")
_STRING_PARTS = regex(_STRING_PART)


def effects(code: str) -> list[Effect]:
    """The effects of a filter."""
    if not any(map(code.__contains__, _SIGNS)):
        return []
    tokens = _MARGIN.copy()
    found: list[Effect] = []
    try:
        if _tokenise(code, tokens) and regex(_YQ_CALL).search(code):
            found.append(("opaque", "has text that yq may read as code"))
    except Unreadable:
        found.append(("opaque", "is a filter that cannot be read"))
    return list(dict.fromkeys(found + _scan(tokens + _MARGIN)))


def _tokenise(code: str, tokens: list[str]) -> bool:
    """Appends jq's tokens, and says whether yq might see other strings and comments."""
    match = _TOKENS.match
    awaited: list[str] = []  # the closing brackets; a quote for the end of an interpolation
    yq_differs = "\\\\(" in code
    in_yq_path = False
    at = 0
    while matched := match(code, at):
        token, start = matched[1], matched.start(1)
        in_yq_path = in_yq_path and " " not in code[at:start] and token not in _YQ_PATH_ENDS
        at = matched.end()
        if token[0] == "#":
            if token.rstrip("\r").endswith("\\") or "\r" in token[:-1]:  # versions end these differently
                raise Unreadable
            yq_differs |= in_yq_path or '"' in awaited[-1:] or '"' in token
        elif token == '"' or (token == ")" and awaited[-1:] == ['"']):
            if token == ")":
                awaited.pop()
                tokens.append(token)
            else:
                yq_differs |= in_yq_path or '"' in awaited
            part = _STRING_PARTS.match(code, at)
            if not part:
                raise Unreadable
            at = part.end()
            if part[1] == '"':
                tokens.append(code[start:at] if token == '"' else _BUILT_TEXT)
            else:
                awaited.append('"')
                tokens += (_BUILT_TEXT, "(")
        else:
            if token in _CLOSING:
                awaited.append(_CLOSING[token])
            elif token in ")]}" and (not awaited or awaited.pop() != token):
                raise Unreadable
            in_yq_path |= token[0] == "."
            tokens.append(token)
        if len(awaited) > NESTING:
            raise Unreadable
    if awaited:
        raise Unreadable
    return yq_differs


def _scan(tokens: list[str]) -> list[Effect]:
    found: list[Effect] = []
    opened = [""]
    commas_part_keys = True  # inside `if` and its like, a comma in an object may part two filters
    for at, token in enumerate(tokens):
        if token in _CLOSING:
            opened.append(token)
        elif token in (")", "]", "}"):
            opened.pop()
        elif token in ("if", "def", "as", "label"):
            commas_part_keys &= "{" not in opened
        elif token[0].isalpha() and (tokens[at - 1] != "$" or token == "ENV"):
            after = tokens[at + 1]
            stands_as_key = opened[-1] == "{" and tokens[at - 1] in ("{", ",")
            is_key = stands_as_key and (after == ":" or (commas_part_keys and after in (",", "}")))
            if not is_key or token == "envsubst":  # yq evaluates its keys
                found += _call(tokens, at)
    return found


def _call(tokens: list[str], at: int) -> list[Effect]:
    name = tokens[at]
    if name in ("import", "include", "modulemeta"):
        return [("opaque", "loads a module")]
    if name != "ENV":
        function = any(sign in name for sign in _SIGNS) and regex(_FUNCTION).fullmatch(name)
        if not function:
            return []
        name = function[1]
    if name in ("eval", "system"):
        return [("opaque", "runs code that it builds")]
    opening, argument, closing = tokens[at + 1 : at + 4]
    if "load" in name:
        path = _text(argument) if (opening, closing) == ("(", ")") else ""
        return [("read", path) if path else ("opaque", "reads a file whose name it builds")]
    if name == "envsubst":
        return [("variable", "*")]
    if opening == "(":
        plain = closing == ")" and argument.isidentifier()
        return [("variable", argument) if plain else ("opaque", "reads a variable with an odd name")]
    if opening == "." or (opening, closing) == ("[", "]"):
        return [("variable", _text(argument) or "*")]
    return [("variable", opening[1:] if opening[0] == "." and opening != ".." else "*")]


def _text(token: str) -> str:
    """The value of a string token without escapes, or ""."""
    return token[1:-1] if token[0] == '"' and "\\" not in token else ""
