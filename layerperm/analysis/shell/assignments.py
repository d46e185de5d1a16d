"""Sets variables: for the shell, for one command, and for the programs that it starts."""

from __future__ import annotations

import os

from layerperm.analysis.findings import finding
from layerperm.analysis.programs.invocation import Invocation
from layerperm.analysis.shell import environment
from layerperm.analysis.shell.state import elements, is_array, merge
from layerperm.analysis.values import Unknown, concatenate, made_from, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.call import Span
    from layerperm.analysis.shell import syntax
    from layerperm.analysis.shell.evaluate import Evaluator
    from layerperm.analysis.shell.expand import Expansion
    from layerperm.analysis.shell.state import Outcome, State, Value

_INTEGERS = ("RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD", "BASHPID")
#: In some shells an assignment in front of these outlasts them.
_SPECIAL_BUILTINS = frozenset(
    (
        *(":", ".", "source", "eval", "exec", "export", "readonly", "set", "shift", "trap", "unset", "times"),
        *("break", "continue", "return", "declare", "typeset", "local", "function"),
    )
)


def assign(
    shell: Evaluator, state: State, name: str, value: Value, span: Span, by: Invocation | None = None
) -> State:
    shell.weigh(state)
    shell.spend(0, 32)
    if environment.steers(name) and not environment.is_harmless(name, value):
        _record_steering(shell, state, name, value, span, by)
    elif name in _INTEGERS:
        expansion = shell.expansion(state, span)
        for word in elements(value):
            expansion.calculate(word)
        state = expansion.state
    old = state.variables.get(name)
    if f"note untracked {name}" in state.variables or (isinstance(value, str) and is_array(old)):
        value = made_from(f"${name}", [*elements(old), *elements(value)], is_array=True)
    return state.setting(name, value)


def _record_steering(
    shell: Evaluator, state: State, name: str, value: Value, span: Span, by: Invocation | None
) -> None:
    # zsh ties `path` to PATH, but people use the name for any file.
    if name == "path" and type(value) is str and value:
        targets = shell.locate(value, state)
        if all(each.real and not os.path.isdir(each.real) for each in targets) and not shell.changed_paths():
            return
    if by is None or not by.words:
        by = Invocation([f"{name}={' '.join(elements(value))}"], shell, state, span)
        by.name = by.source = by.words[0]
        shell.call.add(by.action)
    shell.spend(0, len(by.action.findings))
    by.action.add(finding("environment", f"sets {name}, which changes what runs", name))
    for word in elements(value):
        if environment.redefines_commands(name):
            shell.hidden_code(unknown(word), state, span)
        elif environment.is_expanded_again(name):
            shell.hidden_code(unknown(word) if "\\0" in word else word, state, span)
        elif environment.holds_a_command(name):
            shell.run_code(word, by, state.for_child(), False)


def export(use: Invocation, state: State, name: str, value: Value | None, for_command: bool = False) -> State:
    """Programs read variables that we know nothing of, so only listed ones are harmless."""
    if not environment.is_harmless(name, value):
        use.raise_risk("write", f"sets {name}")
        if for_command:
            use.shell.spend(0, len(use.assignments) + len(value or ""))
            use.assignments += (f"{name}={value}",)
    return state.noting(f"export {name}", "")


def export_implicitly(use: Invocation, state: State, name: str, value: Value | None) -> State:
    """Export because of `set -a`, which may be on for only some of the ways here."""
    exported = export(use, state, name, value)
    return exported if state.note("export *") == "" else merge(exported, state) or state


def passed_on(wrapper: Invocation, state: State) -> State:
    """What a command gets from a wrapper that may clear the environment, as `env -i` and `sudo` do."""
    options = [word for word in wrapper.words[1:] if word.startswith("-")]
    if wrapper.name in ("env", "exec") and not (options and (wrapper.options or wrapper.words[1] in options)):
        return state
    wrapper.shell.weigh(state, 8)
    given = {word.partition("=")[0] for word in wrapper.words if "=" in word}
    names = [name for name in state.variables if " " not in name and name not in given]
    return state.forgetting(names, state.elsewhere())


def run_with_assignments(use: Invocation, node: syntax.Simple) -> Outcome:
    shell, span, start = use.shell, use.action.span, use.state
    may_not_run = shell.connect(use, node) if use.words else False
    expansion = shell.expansion(use.state, span)
    keyed = any(word.startswith("-") and "A" in word for word in use.words) and node.arrays
    for each in (node.arrays or ()) if keyed else ():
        expansion.state = expansion.state.noting(f"keyed {each.name}", "")
    arrays = [(each.name, _value_of(expansion, each)) for each in node.arrays or ()]
    before = expansion.state
    for each in node.assignments or ():
        value = _value_of(expansion, each)
        expansion.state = assign(shell, expansion.state, each.name, value, span, use)
        if use.words and (each.name, use.words[0]) != ("IFS", "read"):
            expansion.state = export(use, expansion.state, each.name, value, for_command=True)
        elif not use.words and "note export *" in before.variables:
            shell.call.add(use.action)
            expansion.state = export_implicitly(use, expansion.state, each.name, value)
    expansion.record_listings(None)
    use.state = during = expansion.state
    if not use.words:
        # Shells differ on whether the redirects see the new values.
        use.state = (merge(during, before) or during) if node.redirects else during
        may_not_run = shell.connect(use, node)
        return during, merge(during, start) if may_not_run else during
    results = []
    for state in shell.dispatch(use):
        if state:
            state = _taken_back(use, state, before, during, [each.name for each in node.assignments or ()])
            for name, value in arrays:
                declared = assign(shell, state, name, value, span, use)
                # `local` outside a function fails, and `-g` may be hidden by a local.
                fails = (use.name == "local" and not shell.in_function) or "-g" in use.words
                state = (merge(declared, state) or state) if fails else declared
        results.append(state)
    return results[0], merge(results[1], start) if may_not_run else results[1]


def _taken_back(use: Invocation, state: State, before: State, during: State, names: list[str]) -> State:
    """The state once the values that were for this command alone have ended."""
    use.shell.weigh(state, 2 * len(names))
    for name in names:
        keys = (name, f"note export {name}")
        if use.name in _SPECIAL_BUILTINS or state.variables.get(name) is not during.variables.get(name):
            state = state.forgetting(keys, before)
        else:
            state = state.restoring(keys[0], before).restoring(keys[1], before)
    return state


def _value_of(expansion: Expansion, assignment: syntax.Assignment) -> Value:
    name = assignment.name
    if assignment.subscript is not None:
        _check_key(expansion, name, expansion.joined(assignment.subscript))
    if assignment.elements is not None:
        return _array_of(expansion, assignment, assignment.elements)
    value = expansion.text(assignment.value, assigned=True)
    if assignment.subscript is not None:
        return made_from(f"${name}", [*elements(expansion.variable(name)), value], is_array=True)
    if assignment.append:
        old = expansion.variable(name)
        value = concatenate([old if isinstance(old, str) else made_from("?", old), value])
        expansion.shell.spend(0, len(value) + (len(value.outline) if isinstance(value, Unknown) else 0))
    return value


def _array_of(expansion: Expansion, assignment: syntax.Assignment, words: list[syntax.Word]) -> Value:
    name = assignment.name
    values = expansion.words(words)
    # Versions of bash differ on the tilde in `name=~/path` here.
    vague = any(not isinstance(word, str) and ("=~" in word.source or ":~" in word.source) for word in words)
    for word in words:
        text = (word if isinstance(word, str) else word.source).replace("]+=", "]=")
        expansion.shell.spend(0, len(text) + 8)
        if text.startswith("[") and "]=" in text:
            vague = True
            _check_key(expansion, name, text[1 : text.rindex("]=")].strip("\"'"))
    old = expansion.variable(name) if assignment.append else []
    expansion.shell.spend(0, len(old))
    if vague or not isinstance(old, list) or f"note keyed {name}" in expansion.state.variables:
        return made_from(f"${name}", [*elements(old), *values], is_array=True)
    return old + values


def _check_key(expansion: Expansion, array: str, subscript: str) -> None:
    from layerperm.analysis.shell.parameters import check_subscript

    check_subscript(expansion, array, subscript)
