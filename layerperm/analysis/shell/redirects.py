"""Redirects: each is a read, a write or a fetch of its own."""

from __future__ import annotations

from layerperm.analysis.programs import paths
from layerperm.analysis.shell.streams import Stream
from layerperm.analysis.values import PIPE, Unknown, concatenate, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.shell.evaluate import Evaluator
    from layerperm.analysis.shell.syntax import Redirect


def redirect(shell: Evaluator, redirects: list[Redirect], use: Invocation) -> tuple[bool, bool]:
    """Record the redirects. Says whether output still goes on, and whether one of them may fail."""
    prints, may_fail = True, False
    for each in redirects:
        operator, descriptor, word = each.operator, each.descriptor, each.target
        is_output = descriptor in ("", "1") and operator[0] != "<"
        if descriptor.startswith("{"):
            use.state = shell.assign(use.state, descriptor[1:-1], unknown("?", "number"), use.action.span)
        if isinstance(word, str):
            targets = [word]
        else:
            expansion = shell.expansion(use.state, use.action.span)
            targets = [expansion.text(word)] if operator.startswith("<<") else expansion.words([word])
            use.state = expansion.state
        for target in targets:
            if operator.startswith("<<"):
                content = concatenate([target, "\n"]) if operator == "<<<" else target
                if descriptor in ("", "0"):
                    use.stdin = Stream(content=content)
                else:
                    use.mention(content)
            elif operator[-1] == "&" and type(target) is str and (target.rstrip("-") or "0").isdigit():
                use.noisy = use.noisy or (descriptor == "2" and target == "1")
                may_fail = may_fail or target not in ("1", "2")
                if operator == "<&" and descriptor in ("", "0"):
                    use.stdin = Stream()
                prints = prints and not (is_output and target != "1")
            elif target == "/dev/null":
                prints = prints and not is_output
            else:
                may_fail = True
                prints = prints and not is_output
                _record_file(shell, each, target, use)
    return prints, may_fail


def _record_file(shell: Evaluator, redirect: Redirect, path: str, use: Invocation) -> None:
    actions, operator = shell.call.actions, redirect.operator
    mark = len(actions)
    is_input = operator[0] == "<" and redirect.descriptor in ("", "0")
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
        if operator != "<":
            paths.record(use, "write", path, ())
    if is_input:
        use.stdin = Stream(file=path)
    span = use.action.span if shell.outer else (redirect.start, redirect.end)
    for action in actions[mark:]:
        action.redirect, action.span = True, span
        if action.kind == "write" and action.target and redirect.descriptor in ("", "1"):
            shell.written[action.target.real] = Stream([use], exact=True)
