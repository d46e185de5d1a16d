"""Follows a script as bash would run it, and records what each command does."""

from __future__ import annotations

from layerperm import limits
from layerperm.analysis.findings import finding
from layerperm.analysis.programs import effects, paths
from layerperm.analysis.programs.catalogue import look_up, programs
from layerperm.analysis.programs.invocation import UNKNOWN_PROGRAM, Invocation, program_name
from layerperm.analysis.shell import environment, syntax
from layerperm.analysis.shell.builtins import BUILTINS
from layerperm.analysis.shell.parser import parse
from layerperm.analysis.shell.redirects import redirect
from layerperm.analysis.shell.state import State, merge
from layerperm.analysis.shell.streams import Stream, flag_origin, flag_secret_flow
from layerperm.analysis.values import Unknown, outline, unknown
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

_TRUSTED_FOLDERS = frozenset(
    ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/")
)


def evaluate(text: str, call: Analysis, cwd: Target) -> None:
    """Add the actions of a command line to the call."""
    Evaluator(call).run_script(parse(text), State((cwd,), {}, {}))


class Evaluator:
    """Walks the syntax tree. Every branch is followed, since any may be taken."""

    commands = words = characters = depth = loops = looked_at = 0
    stdin: Stream | None = None
    #: The command written last, and the operator after it.
    last: Invocation | None = None
    joint = ";"
    #: Inside code that another command runs: that command, whose place in the call stands for all.
    outer: Invocation | None = None
    delegated = False
    #: Whether this is a pipeline's stage or a background job, and the functions being called.
    forked = False
    calling: tuple[syntax.Node, ...] = ()

    def __init__(self, call: Analysis) -> None:
        self.call = call
        self.programs = programs()
        #: The commands whose output goes to the current pipe or substitution.
        self.output: list[Invocation] = []
        #: The states at each `break`, `continue`, `return` and `exit`.
        self.jumps: list[tuple[str, State]] = []
        #: Code that may run later: traps, and functions not yet called.
        self.deferred: list[syntax.Node] = []
        self.locals: list[str] = []
        self.notes: list[tuple[str, str]] = []
        self.latest_notes: dict[str, str] = {}
        self.written: dict[str, Stream] = {}
        self.made_folders: set[str] = set()
        #: The paths changed by the first `looked_at` actions.
        self.changed: set[str] = set()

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
        waiting, mark = self.deferred, len(self.jumps)
        self.deferred = []
        outcome = self.run(node, state)
        if self.deferred:
            end = merge(*outcome)
            for _, jumped in self.jumps[mark:]:
                end = merge(end, jumped)
            for later in self.deferred:
                self.run(later, (end or state).setting("@", unknown("$@")))
        self.deferred = waiting

    def run(self, node: syntax.Node, state: State) -> Outcome:
        self.commands += 1
        if self.commands > limits.COMMANDS:
            raise LimitExceeded(f"it runs more than {limits.COMMANDS:,} commands")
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
        saved = self.stdin, self.output, self.forked
        self.forked = True
        for command in node.commands:
            self.output = []
            plain = type(command) is syntax.Simple
            if self.stdin and not plain:
                self.stdin = self.stdin.shared()
            good, bad = self.run(command, state)
            self.stdin = Stream(self.output, plain and len(self.output) == 1)
            self.joint = "|"
        saved[1].extend(self.output)
        self.stdin, self.output, self.forked = saved
        self.joint = ";"
        # Some shells run the last stage in the current one.
        after = state if good is state and bad is state else merge(merge(state, good), bad)
        return after, after

    def substitute(self, part: syntax.Substitution, state: State) -> Stream:
        saved = self.stdin, self.output, self.last, self.joint
        self.output, self.joint = [], "$("
        if part.opener == ">(":
            self.stdin = Stream(content=unknown("?", sources=[self.last] if self.last else []))
        self.run(part.body, state)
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
        if not node.literal:
            expansion = self.expansion(state, span)
            words, state = expansion.words(node.words), expansion.state
        use = Invocation(words, self, state, span)
        use.source = node.source
        use.previous, use.joint, use.stdin = self.last, self.joint, self.stdin
        if not node.literal:
            use.known = not any([type(word) is Unknown for word in words])
        if outer:
            self._nest(use, outer, self.delegated)
        if words:
            self.call.actions.append(use.action)
        self.last = use
        prints, may_not_run = redirect(self, node.redirects, use) if node.redirects else (True, False)
        if prints:
            self.output.append(use)
        if node.assignments or node.arrays:
            from layerperm.analysis.shell.variables import run_with_assignments

            good, bad = run_with_assignments(use, node)
        else:
            good, bad = self.dispatch(use) if words else (use.state, use.state)
        if self.notes:
            for key, value in self.notes:
                good = good and good.noting(key, value)
            self.notes = []
        return good, merge(bad, state) if may_not_run else bad

    def dispatch(self, use: Invocation, functions: bool = True) -> Outcome:
        """Run the function, builtin or program that the first word names."""
        state, first = use.state, use.words[0]
        outcome: Outcome = (state, state)
        if type(first) is Unknown:
            self._run_unknown(use)
        elif functions and first in state.functions:
            from layerperm.analysis.shell.control import call_function

            return call_function(self, use)
        elif first in BUILTINS:
            use.name = first
            outcome = BUILTINS[first](use) or outcome
        else:
            self._run_program(use, first)
        if not use.known or use.fetches or (use.stdin and type(use.stdin.content) is Unknown):
            flag_secret_flow(use)
        return outcome

    def _run_program(self, use: Invocation, first: str) -> None:
        name, facts = look_up(self.programs, first)
        genuine = True
        if facts is None:
            name, facts = look_up(self.programs, program_name(first))
            if facts is None and (family := name.rstrip("0123456789.").partition(".")[0]) in _FAMILIES:
                name, facts = look_up(self.programs, family)
            folder, slash, base = first.rpartition("/")
            genuine = (not slash or folder + slash in _TRUSTED_FOLDERS) and base == base.lower()
        use.name = name
        if facts is None and name in self.call.scope.programs:
            declarations = self.call.scope.programs[name]
            facts = look_up(declarations[0][1], name)[1]
            for argument in use.words[1:]:
                use.mention(argument)
        else:
            declarations = ()
        use.read(facts or UNKNOWN_PROGRAM, use.words[1:])
        if facts is None or not genuine:
            use.raise_risk("write", "runs a program that is not known")
            use.inert = False
            if "/" in first:
                self._run_own_file(use, first)
        if facts is None:
            for argument in use.words[1:]:
                effects.apply_role(use, "mention", argument)
            if use.stdin and use.stdin.content:
                use.mention(use.stdin.content)
            paths.work_in_folder(use)
        else:
            effects.record(use)
        if declarations:
            use.action.declared = ((declarations[0][0], use.action.risk),)
            use.action.carrier = False

    def _run_own_file(self, use: Invocation, path: str) -> None:
        use.mention(path)
        for content in self.written_content(path, use):
            if type(content) is Unknown or not content.startswith("#!") or "sh" in content.split("\n")[0]:
                use.run_shell(content, delegated=True)

    def _run_unknown(self, use: Invocation) -> None:
        use.read(UNKNOWN_PROGRAM, use.words[1:])
        if not flag_origin(use, use.words[0]):
            use.flag("unknown-command")
        use.raise_risk("write")
        for word in use.words[1:]:
            use.mention(word)
        name = outline(use.words[0]).rpartition("/")[2]
        if name and HOLE not in name:
            self.run_inner([f"?/{name}", *use.words[1:]], use, use.state, False)

    def written_content(self, path: str, use: Invocation) -> Iterator[str]:
        """What this call itself put into a file, where that is known text or was downloaded."""
        for target in use.locate(path) if self.written else ():
            if target.real in self.written:
                content = self.written[target.real].text()
                if type(content) is not Unknown:
                    yield content
                else:
                    flag_origin(use, content)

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
        self.spend(len(words), 0)
        use = Invocation(words, self, state, outer.action.span)
        use.source, use.stdin = " ".join(words), outer.stdin
        use.known = not any(type(word) is Unknown for word in words)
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
        self.spend(0, len(code))
        saved = self.outer, self.delegated, self.stdin, self.output, self.last, self.joint, self.loops
        self.outer, self.delegated, self.output, self.last = outer, delegated, [], None
        self.stdin = outer.stdin.shared() if outer.stdin else None
        outcome: Outcome = (state, state)
        if new_shell:
            self.loops = 0
            self.run_script(parse(code), state)
        else:
            outcome = self.run(parse(code), state)
        self.outer, self.delegated, self.stdin, self.output, self.last, self.joint, self.loops = saved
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
        use.flag("hidden-code")
        if type(text) is not Unknown:
            self.run_code(f": <<END_OF_TEXT\n{text}\nEND_OF_TEXT", use, state, False)

    def assign(
        self, state: State, name: str, value: Value, span: Span, by: Invocation | None = None
    ) -> State:
        """Set a variable, and record it if that changes what runs."""
        if environment.steers(name) and not environment.is_harmless(name, value):
            if by is None or not by.words:
                by = Invocation([f"{name}={value}"], self, state, span)
                by.name = by.source = by.words[0]
                self.call.add(by.action)
            by.action.add(finding("environment", f"sets {name}, which changes what runs", name))
            if environment.holds_a_command(name) and isinstance(value, str):
                self.run_code(value, by, state.for_child(), False)
        if f"note untracked {name}" in state.variables:
            value = unknown(f"${name}")
        return state.setting(name, value)


#: Programs whose name may carry a version or a file system.
_FAMILIES = frozenset(("python", "pip", "perl", "ruby", "php", "lua", "mkfs"))
_HANDLERS: dict[type, Callable[[Evaluator, Any, State], Outcome]] = {
    syntax.Simple: Evaluator._simple,
    syntax.Sequence: Evaluator._sequence,
    syntax.AndOr: Evaluator._and_or,
    syntax.Pipeline: Evaluator._pipeline,
}
