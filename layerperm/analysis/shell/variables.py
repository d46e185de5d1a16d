"""Assignments, and the builtins that set variables."""

from __future__ import annotations

from layerperm.analysis.programs.effects import apply_role
from layerperm.analysis.shell import environment
from layerperm.analysis.shell.printing import formatted
from layerperm.analysis.shell.streams import as_lines
from layerperm.analysis.values import PATH, TEXT, Unknown, after, concatenate, outline, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.shell import syntax
    from layerperm.analysis.shell.expand import Expansion
    from layerperm.analysis.shell.state import Outcome, State, Value


def run_with_assignments(use: Invocation, node: syntax.Simple) -> Outcome:
    shell, before = use.shell, use.state
    expansion = shell.expansion(before, use.action.span)
    for each in node.assignments or ():
        value = _value_of(expansion, each)
        expansion.state = shell.assign(expansion.state, each.name, value, use.action.span, use)
        if use.words and (each.name, use.words[0]) != ("IFS", "read"):
            expansion.state = export(use, expansion.state, each.name, value, for_command=True)
        elif "note export *" in before.variables:
            shell.call.add(use.action)
            expansion.state = export(use, expansion.state, each.name, value)
    arrays = [(each.name, _value_of(expansion, each)) for each in node.arrays or ()]
    use.state = expansion.state
    if not use.words:
        return use.state, use.state
    outcome = shell.dispatch(use)
    # The values were for this command alone, except where a shell keeps them.
    names = [each.name for each in node.assignments or ()]
    results = []
    for state in outcome:
        if state is expansion.state and not arrays and use.name not in (":", "eval", "export"):
            state = before
        elif state and use.name == "read":
            state = state.without("IFS") if "IFS" not in before.variables else state.forgetting(names, before)
        elif state:
            state = state.forgetting(names, before)
        for name, value in arrays:
            state = state and shell.assign(state, name, value, use.action.span, use)
        results.append(state)
    return results[0], results[1]


def _value_of(expansion: Expansion, assignment: syntax.Assignment) -> Value:
    if assignment.elements is not None:
        elements = expansion.words(assignment.elements)
        keyed = False
        for word in assignment.elements:
            text = word if isinstance(word, str) else word.source
            if text.startswith("[") and "]=" in text.replace("]+=", "]="):
                keyed = True
                expansion.calculate(text[1 : text.index("]")])
        old = expansion.variable(assignment.name) if assignment.append else []
        if keyed or not isinstance(old, list):
            return _anything(assignment.name, elements)
        return old + elements
    value = expansion.text(assignment.value, assigned=True)
    old = expansion.state.variables.get(assignment.name)
    if assignment.subscript is not None:
        expansion.calculate(expansion.joined(assignment.subscript))
    if assignment.subscript is not None or isinstance(old, list):
        return _anything(assignment.name, [value])
    if assignment.append:
        value = concatenate([old if old is not None else unknown("?"), value])
        expansion.shell.spend(0, len(value))
    return value


def _anything(name: str, made_from: Sequence[str]) -> Unknown:
    value = concatenate([unknown("?"), *made_from])
    assert isinstance(value, Unknown)
    return value.vague().but(f"${name}", splits=False)


def export(use: Invocation, state: State, name: str, value: Value | None, for_command: bool = False) -> State:
    """Programs read variables that we know nothing of, so only listed ones are harmless."""
    if not environment.is_harmless(name, value):
        use.raise_risk("write", f"sets {name}")
        if for_command:
            use.assignments += (f"{name}={value}",)
    return state.noting(f"export {name}", "")


def check_name(expansion: Expansion, name: str) -> str:
    """The variable that a word names, after bash has evaluated any subscript in it. Empty if unknown."""
    base, bracket, subscript = name.partition("[")
    if isinstance(name, Unknown):
        expansion.shell.hidden_code(name, expansion.state, expansion.span)
        expansion.state = expansion.state.noting("untracked *", "")
        return ""
    if bracket:
        expansion.calculate(subscript.removesuffix("]"))
        expansion.state = expansion.state.setting(base, unknown(f"${base}"))
        return ""
    return base


def _set(use: Invocation, values: Sequence[tuple[str, Value]]) -> Outcome:
    expansion = use.shell.expansion(use.state, use.action.span)
    for word, value in values:
        if name := check_name(expansion, word):
            expansion.state = use.shell.assign(expansion.state, name, value, use.action.span, use)
    return expansion.state, expansion.state


def _options(use: Invocation, with_values: str = "") -> tuple[dict[str, str], list[str]]:
    """A builtin's option letters with their values, and its other words."""
    options, words = {}, list(use.words[1:])
    while words and outline(words[0])[:1] in ("-", "+") and len(words[0]) > 1:
        word = words.pop(0)
        if word == "--":
            break
        if type(word) is Unknown:
            return options, [word, *words]
        for place, letter in enumerate(word[1:], 2):
            options[letter] = ""
            if letter in with_values:
                options[letter] = word[place:] or (words.pop(0) if words else "")
                break
    return options, words


def declare(use: Invocation) -> Outcome:
    """`export`, `local`, `declare`, `typeset` and `readonly`."""
    options, words = _options(use)
    shell, span = use.shell, use.action.span
    if "f" in options or "F" in options:
        return use.state, use.state
    if "p" in options or not words:
        for word in words or ["*"]:
            apply_role(use, "variable", word)
        if "p" in options and use.name != "export":
            return use.state, use.state
    expansion = shell.expansion(use.state, span)
    if use.name != "export" and ("n" in options or "i" in options):
        # References and integers make later, innocent-looking assignments do more.
        shell.hidden_code(unknown(use.source), use.state, span)
        expansion.state = expansion.state.noting("untracked *", "")
    for word in words:
        written, equals, _ = outline(word).partition("=")
        name = check_name(expansion, unknown(word) if "\0" in written else written.removesuffix("+"))
        if not name:
            continue
        state, value = expansion.state, after(word, len(written) + 1)
        if isinstance(value, Unknown):
            value = value.but(splits=False)
        if outline(value)[:1] == "(" or (type(value) is Unknown and options.keys() & {"a", "A"}):
            shell.hidden_code(value, state, span)
            value = unknown(value)
        if written.endswith("+") or options.keys() & {"l", "u", "c"} or (not equals and use.name == "local"):
            value, equals = _anything(name, [value]), "="
        if equals:
            state = shell.assign(state, name, value, span, use)
        if use.name == "export" or "x" in options or "note export *" in state.variables:
            state = export(use, state, name, value if equals else None)
        if use.name == "readonly" or options.keys() & {"r", "l", "u", "c", "A"}:
            state = state.noting(f"untracked {name}", "")
        if use.name in ("local", "declare", "typeset") and "g" not in options:
            shell.locals.append(name)
        expansion.state = state
    # `local` fails outside a function, and then sets nothing.
    end = expansion.state
    if use.name == "local" and not shell.calling:
        end = end.forgetting(shell.locals, use.state)
    return end, end


def read(use: Invocation) -> Outcome:
    options, names = _options(use, "adinNptu")
    fed = use.stdin_text()
    line = as_lines(fed) if fed is not None and not options.keys() & {"u", "n", "N"} else unknown("?")
    if use.stdin and use.stdin.file:
        line = line.but(sources=[use])
    whole = len(names) == 1 and "a" not in options and options.get("d", "") == ""
    if not whole and line.shape == PATH:
        line = line.vague()
    names += [options["a"]] if "a" in options else [] if names else ["REPLY"]
    return _set(use, [(name, line.but(f"${name}", splits=False, may_be_empty=not whole)) for name in names])


def mapfile(use: Invocation) -> Outcome:
    options, names = _options(use, "dnOsuCc")
    if "C" in options:
        use.run_shell(options["C"])
    lines = as_lines(use.stdin_text() or unknown("?")) if options.keys() <= {"t"} else unknown("?")
    return _set(use, [(name, lines) for name in names or ["MAPFILE"]])


def printf(use: Invocation) -> Outcome | None:
    first = use.words[1] if len(use.words) > 1 else ""
    if isinstance(first, Unknown) and first.may_be_option and (first.splits or len(use.words) > 2):
        return _set(use, [(first, first)])
    if not first.startswith("-v"):
        return None
    options, words = _options(use, "v")
    text = formatted(words)
    use.printed = ""
    return _set(use, [(options.get("v", first), _anything("v", words) if text is None else text)])


def unset(use: Invocation) -> Outcome:
    options, names = _options(use)
    expansion = use.shell.expansion(use.state, use.action.span)
    for word in names:
        name = check_name(expansion, word)
        state = expansion.state
        if name in state.functions:
            state = state.defining(name, (None,) if "f" in options else (*state.functions[name], None))
        if name == "PATH":  # bash then looks in the current folder
            state = use.shell.assign(state, name, "", use.action.span, use)
        elif name and "f" not in options:
            # Unsetting a local uncovers the value beneath it.
            known = not use.shell.calling and f"note untracked {name}" not in state.variables
            state = (
                state.without(name) if name == "IFS" else state.setting(name, "" if known else unknown(name))
            )
        expansion.state = state
    return expansion.state, expansion.state


def set_options(use: Invocation) -> Outcome:
    """`set`, and `shopt`: options that change how later words expand are noted."""
    state, words = use.state, use.words[1:]
    if not words and use.name == "set":
        apply_role(use, "variable", "*")
    options, rest = _options(use, "o" if use.name == "set" else "")
    names = [*options, *(word for word in words if not word.startswith("-"))]
    if not use.known and "--" not in words[:1]:
        use.shell.hidden_code(unknown(use.source), state, use.action.span)
    if any(name in ("k", "keyword", "expand_aliases", "cdable_vars", "autocd") for name in names):
        use.shell.hidden_code(unknown(use.source), state, use.action.span)
    if "a" in names or "allexport" in names:
        state = state.noting("export *", "")
    if any(name in ("f", "B", "braceexpand") or "glob" in name for name in names):
        state = state.noting("glob", "")
    if "P" in names or "physical" in names:
        state = state.noting("physical", "")
    if use.name == "set" and (rest or "--" in words):
        state = state.setting("@", rest)
    return state, state


def shift(use: Invocation) -> Outcome:
    arguments = use.state.variables.get("@")
    count = use.words[1] if len(use.words) > 1 else "1"
    if isinstance(arguments, list) and count in ("1", "2", "3") and int(count) <= len(arguments):
        if not any(isinstance(word, Unknown) and word.splits for word in arguments[: int(count)]):
            state = use.state.setting("@", arguments[int(count) :])
            return state, state
    state = use.state.setting("@", _anything("@", arguments if isinstance(arguments, list) else ()))
    return state, state


def let(use: Invocation) -> Outcome:
    expansion = use.shell.expansion(use.state, use.action.span)
    for word in use.words[1:]:
        expansion.calculate(word)
    return expansion.state, expansion.state


def getopts(use: Invocation) -> Outcome:
    return _set(use, [(name, unknown("?")) for name in use.words[2:3]])


def wait(use: Invocation) -> Outcome:
    options, _ = _options(use, "p")
    return _set(use, [(options["p"], unknown("?"))] if "p" in options else [])


def test(use: Invocation) -> Outcome:
    """`test -v` evaluates a subscript, and an unknown word could be `-v`."""
    expansion = use.shell.expansion(use.state, use.action.span)
    for previous, word in zip(use.words, use.words[1:], strict=False):
        loose = isinstance(word, Unknown) and word.shape == TEXT
        could_be_v = isinstance(previous, Unknown) and previous.may_be_option and (loose or "[" in word)
        if (
            previous == "-v"
            or could_be_v
            or (isinstance(word, Unknown) and loose and word.splits and word.sources)
        ):
            check_name(expansion, word)
    return expansion.state, expansion.state
