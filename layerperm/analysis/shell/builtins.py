"""The shell's builtins. One that returns None leaves the state as it was."""

from __future__ import annotations

import os

from layerperm.analysis.programs import effects
from layerperm.analysis.shell.state import UNKNOWN_FOLDER, merge
from layerperm.analysis.shell.streams import Stream
from layerperm.analysis.shell.syntax import Simple
from layerperm.analysis.values import PIPE, Unknown, join_words, unknown
from layerperm.model import Target, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.shell.state import Outcome

    Builtin = Callable[[Invocation], Outcome | None]

_LARGEST_SOURCED = 256_000


def _nothing(use: Invocation) -> None:
    return None


def _change_folder(use: Invocation) -> Outcome:
    """`cd`, `pushd` and `popd`."""
    state, call = use.state, use.shell.call
    operands = [word for word in use.words[1:] if word not in ("--", "-L", "-P", "-e")]
    stack = state.variables.get("note folders", [])
    here = state.cwds[0].path if len(state.cwds) == 1 and state.cwds[0].path else unknown("$PWD")
    moved = state.setting("OLDPWD", here)
    path: str | list[str] = operands[0] if len(operands) == 1 else unknown("?")
    if use.name == "popd":
        path = stack[-1] if isinstance(stack, list) and stack and not operands else unknown("?")
        moved = moved.setting("note folders", stack[:-1] if type(path) is str else unknown("?"))
    elif use.name == "pushd":
        moved = moved.setting("note folders", [*stack, here] if isinstance(stack, list) else stack)
    elif not operands or path == "-":
        path = use.shell.expansion(state, use.action.span).variable("OLDPWD" if operands else "HOME")
    if state.remote:
        return state, state
    if not isinstance(path, str) or type(path) is Unknown or path[:1] in ("-", "+"):
        call.read(UNKNOWN_FOLDER[0], use, use.action.span)
        return moved.moved(UNKNOWN_FOLDER), state
    folders = use.locate(path or ".")
    if "-P" in use.words or "note physical" in state.variables:
        folders = [Target(folder.real, folder.real) for folder in folders]
    elif ".." in path:
        # Bash takes `..` from the path as written, and only if that fails from the disk.
        written = [call.disk.locate(folder.path, folder) for folder in folders if folder.path]
        folders = written if all(os.path.isdir(each.real) for each in written) and written else folders
    for folder in folders:
        if folder.real != call.scope.project:
            call.read(folder, use, use.action.span, shown=False)
    if "PWD" in moved.variables:
        moved = moved.without("PWD")
    certain = all(_can_enter(use, folder.real) for folder in folders)
    return moved.moved(folders), None if certain else state


def _can_enter(use: Invocation, folder: str) -> bool:
    shell = use.shell
    if folder not in shell.made_folders and not os.access(folder + "/.", os.X_OK):
        return False
    # Only what came since the last look can have removed it or closed it.
    actions = shell.call.actions
    for action in actions[shell.looked_at :]:
        if action.target and action.kind != "read":
            if not action.target.makes_folder or (action.command and action.command.name != "mkdir"):
                shell.changed.add(action.target.real or "/")
    shell.looked_at = len(actions)
    return not any(is_within(folder, changed) for changed in shell.changed)


def _jump(use: Invocation) -> Outcome | None:
    """`break`, `continue`, `return` and `exit`, each of which fails where it has no place."""
    shell = use.shell
    shell.jumps.append((use.name, use.state))
    possible = use.name == "exit" or (shell.calling if use.name == "return" else shell.loops)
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
                    use.mention(file.read(_LARGEST_SOURCED).replace("\0", " "))
        state = state.forgetting([name for name in state.variables if " " not in name], state.elsewhere())
    for code in codes:
        state = merge(state, merge(*use.shell.run_code(code, use, state, False, new_shell=False))) or state
    return state, state


def _trap(use: Invocation) -> None:
    words = [word for word in use.words[1:] if word != "--"]
    if len(words) < 2 or words[0] in ("-", "-p", "-l"):
        return
    use.shell.run_code(words[0], use, use.state, False, new_shell=False)
    if any(signal.upper() in ("DEBUG", "ERR", "RETURN") for signal in words[1:]):
        use.shell.hidden_code(unknown(words[0]), use.state, use.action.span)  # runs between any two commands
    elif type(words[0]) is not Unknown:
        # It runs when the shell ends, in whatever folder and with whatever variables it has then.
        later = Simple(["eval", words[0]], True, None, None, None, use.source, *use.action.span)
        use.shell.deferred.append(later)


def _prefix(use: Invocation) -> Outcome | None:
    """`command`, `builtin` and `exec`."""
    words = list(use.words[1:])
    while words and type(words[0]) is not Unknown and words[0].startswith("-"):
        option = words.pop(0)
        if option == "--":
            break
        if use.name == "command" and "v" in option.lower():
            return None
        if use.name == "exec" and option.endswith("a"):
            del words[:1]
    if not words:
        if use.stdin is not use.shell.stdin:
            use.shell.stdin = Stream()
        return None
    outcome = use.shell.run_inner(words, use, use.state, False)
    return outcome if use.name != "exec" else None


def _alias(use: Invocation) -> None:
    for word in use.words[1:]:
        if type(word) is Unknown or "=" in word:
            use.flag("hidden-code", "changes what a later command runs")
            use.run_shell(word if type(word) is Unknown else word.partition("=")[2])


def _jobs(use: Invocation) -> None:
    if len(use.words) > 2 and ("x" in use.words[1] or not use.known):
        use.run(use.words[2:])


def _lazy(name: str) -> Builtin:
    """A builtin from `variables`, which most command lines never need."""

    def run(use: Invocation) -> Outcome | None:
        from layerperm.analysis.shell import variables

        builtin: Builtin = getattr(variables, name)
        return builtin(use)

    return run


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys((":", "true", "false", "echo", "pwd", "type", "dirs", "times", "help"), _nothing),
    **dict.fromkeys(("umask", "ulimit", "disown", "unalias", "caller"), _nothing),
    **dict.fromkeys(("cd", "pushd", "popd"), _change_folder),
    **dict.fromkeys(("break", "continue", "return", "exit"), _jump),
    **dict.fromkeys(("command", "builtin", "exec"), _prefix),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("export", "local", "declare", "typeset", "readonly"), _lazy("declare")),
    **dict.fromkeys(("set", "shopt"), _lazy("set_options")),
    **dict.fromkeys(("test", "["), _lazy("test")),
    **dict.fromkeys(("mapfile", "readarray"), _lazy("mapfile")),
    **{name: _lazy(name) for name in ("read", "printf", "unset", "shift", "let", "getopts", "wait")},
    "eval": _eval,
    "trap": _trap,
    "alias": _alias,
    "jobs": _jobs,
}
