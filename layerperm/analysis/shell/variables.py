"""The builtins that set variables."""

from __future__ import annotations

from collections import deque
from itertools import zip_longest

from layerperm.analysis.programs.effects import apply_role
from layerperm.analysis.shell.assignments import export, export_implicitly
from layerperm.analysis.shell.printing import formatted
from layerperm.analysis.shell.state import elements, is_array, merge
from layerperm.analysis.shell.streams import as_lines
from layerperm.analysis.values import TEXT, Unknown, after, made_from, outline, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.shell.expand import Expansion
    from layerperm.analysis.shell.state import Outcome, State, Value


def check_name(expansion: Expansion, name: str) -> str:
    """The variable that a word names, after bash has evaluated any subscript in it. Empty if unknown."""
    base, bracket, subscript = name.partition("[")
    if isinstance(name, Unknown):
        expansion.shell.hidden_code(name, expansion.state, expansion.span)
        expansion.state = expansion.state.noting("untracked *", "")
        return ""
    if bracket:
        expansion.calculate(subscript.removesuffix("]"))
        expansion.state = expansion.shell.assign(
            expansion.state,
            base,
            made_from(f"${base}", elements(expansion.variable(base)), is_array=True),
            expansion.span,
        )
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
    options: dict[str, str] = {}
    words = deque(use.words[1:])
    while words and outline(words[0])[:1] in ("-", "+") and len(words[0]) > 1:
        word = words.popleft()
        if word == "--":
            break
        if type(word) is Unknown:
            return options, [word, *words]
        for place, letter in enumerate(word[1:], 2):
            options[letter] = ""
            if letter in with_values:
                options[letter] = word[place:] or (words.popleft() if words else "")
                break
    return options, list(words)


def declare(use: Invocation) -> Outcome:
    """`export`, `local`, `declare`, `typeset` and `readonly`."""
    options, words = _options(use)
    shell, span = use.shell, use.action.span
    if "f" in options or "F" in options:
        if "r" in options or use.name == "readonly":  # a later definition would be ignored
            shell.hidden_code(unknown(use.source), use.state, span)
        return use.state, use.state
    if "p" in options or not words:
        for word in words or ["*"]:
            held = made_from("?", elements(use.state.variables.get(word)))
            apply_role(use, "variable", held.secret or word)
        if "p" in options and use.name not in ("export", "readonly"):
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
        value = after(word, len(written) + 1) if equals else None
        expansion.state = _declare_one(use, expansion, options, name, value, written.endswith("+"))
    # `local` fails outside a function, and a global may be hidden by a local.
    fails = (use.name == "local" and not shell.in_function) or ("g" in options and shell.in_function)
    end = merge(expansion.state, use.state) if fails else expansion.state
    return end, end


def _declare_one(
    use: Invocation,
    expansion: Expansion,
    options: dict[str, str],
    name: str,
    value: str | None,
    appends: bool,
) -> State:
    shell, state, span = use.shell, expansion.state, use.action.span
    old = expansion.variable(name)
    is_local = use.name in ("local", "declare", "typeset") and "g" not in options and shell.in_function
    if isinstance(value, Unknown):
        value = value.but(splits=False)
    # For an array, bash reads a value in parentheses as its elements, and expands them.
    array = bool(options.keys() & {"a", "A"}) or is_array(old) or old == []
    if value is not None and array and outline(value)[:1] in ("(", "\0"):
        shell.hidden_code(value, state, span)
        value = made_from(value, [value], is_array=True)
    if options.keys() & {"l", "u", "c"} or appends or (value is None and is_local):
        kept = elements(old) if name in state.variables or name.isupper() else ()
        value = made_from(f"${name}", [*kept, value or ""])
    if value is not None:
        state = shell.assign(state, name, value, span, use)
    elif "a" in options and name not in state.variables:
        state = state.setting(name, made_from(f"${name}", elements(old), is_array=True))
    if use.name == "export" or "x" in options:
        state = export(use, state, name, value)
    elif "note export *" in state.variables:
        state = export_implicitly(use, state, name, value)
    if "n" in options or any(word.startswith("+") for word in use.words[1:3]) or is_local:
        state = state.forgetting([f"note export {name}"], state.elsewhere())
    if use.name == "readonly" or options.keys() & {"r", "l", "u", "c", "A"}:
        state = state.noting(f"untracked {name}", "")
    if "A" in options:
        state = state.noting(f"keyed {name}", "")
    if is_local:
        shell.locals.append(name)
    return state


def read(use: Invocation) -> Outcome:
    options, names = _options(use, "adinNptu")
    line = _line(use)
    separators = use.shell.expansion(use.state, use.action.span).separators()
    text = use.stdin_text()
    if (
        type(text) is str
        and options.keys() <= {"r"}
        and separators == " \t\n"
        and names
        and _is_plain_line(text)
    ):
        fields = text.split(None, len(names) - 1)
        return _set(use, [(name, field.rstrip()) for name, field in zip_longest(names, fields, fillvalue="")])
    tears = options.keys() & {"n", "N", "t"} or options.get("d")
    whole = len(names) <= 1 and "a" not in options and separators is not None and not separators.strip()
    if tears or "u" in options or not whole:
        line = line.vague()
    if tears:
        use.state = use.state.noting("torn line", "")
    values = [(options["a"], line.but(is_array=True))] if "a" in options else []
    values += [(name, line.but(f"${name}", may_be_empty=False)) for name in names or ["REPLY"]]
    good, _ = _set(use, values)
    if good is None:
        return None, None
    # At the end of its input it fails, and empties the variables.
    bad = good
    for name, _ in values:
        if isinstance(value := good.variables.get(name), Unknown):
            bad = bad.setting(name, value.but(may_be_empty=True))
    return good, bad


def _is_plain_line(text: str) -> bool:
    return text.endswith("\n") and text[:-1].isprintable() and "\\" not in text


def _line(use: Invocation) -> Unknown:
    """Any line of the command's input."""
    line = as_lines(use.stdin_text() or unknown("?")).but(splits=False)
    if use.stdin and use.stdin.file:
        return line.but(sources=[use])
    return line.vague() if "note torn line" in use.state.variables else line


def mapfile(use: Invocation) -> Outcome:
    options, names = _options(use, "dnOsuCc")
    if "C" in options:
        use.flag("hidden-code", "runs a command for the lines that it reads")
        use.run_shell(options["C"])
    lines = (_line(use) if options.keys() == {"t"} else _line(use).vague()).but(is_array=True)
    return _set(use, [(name, lines) for name in names or ["MAPFILE"]])


def printf(use: Invocation) -> Outcome | None:
    first = use.words[1] if len(use.words) > 1 else ""
    if isinstance(first, Unknown) and first.may_be_option and (first.splits or len(use.words) > 2):
        return _set(use, [(first, first)])
    if not first.startswith("-v") and not any(map(_assigns_a_count, use.words[1:3])):
        return None
    options, words = _options(use, "v")
    values = [(word, unknown("?")) for word in words[1:]] if words and _assigns_a_count(words[0]) else []
    if "v" in options:
        text = formatted(words)
        use.shell.spend(0, len(text or ""))
        use.printed = ""
        values.append((options["v"], text if type(text) is str else made_from("?", words)))  # type: ignore[arg-type]
    return _set(use, values)


def _assigns_a_count(form: str) -> bool:
    """`%n` takes the name of a variable."""
    return any(rest.lstrip("#'-+ 0123456789.*hjlLtz")[:1] == "n" for rest in form.split("%")[1:])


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
            if use.shell.in_function or f"note untracked {name}" in state.variables or options.keys() - {"v"}:
                state = state.setting(
                    name, made_from(f"${name}", elements(expansion.variable(name)), is_array=True)
                )
            else:
                state = state.setting(name, [])
            state = state.without(f"note export {name}")
        expansion.state = state
    return expansion.state, expansion.state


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
