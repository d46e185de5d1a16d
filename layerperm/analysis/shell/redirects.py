"""Redirects: each is a read, a write or a fetch of its own."""

from __future__ import annotations

from layerperm.analysis.programs import paths
from layerperm.analysis.shell.state import merge
from layerperm.analysis.shell.streams import Stream
from layerperm.analysis.values import NUMBER, PIPE, Unknown, concatenate, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.shell.evaluate import Evaluator
    from layerperm.analysis.shell.syntax import Redirect

#: The name of a command that is only redirects. An empty name would be taken for an unknown program.
NO_PROGRAM = "<"


def redirect(shell: Evaluator, redirects: list[Redirect], use: Invocation) -> tuple[bool, bool]:
    """Record the redirects. Says whether output may still go on, and whether one of them may fail."""
    prints, may_fail, strays = True, False, False
    for each in redirects:
        operator, descriptor, word = each.operator, each.descriptor.lstrip("0"), each.target
        is_input = not descriptor and (operator[0] == "<" or bool(each.descriptor))
        is_output = descriptor == "1" or not (descriptor or is_input)
        if descriptor.startswith("{"):
            use.state = shell.assign(use.state, descriptor[1:-1], unknown("?", NUMBER), use.action.span)
        if isinstance(word, str):
            targets = [word]
            shell.spend(0, len(word))
        else:
            expansion = shell.expansion(use.state, use.action.span)
            targets = (
                [expansion.text(word, operator == "<<<")]
                if operator.startswith("<<")
                else expansion.words([word])
            )
            # For a program this happens in a child, where what it assigns is lost.
            use.state = merge(expansion.state, use.state) or use.state
            may_fail = may_fail or len(targets) != 1
        for target in targets:
            if operator.startswith("<<"):
                content = concatenate([target, "\n"]) if operator == "<<<" else target
                if is_input:
                    use.stdin = Stream(content=content)
                else:
                    use.mention(content)
                    strays = strays or is_output
            elif operator[-1] == "&" and type(target) is str and (target.rstrip("-") or "0").isdigit():
                use.noisy = use.noisy or (descriptor == "2" and prints and target != "-")
                may_fail = may_fail or target not in ("1", "2")
                if is_input:
                    use.stdin = Stream()
                strays = strays or is_output or target == "1-"
            elif target == "/dev/null":
                prints = prints and not is_output
                if is_input:
                    use.stdin = Stream()
            else:
                may_fail = True
                if type(target) is Unknown or "dev/" in target or "proc/" in target:
                    strays = strays or is_output
                    use.noisy = use.noisy or descriptor == "2"
                prints = prints and not is_output
                _record_file(shell, each, target, use, is_input)
    mute = (may_fail and prints) or (use.noisy and not prints)
    if strays or (mute and use.words and use.words[0] in ("echo", "printf", "pwd", "cat", "tee")):
        # Another descriptor may lead back to the same place, and a command that fails prints nothing.
        use.printed = unknown("?", sources=[use])
    return prints or strays or use.noisy, may_fail


def _record_file(shell: Evaluator, redirect: Redirect, path: str, use: Invocation, is_input: bool) -> None:
    actions, operator = shell.call.actions, redirect.operator
    mark = len(actions)
    if isinstance(path, Unknown) and path.shape == PIPE:
        if is_input:
            use.stdin = Stream(path.sources, path.exact)
        return
    if path.startswith(("/dev/tcp/", "/dev/udp/")):
        from layerperm.analysis.hosts import host_of

        host = "\0" if type(path) is Unknown else host_of(path.split("/")[3])
        shell.call.fetch(host, use, use.action.span).raise_risk("write")
        use.fetches = True
    else:
        if path == "-":
            path = "./-"
        if operator[0] == "<":
            paths.record(use, "read", path, ())
        # Writing to the name of a standard stream opens the file behind it again.
        if operator != "<" and path in ("/dev/stdin", "/dev/fd/0"):
            paths.record(use, "write", unknown("?"), ())
        elif operator != "<" or redirect.descriptor.lstrip("0") in ("1", "2"):
            paths.record(use, "write", path, ())
    if is_input:
        use.stdin = Stream(file=path)
    span = use.action.span if shell.outer else (redirect.start, redirect.end)
    for action in actions[mark:]:
        action.redirect, action.span = True, span
        if action.kind == "write" and action.target and redirect.descriptor in ("", "1"):
            shell.written[action.target.real] = Stream([use], exact=True)
