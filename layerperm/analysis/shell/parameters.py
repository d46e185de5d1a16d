"""The operators of `${name…}`."""

from __future__ import annotations

from layerperm.analysis.shell.expand import element_at
from layerperm.analysis.shell.globs import pattern_of
from layerperm.analysis.shell.state import elements, merge
from layerperm.analysis.shell.syntax import Bare, Parameter
from layerperm.analysis.values import NUMBER, PATH, WORD, Unknown, concatenate, made_from, unknown
from layerperm.model import HOLE
from layerperm.wildcard import glob_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.shell.expand import Expansion
    from layerperm.analysis.shell.state import Value
    from layerperm.analysis.shell.syntax import Part

_LONGEST_TRIMMED = 512


def operate(expansion: Expansion, part: Parameter) -> Value:
    value, operator = _selected(expansion, part), part.operator
    before = expansion.state
    pieces = [each if isinstance(each, str) else expansion.joined([each]) for each in part.operand]
    # The operand may never be expanded, so what it assigns is in doubt.
    expansion.state = merge(expansion.state, before) or before
    operand = concatenate(pieces)
    expansion.shell.spend(0, len(operand) + sum(map(len, elements(value))) + len(elements(value)))
    several = _is_several(part) or any(_is_several(each) for each in part.operand)
    vague = made_from(f"${{{part.name}…}}", [*elements(value), operand], splits=several)
    if operator == "@" and operand == "P":
        # Escapes in a prompt can spell a substitution, so even plain text is in doubt.
        shown = value if type(value) is str and "$" in value else vague
        expansion.shell.hidden_code(shown, before, expansion.span)
    elif operator == ":":
        expansion.calculate(operand)
    if part.prefix == "#":
        return unknown(vague, NUMBER, may_be_empty=False)
    if not operator or operator in (":?", "?", "*"):
        return value
    if operator in (":-", "-", ":=", "=", ":+", "+"):
        return _with_default(expansion, part, value, operand, vague)
    if isinstance(value, Unknown) and value.shape in (WORD, NUMBER) and operator in ("%", "%%"):
        return value.but(outline=HOLE, may_be_empty=True) if value.outline == HOLE else vague
    if operator == ":" and part.name == "@" and isinstance(value, list) and type(operand) is not Unknown:
        counted = not any(isinstance(word, Unknown) and word.splits for word in value)
        if counted and operand in tuple("123456789"):
            return value[int(operand) - 1 :]
    if type(value) is not str or len(value) > _LONGEST_TRIMMED or _takes_all(part):
        return vague
    if not all(isinstance(each, str) for each in part.operand) or "note glob" in before.variables:
        return vague
    expansion.shell.spend(0, len(value) * (len(operand) + 1))
    edited = _edited(value, operator, pieces)
    return vague if edited is None else edited


def _takes_all(part: Parameter) -> bool:
    return part.name in ("@", "*") or part.subscript in (["@"], ["*"]) or part.operator == "*"


def _is_several(part: Part) -> bool:
    """Whether it may give several words, or none, even between double quotes."""
    if not isinstance(part, Parameter) or part.prefix == "#":
        return False
    return _takes_all(part) or part.prefix == "!" or any(_is_several(each) for each in part.operand)


def _selected(expansion: Expansion, part: Parameter) -> Value:
    value = expansion.variable(part.name)
    subscript = None if part.subscript is None else expansion.joined(part.subscript)
    if subscript is not None and subscript not in ("@", "*"):
        check_subscript(expansion, part.name, subscript)
    if part.prefix == "!":
        if part.operator == "*" or (subscript in ("@", "*") and not part.operator):
            keyed = f"note keyed {part.name}" in expansion.state.variables or part.operator == "*"
            return unknown("${!…}", splits=True) if keyed else unknown("${!…}", NUMBER, splits=True)
        if type(value) is str and value.isidentifier() and subscript is None:
            return operate(expansion, Parameter(value, part.quoted))
        name = value if isinstance(value, str) else unknown("?")
        expansion.shell.hidden_code(name, expansion.state, expansion.span)
        return unknown("${!…}", secret="*", splits=True)
    if subscript in ("@", "*") or part.name in ("@", "*"):
        if isinstance(value, Unknown):
            return value.but(splits=True)
        starred = "*" in (subscript, part.name) and part.quoted
        return expansion.star(value) if starred and isinstance(value, list) else value
    if isinstance(value, str) and subscript is None:
        return value
    if isinstance(value, Unknown):
        return value.but(may_be_empty=True) if value.outline == HOLE else value.vague()
    index = subscript or "0"
    if type(index) is str and index.isascii() and index.isdigit() and str(int(index[:9])) == index:
        return element_at(value if isinstance(value, list) else [value], int(index))
    return made_from("?", elements(value))


def check_subscript(expansion: Expansion, array: str, subscript: str) -> None:
    """A subscript is arithmetic. So is a key, in a bash too old for `declare -A`."""
    variables = expansion.state.variables
    plain = type(subscript) is str and subscript.isidentifier() and subscript not in variables
    if not (plain and f"note keyed {array}" in variables):
        expansion.calculate(subscript)


def _with_default(expansion: Expansion, part: Parameter, value: Value, operand: str, vague: Unknown) -> Value:
    operator = part.operator
    alternative = made_from(vague, [operand], splits=vague.splits)
    # Quotes and tildes in the operand would need the whole of word expansion again.
    if not part.quoted and part.operand:
        plain = operand and "IFS" not in expansion.state.variables
        if not plain or any(mark in operand for mark in "~ \t\n*?[(\\"):
            operand = alternative
    elif "~" in operand[:1]:
        operand = alternative
    if type(value) is str and (value or operator[0] == ":") and not vague.splits:
        result = ("" if not value else operand) if operator[-1] == "+" else value or operand
    elif operator[-1] == "+":
        result = alternative  # tells only whether it is set
    elif not isinstance(value, Unknown) or vague.splits:
        result = vague
    elif (
        value.shape in (WORD, NUMBER) and value.outline == HOLE and type(operand) is str and operand.isdigit()
    ):
        result = value
    else:
        result = value if value.shape == PATH and not value.may_be_empty else vague
    if operator[-1] == "=" and result is not value:
        if part.prefix:
            expansion.shell.hidden_code(vague, expansion.state, expansion.span)
        kept = result if part.subscript is None else vague.but(is_array=True)
        expansion.state = expansion.shell.assign(expansion.state, part.name, kept, expansion.span)
    return result


def _edited(value: str, operator: str, pieces: list[str]) -> str | None:
    operand = "".join(pieces)
    if any(mark in operand for mark in "(~\\&["):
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
        if old and not any(mark in old for mark in "*?#%") and len(new) < 64:
            return value.replace(old, new, 1 if operator == "/" else -1)
    if operator in ("^^", ",,") and not operand and value.isascii():
        return value.upper() if operator == "^^" else value.lower()
    numbers = operand.split(":")
    decimal = all(number.isdigit() and (number == "0" or number[0] != "0") for number in numbers)
    if operator == ":" and len(numbers) < 3 and decimal and len(operand) < 10 and (value + operand).isascii():
        rest = value[int(numbers[0]) :]
        return rest[: int(numbers[1])] if len(numbers) == 2 else rest
    return None
