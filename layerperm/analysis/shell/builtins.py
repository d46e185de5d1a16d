"""The shell's builtins. One that returns None leaves the state as it was."""

from __future__ import annotations

import os

from layerperm import limits
from layerperm.analysis.programs import effects
from layerperm.analysis.shell.state import MOST_FOLDERS, UNKNOWN_FOLDER, merge
from layerperm.analysis.shell.streams import Stream
from layerperm.analysis.shell.syntax import Simple
from layerperm.analysis.values import PIPE, Unknown, join_words, unknown
from layerperm.model import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.shell.state import Outcome

    Builtin = Callable[[Invocation], Outcome | None]

_LARGEST_SOURCED = 256_000
_HIDING_OPTIONS = {"hash": "p", "compgen": "CFWV", "complete": "", "enable": "", "fc": "", "bind": ""}


def _nothing(use: Invocation) -> None:
    return None


def _change_folder(use: Invocation) -> Outcome:
    """`cd`, `pushd` and `popd`."""
    state, call = use.state, use.shell.call
    if state.remote:
        return state, state
    variables = state.variables
    words = use.words[1:]
    options = next((place for place, word in enumerate(words) if word not in ("-L", "-P")), len(words))
    operands = words[options + (words[options : options + 1] == ["--"]) :]
    here = state.cwds[0].path if len(state.cwds) == 1 and state.cwds[0].path else unknown("$PWD")
    moved = state.setting("OLDPWD", variables.get("PWD", here))
    path: str | list[str] = operands[0] if len(operands) == 1 else unknown("?")
    if use.name != "cd":
        stack = variables.get("note folders", [])
        if not isinstance(stack, list) or "DIRSTACK" in variables or options or len(stack) > limits.NESTING:
            path = stack = unknown("?")
        elif use.name == "pushd":
            stack = [*stack, here] if type(path) is str and path[:1] not in "+-" else unknown("?")
        else:
            path, stack = (stack[-1], stack[:-1]) if stack and not operands else (unknown("?"), unknown("?"))
        moved = moved.setting("note folders", stack)
    elif not operands or path == "-":
        path = use.shell.expansion(state, use.action.span).variable("OLDPWD" if operands else "HOME")
        use.printed = unknown("?") if operands else None
    if "PWD" in variables:
        moved = moved.without("PWD")
    searched = "CDPATH" in variables or "cdpath" in variables
    if isinstance(path, (list, Unknown)) or path[:1] in ("-", "+") or (searched and path[:1] != "/"):
        call.read(UNKNOWN_FOLDER[0], use, use.action.span)
        return moved.moved(UNKNOWN_FOLDER), state
    folders = _destinations(use, path or ".", "-P" in words[:options])
    for folder in folders:
        if folder.real != call.scope.project:
            call.read(folder, use, use.action.span, shown=False)
    certain = all(_can_enter(use, folder.real) for folder in folders)
    if ".." in path:  # each step on the way must exist
        certain = certain and all(os.path.isdir(os.path.join(cwd.real, path)) for cwd in state.cwds)
    return moved.moved(folders), None if certain else state


def _destinations(use: Invocation, path: str, physical: bool) -> Sequence[Target]:
    folders = use.locate(path)
    if any(len(folder.path) > limits.PATH_CHARS for folder in folders):
        return UNKNOWN_FOLDER
    resolved = [Target(folder.real, folder.real) for folder in folders]
    if physical:
        return resolved
    found = folders
    if ".." in path:
        # Bash takes `..` from the path as written, and only if that fails from the disk.
        found = [use.shell.call.disk.locate(each.path, each) if each.path else each for each in folders]
    either = "note physical" in use.state.variables
    found = found + [
        other
        for folder, other in zip(found, resolved, strict=True)
        if (either and folder.path != other.path)
        or (folder.real != other.real and not os.path.isdir(folder.real))
    ]
    return found if len(found) <= MOST_FOLDERS else UNKNOWN_FOLDER


def _can_enter(use: Invocation, folder: str) -> bool:
    """Whether the folder is there, and nothing in this call may have removed or closed it."""
    if not folder or not os.access(folder + "/.", os.X_OK):
        return False
    changed = use.shell.changed_paths()
    while changed and folder:
        if folder in changed and not changed[folder].makes_folder:
            return False
        folder = folder.rpartition("/")[0]
    return "/" not in changed


def _dirs(use: Invocation) -> Outcome | None:
    state = use.state.setting("note folders", unknown("?"))
    return (state, state) if len(use.words) > 1 else None


def _jump(use: Invocation) -> Outcome | None:
    """`break`, `continue`, `return` and `exit`, each of which fails where it has no place."""
    shell = use.shell
    shell.jumps.append((use.name, use.state))
    possible = use.name == "exit" or (shell.in_function if use.name == "return" else shell.loops)
    plain = len(use.words) == 1 or (len(use.words) == 2 and use.known and use.words[1].isdigit())
    return (None, None) if possible and plain else None


def _eval(use: Invocation) -> Outcome:
    words = use.words[2:] if use.words[1:2] == ["--"] else use.words[1:]
    return use.shell.run_code(join_words(words), use, use.state, False, new_shell=False)


def _source(use: Invocation) -> Outcome | None:
    words = [word for word in use.words[1:] if word != "--"]
    if not words:
        return None
    path, state = words[0], use.state
    if isinstance(path, Unknown) and path.shape == PIPE:
        codes = [Stream(path.sources, path.exact).text()]
    elif path in ("/dev/stdin", "/dev/fd/0"):
        codes = [use.stdin_text() or unknown("?")]
    else:
        codes = list(use.shell.written_content(path, use))
        use.raise_risk("write", f"runs {path}")
        effects.apply_role(use, "read", path)
        for target in use.locate(path):
            if os.path.isfile(target.real) and os.access(target.real, os.R_OK):
                # Like any script it is not judged line by line, but a command that it spells might run.
                with open(target.real, encoding="utf-8", errors="replace") as file:
                    text = file.read(_LARGEST_SOURCED)
                use.shell.spend(0, len(text))
                use.mention(text.replace("\0", " "))
        use.shell.weigh(state, 8)
        state = state.forgetting([name for name in state.variables if " " not in name], state.elsewhere())
    if len(words) > 1:
        state = state.setting("@", unknown("$@"))
    mark = len(use.shell.jumps)
    for code in codes:
        state = merge(state, merge(*use.shell.run_code(code, use, state, False, new_shell=False))) or state
    for _, returned in use.shell.jumps[mark:]:
        state = merge(state, returned) or state
    return state, state


def _trap(use: Invocation) -> Outcome | None:
    shell, state = use.shell, use.state
    words = [word for word in use.words[1:] if word != "--"]
    if not words or words[0] in ("-", "-p", "-l") or (len(words) < 2 and use.known):
        return None
    signals = {signal.upper() for signal in words[1:]}
    if signals & {"DEBUG", "ERR", "RETURN"} or Unknown in map(type, words[1:]):
        shell.hidden_code(unknown(words[0]), state, use.action.span)  # runs between any two commands
    if type(words[0]) is not Unknown:
        # It runs later, in whatever folder and with whatever variables the shell has then.
        shell.deferred.append(
            Simple(["eval", words[0]], True, None, None, None, use.source, *use.action.span)
        )
        shell.trapped = merge(shell.trapped, state)
        if signals <= {"EXIT", "0"}:
            # A subshell ends before the rest of the script, which can then see the files that this makes.
            shell.run_code(words[0], use, state, False, new_shell=True)
            return None
    after = merge(state, merge(*shell.run_code(words[0], use, state, False, new_shell=False)))
    return after, after


def _prefix(use: Invocation) -> Outcome | None:
    """`command`, `builtin` and `exec`."""
    place, count = 1, len(use.words)
    while place < count and type(use.words[place]) is not Unknown and use.words[place].startswith("-"):
        option = use.words[place]
        place += 1
        if option == "--":
            break
        if use.name == "command" and "v" in option.lower():
            return None
        if use.name == "exec" and option.find("a") == len(option) - 1:
            place += 1
    words = use.words[place:]
    if not words:
        if use.stdin is not use.shell.stdin:
            use.shell.stdin = Stream()
        return None
    good, bad = use.shell.run_inner(words, use, use.state, False)
    if use.name == "exec":
        return None
    # After an option that bash refuses, nothing has run.
    return good, merge(bad, use.state) if place > 1 else bad


def _alias(use: Invocation) -> None:
    for word in use.words[1:]:
        if type(word) is Unknown or "=" in word:
            use.flag("hidden-code", "changes what a later command runs")
            use.run_shell(word if type(word) is Unknown else word.partition("=")[2])


def _redefine(use: Invocation) -> None:
    """Builtins that, given the right option, run text or change what a later name means."""
    letters = _HIDING_OPTIONS[use.name]
    options = "".join([word for word in use.words[1:] if word.startswith("-")])
    if not use.known or not letters or any(letter in options for letter in letters):
        use.flag("hidden-code", "changes what a later command runs")
        for word in use.words[1:]:
            use.mention(word)
    elif use.name == "compgen" and any(letter in options for letter in "fdGAo"):
        use.shell.call.read(UNKNOWN_FOLDER[0], use, use.action.span)


def _jobs(use: Invocation) -> None:
    if len(use.words) > 2 and ("x" in use.words[1] or not use.known):
        use.run(use.words[2:])


def _lazy(name: str, module: str = "variables") -> Builtin:
    """A builtin from a module that most command lines never need."""

    def run(use: Invocation) -> Outcome | None:
        use.shell.weigh(use.state, len(use.words))
        builtin: Builtin = getattr(__import__(f"{__package__}.{module}", fromlist=[name]), name)
        return builtin(use)

    return run


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys((":", "true", "false", "echo", "pwd", "type", "times", "help"), _nothing),
    **dict.fromkeys(("umask", "ulimit", "disown", "unalias", "caller"), _nothing),
    **dict.fromkeys(("cd", "pushd", "popd"), _change_folder),
    **dict.fromkeys(("break", "continue", "return", "exit"), _jump),
    **dict.fromkeys(("command", "builtin", "exec"), _prefix),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("export", "local", "declare", "typeset", "readonly"), _lazy("declare")),
    **dict.fromkeys(("set", "shopt"), _lazy("set_options", "options")),
    "shift": _lazy("shift", "options"),
    **dict.fromkeys(("test", "["), _lazy("test")),
    **dict.fromkeys(("mapfile", "readarray"), _lazy("mapfile")),
    **{name: _lazy(name) for name in ("read", "printf", "unset", "let", "getopts", "wait")},
    **dict.fromkeys(_HIDING_OPTIONS, _redefine),
    "dirs": _dirs,
    "eval": _eval,
    "trap": _trap,
    "alias": _alias,
    "jobs": _jobs,
}
