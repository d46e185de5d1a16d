"""Conditions, loops, functions and the other compound commands."""

from __future__ import annotations

from layerperm import limits
from layerperm.analysis.programs.invocation import Invocation
from layerperm.analysis.shell import syntax
from layerperm.analysis.shell.redirects import NO_PROGRAM, redirect
from layerperm.analysis.shell.state import merge
from layerperm.analysis.shell.streams import Stream
from layerperm.analysis.shell.variables import check_name
from layerperm.analysis.values import NUMBER, PATH, Unknown, made_from, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from layerperm.analysis.shell.evaluate import Evaluator
    from layerperm.analysis.shell.state import Outcome, State

_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
#: After so many commands, loops take the rest of their words together.
_MOST_UNROLLED = limits.COMMANDS // 4


def _span(shell: Evaluator) -> tuple[int, int]:
    return shell.outer.action.span if shell.outer else (0, 0)


def _not(shell: Evaluator, node: syntax.Not, state: State) -> Outcome:
    good, bad = shell.run(node.body, state)
    return bad, good


def _subshell(shell: Evaluator, node: syntax.Subshell, state: State) -> Outcome:
    stdin = shell.stdin
    shell.forks += node.background
    shell.run_script(node.body, state)
    shell.forks -= node.background
    shell.stdin = stdin
    return state, state


def _redirected(shell: Evaluator, node: syntax.Redirected, state: State) -> Outcome:
    holder = Invocation((), shell, state, _span(shell))
    holder.name = NO_PROGRAM
    holder.stdin = stdin = shell.stdin
    mark, actions = len(shell.output), len(shell.call.actions)
    _, may_not_run = redirect(shell, node.redirects, holder)
    files = [
        action.target.real
        for action in shell.call.actions[actions:]
        if action.kind == "write" and action.target
    ]
    shell.stdin = holder.stdin.shared() if holder.stdin else None
    good, bad = shell.run(node.body, holder.state)
    shell.stdin = stdin
    printers = shell.output[mark:]
    shell.spend(0, len(printers) * len(files))
    for use in printers:
        use.noisy = use.noisy or holder.noisy
        for file in files:
            shell.written[file] = Stream([use], exact=True)
    return good, merge(bad, state) if may_not_run else bad


def _if(shell: Evaluator, node: syntax.If, state: State) -> Outcome:
    good = bad = None
    rest: State | None = state
    for condition, body in node.branches:
        reached = rest
        passed, failed = shell.run(condition, rest or state)
        body_good, body_bad = shell.run(body, passed or failed or state)
        if reached and passed:
            good, bad = merge(good, body_good), merge(bad, body_bad)
        rest = failed if reached else None
    last = shell.run(node.otherwise, rest or state) if node.otherwise else (rest, None)
    return (merge(good, last[0]), merge(bad, last[1])) if rest else (good, bad)


def _pass(
    shell: Evaluator, body: syntax.Node, state: State, condition: syntax.Node | None = None
) -> tuple[State | None, State | None]:
    """One pass of a loop: the state for the next pass, and that where the loop may be left early."""
    mark = len(shell.jumps)
    shell.loops += 1
    passed, left = shell.run(condition, state) if condition else (state, None)
    after = merge(*shell.run(body, passed or state))
    shell.loops -= 1
    for word, at in shell.jumps[mark:]:
        if word in ("break", "continue"):
            after, left = merge(after, at), merge(left, at)
    return after, left


def _repeat(
    shell: Evaluator,
    body: syntax.Node,
    state: State,
    start: Callable[[State], State],
    condition: syntax.Node | None = None,
) -> State:
    """Run a body until another pass could teach nothing new."""
    state = start(state)
    while True:
        after, left = _pass(shell, body, state, condition)
        widened = merge(state, after and start(after)) or state
        if widened is state:
            return merge(merge(state, after), left) or state
        state = widened


def _while(shell: Evaluator, node: syntax.While, state: State) -> Outcome:
    state = _repeat(shell, node.body, state, lambda each: each, node.condition)
    return state, state


def _for(shell: Evaluator, node: syntax.For, state: State) -> Outcome:
    span = _span(shell)
    expansion = shell.expansion(state, span)
    all_arguments = syntax.Expandable([syntax.Parameter("@", True)], "$@")
    words = expansion.words([all_arguments] if node.words is None else node.words)
    expansion.record_listings(None)
    state, left = expansion.state, None
    if node.select:
        state = state.setting("REPLY", unknown("$REPLY"))
    if node.select or not words:
        words = [made_from(f"${node.name}", words, splits=True)]
    for place, word in enumerate(words):
        if shell.commands > _MOST_UNROLLED and len(words) - place > 2:
            state = _for_any(shell, node, state, _any_of(words[place:]))
            break
        if isinstance(word, Unknown) and word.splits:
            state = _for_any(shell, node, state, word.one_word(f"${node.name}").but(may_be_empty=False))
        else:
            after, jumped = _pass(shell, node.body, shell.assign(state, node.name, word, span))
            state, left = after or state, merge(left, jumped)
    end = merge(state, left)
    return end, end


def _for_any(shell: Evaluator, node: syntax.For, state: State, value: Unknown) -> State:
    """Any number of passes, each with some such value."""
    after = _repeat(shell, node.body, state, lambda each: shell.assign(each, node.name, value, _span(shell)))
    return merge(state, after) or state


def _any_of(words: list[str]) -> Unknown:
    from layerperm.analysis.walk import Reach

    value = made_from("?", words)
    if all(type(word) is not Unknown and word.isdigit() for word in words):
        value.shape = NUMBER
    elif all(type(word) is not Unknown and word[:1] not in "-" and "*" not in word for word in words):
        value.shape, value.places = PATH, [(word, Reach()) for word in dict.fromkeys(words)]
    return value


def _case(shell: Evaluator, node: syntax.Case, state: State) -> Outcome:
    expansion = shell.expansion(state, _span(shell))
    expansion.text(node.subject)
    state = end = expansion.state
    for patterns, body, terminator in node.arms:
        expansion.state = state
        for pattern in patterns:
            expansion.text(pattern)
        state = merge(state, expansion.state) or state
        after = merge(*shell.run(body, state))
        end = merge(merge(end, state), after) or end
        if terminator != ";;":
            state = merge(state, after) or state
    return end, end


def _function(shell: Evaluator, node: syntax.Function, state: State) -> Outcome:
    # A shell that lives on could call it in a later call, so it is judged even if this one does not.
    shell.deferred.append(node.body)
    state = state.defining(node.name, (node.body,))
    return state, state


def call_function(shell: Evaluator, use: Invocation) -> Outcome:
    state = use.state
    good = bad = None
    use.name = "function"
    for body in state.functions[use.words[0]]:
        if body is None:
            outcome = shell.dispatch(use, functions=False)
        elif body in shell.calling:
            use.flag("fork-bomb" if shell.forks > shell.calling[body] else "hidden-code", "calls itself")
            outcome = (state, state)
        else:
            outcome = _run_body(shell, body, use)
        good, bad = merge(good, outcome[0]), merge(bad, outcome[1])
    return good, bad


def _run_body(shell: Evaluator, body: syntax.Node, use: Invocation) -> Outcome:
    if use.words[0] != "command_not_found_handle":  # which bash calls too
        shell.called.add(body)
    shell.descend()
    saved = shell.in_function, shell.locals, shell.stdin, shell.loops
    mark, actions = len(shell.jumps), len(shell.call.actions)
    shell.calling[body] = shell.forks
    shell.in_function, shell.locals, shell.loops = True, [], 0
    shell.stdin = use.stdin.shared() if use.stdin else None
    end = merge(*shell.run(body, use.state.setting("@", list(use.words[1:]))))
    for word, at in shell.jumps[mark:]:
        if word == "return":
            end = merge(end, at)
    shell.jumps[mark:] = [jump for jump in shell.jumps[mark:] if jump[0] == "exit"]
    if end:
        notes = [f"note export {name}" for name in shell.locals]
        end = end.forgetting(shell.locals + notes, use.state).restoring("@", use.state)
    for action in shell.call.actions[actions:] if use.assignments else ():
        if action.command and not action.command.assignments:
            action.command.assignments = use.assignments
    shell.in_function, shell.locals, shell.stdin, shell.loops = saved
    del shell.calling[body]
    shell.depth -= 1
    return end, end


def _test(shell: Evaluator, node: syntax.Test, state: State) -> Outcome:
    expansion = shell.expansion(state, (node.start, node.end))
    values = [expansion.text(word) for word in node.words]
    shell.secret_in_use = made_from("?", values).secret or shell.secret_in_use
    for place, word in enumerate(node.words[:-1]):
        if word in _COMPARISONS and place:
            expansion.calculate(values[place - 1])
            expansion.calculate(values[place + 1])
        elif word == "-v":
            check_name(expansion, values[place + 1])
    after = merge(state, expansion.state)
    return after, after


def _calculation(shell: Evaluator, node: syntax.Calculation, state: State) -> Outcome:
    expansion = shell.expansion(state, (node.start, node.end))
    expansion.calculate(expansion.joined(node.parts))
    return expansion.state, expansion.state


def _unparsed(shell: Evaluator, node: syntax.Unparsed, state: State) -> Outcome:
    span = shell.outer.action.span if shell.outer else (node.start, node.end)
    shell.call.refuse("unparsed", f"cannot be read as bash: {node.reason}", span)
    return state, state


HANDLERS: dict[type, Callable[[Evaluator, Any, State], Outcome]] = {
    syntax.Not: _not,
    syntax.Subshell: _subshell,
    syntax.Redirected: _redirected,
    syntax.If: _if,
    syntax.While: _while,
    syntax.For: _for,
    syntax.Case: _case,
    syntax.Function: _function,
    syntax.Test: _test,
    syntax.Calculation: _calculation,
    syntax.Unparsed: _unparsed,
}
