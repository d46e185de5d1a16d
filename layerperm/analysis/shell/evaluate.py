"""Follows a script as bash would run it, and records what each command does."""

from __future__ import annotations

from layerperm import limits
from layerperm.analysis.programs.catalogue import programs
from layerperm.analysis.programs.invocation import UNKNOWN_PROGRAM, Invocation
from layerperm.analysis.shell import syntax
from layerperm.analysis.shell.builtins import BUILTINS
from layerperm.analysis.shell.commands import run_program, run_unknown, written_content
from layerperm.analysis.shell.parser import parse
from layerperm.analysis.shell.redirects import NO_PROGRAM, redirect
from layerperm.analysis.shell.state import State, merge
from layerperm.analysis.shell.streams import Files, Stream, flag_origin, flag_secret_flow
from layerperm.analysis.values import Unknown, made_from, unknown
from layerperm.limits import LimitExceeded
from layerperm.model import HOLE, Action

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from layerperm.analysis.call import Analysis, Span
    from layerperm.analysis.shell.expand import Expansion
    from layerperm.analysis.shell.state import Outcome, Value
    from layerperm.model import Target

_DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
#: Every state has its own table of names, so the work on those is bounded as a whole.
_MOST_WEIGHT = 2 * limits.VARIABLES**2


def evaluate(text: str, call: Analysis, cwd: Target) -> None:
    """Add the actions of a command line to the call."""
    call.scripts.append(text)
    Evaluator(call).run_script(parse(text), State((cwd,), {}, {}))


class Evaluator:
    """Walks the syntax tree. Every branch is followed, since any may be taken."""

    commands = words = characters = depth = loops = looked_at = weight = 0
    stdin: Stream | None = None
    #: The command written last, and the operator after it.
    last: Invocation | None = None
    joint = ";"
    #: Inside code that another command runs: that command, whose place in the call stands for all.
    outer: Invocation | None = None
    delegated = False
    in_function = False
    #: How many pipelines and background jobs enclose this command.
    forks = 0
    #: Once a trap is set: every state that it may find when it runs.
    trapped: State | None = None
    #: The last secret variable given to a command, which bash may keep in `$_` and its like.
    secret_in_use = ""

    def __init__(self, call: Analysis) -> None:
        self.call = call
        self.programs = programs()
        #: The commands whose output goes to the current pipe or substitution.
        self.output: list[Invocation] = []
        #: The states at each `break`, `continue`, `return` and `exit`.
        self.jumps: list[tuple[str, State]] = []
        #: Code that may run later: traps, and functions not yet called.
        self.deferred: list[syntax.Node] = []
        self.called: set[syntax.Node] = set()
        #: The functions being called, each with the `forks` at its start.
        self.calling: dict[syntax.Node, int] = {}
        self.locals: list[str] = []
        self.notes: list[tuple[str, str]] = []
        self.latest_notes: dict[str, str] = {}
        self.written = Files()
        self.made_folders: set[str] = set()
        #: The paths changed by the first `looked_at` actions.
        self.changed: dict[str, Target] = {}

    def aside(self) -> Evaluator:
        """An evaluator whose actions are not the call's."""
        call = self.call
        return Evaluator(type(call)(call.tool, {}, call.cwd, call.scope))

    def spend(self, words: int, characters: int) -> None:
        self.words += words
        self.characters += characters
        if self.words > limits.WORDS or self.characters > limits.EXPANDED_CHARS:
            raise LimitExceeded(
                f"it expands to more than {limits.WORDS:,} words or {limits.EXPANDED_CHARS:,} characters"
            )

    def weigh(self, state: State, times: int = 1) -> None:
        """Count work that goes through all the variables and functions."""
        self.weight += (len(state.variables) + len(state.functions)) * times
        if self.weight > _MOST_WEIGHT:
            raise LimitExceeded("it has too many variables and functions for so many commands")

    def changed_paths(self) -> dict[str, Target]:
        """What the call has written or deleted so far, by real path."""
        actions = self.call.actions
        for action in actions[self.looked_at :]:
            if action.target and action.kind != "read":
                self.changed[action.target.real or "/"] = action.target
        self.looked_at = len(actions)
        return self.changed

    def expansion(self, state: State, span: Span) -> Expansion:
        from layerperm.analysis.shell.expand import Expansion

        return Expansion(self, state, self.outer.action.span if self.outer else span)

    def locate(self, path: str, state: State) -> list[Target]:
        disk, cwds = self.call.disk, state.cwds
        if type(path) is Unknown or state.remote:
            return list(state.elsewhere().cwds)
        if len(cwds) == 1 or path.startswith("/"):
            return [disk.locate(path, cwds[0])]
        return [disk.locate(path, cwd) for cwd in cwds]

    # Lists and pipelines. The other compounds are in `control`.

    def run_script(self, node: syntax.Node, state: State) -> None:
        """Run a whole shell's input, and then what it left to be run later."""
        saved = self.deferred, self.trapped, self.loops
        self.deferred, self.trapped, self.loops = [], None, 0
        mark = len(self.jumps)
        outcome = self.run(node, state)
        if self.deferred:
            end = merge(merge(*outcome), self.trapped)
            for _, jumped in self.jumps[mark:]:
                end = merge(end, jumped)
            for later in self.deferred:  # which may grow meanwhile
                if later not in self.called:
                    self.called.add(later)
                    end = (end or state).setting("@", unknown("$@"))
                    after = merge(*self.run(later, end))
                    end = merge(end, after) if self.trapped else end
        del self.jumps[mark:]
        self.deferred, self.trapped, self.loops = saved

    def run(self, node: syntax.Node, state: State) -> Outcome:
        self.commands += 1
        if self.commands > limits.COMMANDS:
            raise LimitExceeded(f"it runs more than {limits.COMMANDS:,} commands")
        if state.variables or state.functions:
            self.weigh(state)
        if self.trapped:
            self.trapped = merge(self.trapped, state)
        handler = _HANDLERS.get(type(node))
        if handler is None:
            from layerperm.analysis.shell.control import HANDLERS

            handler = HANDLERS[type(node)]
        return handler(self, node, state)

    def _sequence(self, node: syntax.Sequence, state: State) -> Outcome:
        good: State | None = state
        bad = good
        for command in node.commands:
            state = (good if good is bad else merge(good, bad)) or state
            good, bad = self.run(command, state)
            self.joint = ";"
        return good, bad

    def _and_or(self, node: syntax.AndOr, state: State) -> Outcome:
        good, bad = self.run(node.first, state)
        for operator, command in node.rest:
            self.joint = operator
            start = good if operator == "&&" else bad
            if start is None:
                self.run(command, good or bad or state)  # never reached, as far as we know
                continue
            next_good, next_bad = self.run(command, start)
            if operator == "&&":
                good, bad = next_good, bad if bad is next_bad else merge(bad, next_bad)
            else:
                good, bad = merge(good, next_good), next_bad
        return good, bad

    def _pipeline(self, node: syntax.Pipeline, state: State) -> Outcome:
        saved = self.stdin, self.output, self.forks, self.loops
        self.loops = 0
        for command in node.commands:
            self.output = []
            plain = type(command) is syntax.Simple
            if self.stdin and not plain:
                self.stdin = self.stdin.shared()
            # Recursion in a loop over piped lines ends with them.
            self.forks = saved[2] + (type(command) is not syntax.While)
            good, bad = self.run(command, state)
            self.stdin = Stream(self.output, plain and len(self.output) == 1 and not state.functions)
            self.joint = "|"
        saved[1].extend(self.output)
        self.stdin, self.output, self.forks, self.loops = saved
        self.joint = ";"
        # Some shells run the last stage in the current one.
        after = state if good is state and bad is state else merge(merge(state, good), bad)
        return after, after

    def substitute(self, part: syntax.Substitution, state: State) -> Stream:
        saved = self.stdin, self.output, self.last, self.joint
        self.output, self.joint = [], "$("
        if part.opener == ">(":
            self.stdin = Stream(content=unknown("?", sources=[self.last] if self.last else []))
        elif self.stdin:
            self.stdin = self.stdin.shared()
        self.run_script(part.body, state)
        if part.opener == ">(":
            saved[1].extend(self.output)
        last = part.body.commands[-1] if isinstance(part.body, syntax.Pipeline) else part.body
        exact = isinstance(last, syntax.Simple) and len(self.output) == 1 and not state.functions
        stream = Stream(self.output, exact)
        self.stdin, self.output, self.last, self.joint = saved
        return stream

    # One command.

    def _simple(self, node: syntax.Simple, state: State) -> Outcome:
        outer = self.outer
        span = outer.action.span if outer else (node.start, node.end)
        words: list[str] = node.words  # type: ignore[assignment]
        if self.loops or self.calling:
            self.spend(0, len(node.source) + 8 * len(words))
        if not node.literal:
            if len(state.cwds) > 1 and any(_has_glob(word) for word in node.words):
                return self._in_each_folder(node, state)
            expansion = self.expansion(state, span)
            declares = words[0] in _DECLARATIONS and (node.assignments or node.source.startswith(words[0]))
            words = expansion.declared_words(node.words) if declares else expansion.words(node.words)
            state = expansion.state
            if words and type(node.words[0]) is not str and _is_pattern(words[0]):
                words[0] = made_from(words[0], words[:1], splits=True)  # it may match by the time it runs
        use = Invocation(words, self, state, span)
        use.source = node.source
        use.previous, use.joint, use.stdin = self.last, self.joint, self.stdin
        if not node.literal:
            use.known = Unknown not in map(type, words)
        if outer:
            self._nest(use, outer, self.delegated)
        if words:
            self.call.actions.append(use.action)
        else:
            use.name = NO_PROGRAM
        self.last = use
        if not node.literal and expansion.listed and (words[0] in BUILTINS or words[0] in state.functions):
            expansion.record_listings(use)
        if node.assignments or node.arrays:
            from layerperm.analysis.shell.assignments import run_with_assignments

            good, bad = run_with_assignments(use, node)
        else:
            may_not_run = self.connect(use, node)
            good, bad = self.dispatch(use) if words else (use.state, use.state)
            bad = merge(bad, state) if may_not_run else bad
        if self.notes:
            for key, value in self.notes:
                good = good and good.noting(key, value)
            self.notes = []
        return good, bad

    def _in_each_folder(self, node: syntax.Simple, state: State) -> Outcome:
        """A glob gives other words in each folder that the shell may be in."""
        good = bad = None
        before = self.last
        for cwd in state.cwds:
            self.last = before
            outcome = self.run(node, state.moved((cwd,)))
            good, bad = merge(good, outcome[0]), merge(bad, outcome[1])
        return good, bad

    def connect(self, use: Invocation, node: syntax.Simple) -> bool:
        """Make the command's redirects, and say whether they may keep it from running."""
        prints, may_fail = redirect(self, node.redirects, use) if node.redirects else (True, False)
        if prints:
            self.output.append(use)
        return may_fail

    def dispatch(self, use: Invocation, functions: bool = True) -> Outcome:
        """Run the function, builtin or program that the first word names."""
        state, first = use.state, use.words[0]
        outcome: Outcome = (state, state)
        if type(first) is Unknown:
            run_unknown(use)
        elif functions and first in state.functions:
            from layerperm.analysis.shell.control import call_function

            return call_function(self, use)
        elif first in BUILTINS:
            use.name = first
            outcome = BUILTINS[first](use) or outcome
        else:
            run_program(use, first)
            if use.stdin and use.stdin.content and first in ("head", "dd") and not use.action.carrier:
                outcome = (state := state.noting("torn line", "")), state
        if not use.known or use.fetches or (use.stdin and type(use.stdin.content) is Unknown):
            flag_secret_flow(use)
        return outcome

    def written_content(self, path: str, use: Invocation) -> Iterator[str]:
        return written_content(path, use)

    # Commands inside commands.

    def _nest(self, use: Invocation, outer: Invocation, delegated: bool) -> None:
        use.outer, use.delegated, use.assignments = outer, delegated, outer.assignments
        if not outer.inner:
            outer.inner = []
        outer.inner.append(use)  # type: ignore[attr-defined]

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise LimitExceeded(f"commands nest more than {limits.NESTING} deep")

    def run_inner(self, words: Sequence[str], outer: Invocation, state: State, delegated: bool) -> Outcome:
        """Run a command that a wrapper was given."""
        self.descend()
        self.spend(len(words), sum(map(len, words)))
        if state.variables and (outer.name in ("env", "exec") or outer.action.risk != "read_only"):
            from layerperm.analysis.shell.assignments import passed_on

            state = passed_on(outer, state)
        use = Invocation(words, self, state, outer.action.span)
        use.source, use.stdin = " ".join(words), outer.stdin
        use.known = Unknown not in map(type, words)
        self._nest(use, outer, delegated)
        self.call.add(use.action)
        outcome = self.dispatch(use, functions=False)
        self.depth -= 1
        return outcome

    def run_code(
        self, code: str, outer: Invocation, state: State, delegated: bool, new_shell: bool = True
    ) -> Outcome:
        """Run shell code that a command was given. Unknown parts of it might be any code."""
        if isinstance(code, Unknown):
            if not flag_origin(outer, code) and code.outline.strip(HOLE + " \n"):
                self.hidden_code(unknown(code), state, outer.action.span)
            state = state.setting("_unknown", code.vague())
            code = code.outline.replace(HOLE, "${_unknown}")
        self.descend()
        self.spend(0, 4 * len(code))
        self.weigh(state, 32)
        saved = self.outer, self.delegated, self.stdin, self.output, self.last, self.joint, self.in_function
        self.outer, self.delegated, self.output, self.last = outer, delegated, [], None
        self.stdin = outer.stdin.shared() if outer.stdin else None
        outcome: Outcome = (state, state)
        self.call.scripts.append(code)
        if new_shell:
            self.in_function = False
            self.run_script(parse(code), state)
        else:
            outcome = self.run(parse(code), state)
        self.outer, self.delegated, self.stdin, self.output, self.last, self.joint, self.in_function = saved
        self.depth -= 1
        return outcome

    def hidden_code(self, text: str, state: State, span: Span) -> None:
        """Bash will expand this text again, and so run any substitution in it."""
        if type(text) is not Unknown and "$" not in text and "`" not in text:
            return
        use = Invocation([unknown(text)], self, state, span)
        use.known, use.source = False, text
        use.read(UNKNOWN_PROGRAM, ())
        use.action = self.call.add(Action("opaque", "write", use, span))
        if not flag_origin(use, text):
            use.flag("hidden-code")
        if type(text) is not Unknown:
            self.run_code(f": <<END_OF_TEXT\n{text}\nEND_OF_TEXT", use, state, False)

    def assign(
        self, state: State, name: str, value: Value, span: Span, by: Invocation | None = None
    ) -> State:
        """Set a variable, and record it if that changes what runs."""
        from layerperm.analysis.shell.assignments import assign

        return assign(self, state, name, value, span, by)


def _is_pattern(word: str) -> bool:
    return type(word) is not Unknown and ("*" in word or "?" in word or "]" in word)


def _has_glob(word: syntax.Word) -> bool:
    return not isinstance(word, str) and any(
        type(part) is syntax.Bare and ("*" in part or "?" in part or "[" in part) for part in word.parts
    )


_HANDLERS: dict[type, Callable[[Evaluator, Any, State], Outcome]] = {
    syntax.Simple: Evaluator._simple,
    syntax.Sequence: Evaluator._sequence,
    syntax.AndOr: Evaluator._and_or,
    syntax.Pipeline: Evaluator._pipeline,
}
