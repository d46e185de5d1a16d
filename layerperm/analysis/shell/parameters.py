"""The operators of `${name…}`."""

from __future__ import annotations

from layerperm.analysis.shell.globs import pattern_of
from layerperm.analysis.shell.syntax import Bare, Parameter
from layerperm.analysis.values import NUMBER, PATH, WORD, Unknown, concatenate, unknown
from layerperm.wildcard import glob_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.expand import Expansion
    from layerperm.analysis.shell.state import Value

_LONGEST_TRIMMED = 512


def operate(expansion: Expansion, part: Parameter) -> Value:
    value, operator = _selected(expansion, part), part.operator
    before = expansion.state
    pieces = [each if isinstance(each, str) else expansion.joined([each]) for each in part.operand]
    # The operand may never be expanded, so what it assigns is in doubt.
    if expansion.state is not before:
        expansion.state = expansion.state.forgetting(list(expansion.state.variables), before)
    operand = concatenate(pieces)
    vague = concatenate([unknown(""), *(value if isinstance(value, list) else [value]), operand])
    assert isinstance(vague, Unknown)
    vague = vague.vague().but(f"${{{part.name}…}}", splits=isinstance(value, list))
    if operator == "@" and operand == "P":
        expansion.shell.hidden_code(value if isinstance(value, str) else vague, before, expansion.span)
    elif operator == ":":
        expansion.calculate(operand)
    if part.prefix == "#":
        return unknown(vague, NUMBER, may_be_empty=False)
    if not operator or operator in (":?", "?"):
        return value
    if operator in (":-", "-", ":=", "=", ":+", "+"):
        return _with_default(expansion, part, value, operand, vague)
    if isinstance(value, Unknown) and value.shape in (WORD, NUMBER) and operator in ("%", "%%"):
        return value.but(outline="\0")
    if isinstance(value, list) or isinstance(value, Unknown) or isinstance(operand, Unknown):  # noqa: SIM101
        return vague
    plain = all(isinstance(each, str) for each in part.operand) and len(value) <= _LONGEST_TRIMMED
    edited = _edited(value, operator, pieces) if plain else None
    return vague if edited is None else edited


def _selected(expansion: Expansion, part: Parameter) -> Value:
    value = expansion.variable(part.name)
    subscript = None if part.subscript is None else expansion.joined(part.subscript)
    if subscript is not None and subscript not in ("@", "*"):
        expansion.calculate(subscript)
    if part.prefix == "!":
        if part.operator == "*" or subscript in ("@", "*"):
            return unknown("${!…}", WORD, splits=True)
        if type(value) is str and value.isidentifier():
            return operate(expansion, Parameter(value, part.quoted))
        expansion.shell.hidden_code(
            value if isinstance(value, str) else unknown("?"), expansion.state, expansion.span
        )
        return unknown("${!…}", secret="*")
    if subscript in ("@", "*") or part.name in ("@", "*"):
        if isinstance(value, Unknown):
            return value.but(splits=True)
        starred = "*" in (subscript, part.name) and part.quoted
        return expansion.star(value) if starred and isinstance(value, list) else value
    elements = value if isinstance(value, list) else [value]
    if isinstance(value, Unknown) or (subscript is None and isinstance(value, str)):
        return value
    index = subscript or "0"
    if type(index) is str and index.isascii() and index.isdigit() and str(int(index[:9])) == index:
        if not any(isinstance(element, Unknown) for element in elements):
            return elements[int(index)] if int(index) < len(elements) else ""
    whole = concatenate([unknown("?"), *elements])
    assert isinstance(whole, Unknown)
    return whole.vague()


def _with_default(expansion: Expansion, part: Parameter, value: Value, operand: str, vague: Unknown) -> Value:
    operator = part.operator
    # Quotes and tildes in the operand would need the whole of word expansion again.
    if type(operand) is str and not part.quoted and any(mark in operand for mark in "~ \t\n*?["):
        operand = unknown(operand)
    if isinstance(value, str) and type(value) is not Unknown and (value or operator[0] == ":"):
        result = ("" if not value else operand) if operator[-1] == "+" else value or operand
    elif operator[-1] == "+":
        result = concatenate([unknown("?", WORD), operand])  # tells only whether it is set
        assert isinstance(result, Unknown)
        result = result.but(outline="\0") if operand.isalnum() else result.vague()
    elif isinstance(value, Unknown) and value.shape in (WORD, NUMBER) and operand.isalnum():
        result = value.but(outline="\0", shape=WORD if not operand.isdigit() else value.shape)
    elif isinstance(value, Unknown) and value.shape == PATH and not value.may_be_empty:
        result = value
    else:
        result = vague
    if operator[-1] == "=":
        expansion.state = expansion.shell.assign(expansion.state, part.name, result, expansion.span)
    return result


def _edited(value: str, operator: str, pieces: list[str]) -> str | None:
    operand = "".join(pieces)
    if any(mark in operand for mark in "(~\\&"):
        return None
    if operator in ("#", "##", "%", "%%"):
        pattern = pattern_of(pieces)
        sizes = range(len(value) + 1)
        for size in reversed(sizes) if len(operator) == 2 else sizes:
            cut = size if operator[0] == "#" else len(value) - size
            kept, taken = (value[cut:], value[:cut]) if operator[0] == "#" else (value[:cut], value[cut:])
            if glob_fits(pattern, taken):
                return kept
        return value
    if operator in ("/", "//") and all(type(piece) is Bare for piece in pieces):
        old, _, new = operand.partition("/")
        if old and not any(mark in old for mark in "*?[") and len(new) < 64:
            return value.replace(old, new, 1 if operator == "/" else -1)
    if operator in ("^^", ",,") and not operand and value.isascii():
        return value.upper() if operator == "^^" else value.lower()
    numbers = operand.split(":")
    if operator == ":" and len(numbers) < 3 and value.isascii():
        if all(
            number.isascii() and number.isdigit() and (number == "0" or number[0] != "0")
            for number in numbers
        ):
            rest = value[int(numbers[0][:9]) :]
            return rest[: int(numbers[1][:9])] if len(numbers) == 2 else rest
    return None
