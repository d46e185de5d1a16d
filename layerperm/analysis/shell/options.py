"""The builtins that set the shell's options and its positional parameters."""

from __future__ import annotations

from layerperm.analysis.programs.effects import apply_role
from layerperm.analysis.shell.state import elements, merge
from layerperm.analysis.values import Unknown, made_from, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.shell.state import Outcome, Value

#: Once one of these is on, bash reads or runs later commands in another way.
_OPTIONS_THAT_HIDE = frozenset(("k", "keyword", "H", "histexpand", "expand_aliases", "cdable_vars", "autocd"))


def set_options(use: Invocation) -> Outcome:
    """`set`, and `shopt`: options that change how later words expand are noted."""
    state, words = use.state, use.words[1:]
    if not words and use.name == "set":
        apply_role(use, "variable", "*")
    count = next((place for place, word in enumerate(words) if word in ("--", "-")), len(words))
    on: set[str] = set()
    off: set[str] = set()
    chosen, named = on, use.name == "shopt"
    for place, word in enumerate(words[:count]):
        if type(word) is Unknown:
            use.shell.hidden_code(unknown(use.source), state, use.action.span)
            count = place
            break
        if word[:1] in ("-", "+") and use.name == "set":
            chosen, named = on if word[0] == "-" else off, "o" in word
            chosen.update(word[1:])
        elif named:
            chosen.add(word)
            named = use.name == "shopt"
        else:
            count = place
            break
    either = on | off
    if (
        on & _OPTIONS_THAT_HIDE
        or "B" in off
        or "braceexpand" in either
        or any("compat" in name for name in on)
    ):
        use.shell.hidden_code(unknown(use.source), state, use.action.span)
    for note, names in (("export *", "a allexport"), ("physical", "P physical"), ("trace", "x xtrace")):
        if not on.isdisjoint(names.split()):
            state = state.noting(note, "")
    if "f" in on or any("glob" in name or name == "nocasematch" for name in on):
        state = state.noting("glob", "")
    if use.name == "set" and count < len(words):
        arguments = list(words[count + (words[count] in ("--", "-")) :])
        # An option that bash refuses leaves the arguments as they were.
        certain = not either and (arguments or words[count] == "--")
        changed = state.setting("@", arguments)
        state = changed if certain else merge(changed, state) or changed
    return state, state


def shift(use: Invocation) -> Outcome:
    arguments = use.state.variables.get("@")
    count = "1" if len(use.words) == 1 else use.words[1] if len(use.words) == 2 else ""
    use.shell.spend(0, len(elements(arguments)))
    rest: Value = made_from("$@", elements(arguments))
    if isinstance(arguments, list) and count in ("1", "2", "3") and int(count) <= len(arguments):
        shifted = arguments[: int(count)]
        if not any(isinstance(word, Unknown) and word.splits for word in shifted):
            rest = arguments[int(count) :]
    state = use.state.setting("@", rest)
    return state, state
