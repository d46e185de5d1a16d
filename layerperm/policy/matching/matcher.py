"""What an allow covers (laws 5 to 8), and what a deny or ask reaches (laws 9 and 10)."""

from __future__ import annotations

from layerperm.model import DOUBT, HOLE, MAYBE, NO, PROTECTED, YES, Match
from layerperm.policy.matching import values
from layerperm.policy.matching.candidates import Candidates
from layerperm.policy.matching.spelling import composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from layerperm.model import Action, Call, Command, Finding, Target
    from layerperm.policy.layers import Policy
    from layerperm.policy.matching.commands import CommandPattern
    from layerperm.policy.matching.paths import PathPattern
    from layerperm.policy.matching.rules import LoadedRule, Selectors

REPORT_ONLY = "report-only"
#: Only a pattern without a wildcard can name these.
_UNREADABLE = ("unparsed", "unknown-command")


class Matcher:
    """Matches the actions of one call."""

    def __init__(self, policy: Policy, call: Call) -> None:
        self.policy = policy
        self.call = call
        self.candidates = Candidates(policy, call)
        self._reached: dict[tuple[CommandPattern, Command], int] = {}
        self._specimens: dict[CommandPattern, set[tuple[str, str]]] = {}
        self._by_command: dict[Command | None, list[Action]] = {}

    def matches(self, action: Action) -> list[Match]:
        return self.matches_among(self.candidates.of(action), action)

    def matches_among(self, rules: Iterable[LoadedRule], action: Action) -> list[Match]:
        found = []
        policy = self.policy
        for rule in rules:
            if rule.project and rule.project not in (policy.place.project, policy.place.checkout):
                continue
            reported = REPORT_ONLY if rule.report_only else ""
            if rule.effect == "allow":
                unnamed = self._covers(rule, action)
                if unnamed is not None:
                    found.append(
                        Match(rule, True, True, not unnamed, reported or policy.silenced(rule.source))
                    )
            elif strength := self._reaches(rule.when, rule, action, rule.unless):
                covers = (
                    strength == YES
                    and rule.layer in policy.denying_by_default
                    and not policy.silenced(rule.source)
                    and self._covers(rule, action) is not None
                )
                found.append(Match(rule, strength == YES, covers, False, reported))
        return found

    # Allows.

    def _covers(self, rule: LoadedRule, action: Action) -> list[Finding] | None:
        """None if it does not cover the action; otherwise the findings that it leaves to law 12."""
        when, target = rule.when, action.target
        if not self._holds(when, rule, action, target, granting=True):
            return None
        if target and not (when.read or when.write):
            if when.command and action.redirect:
                return None
            # A tool that is allowed by name takes any path; a shell or a wildcard, only the workspace.
            by_name = not action.command and any(len(pieces) == 1 for pieces in when.tool) and target.real
            if not by_name and not self.policy.in_workspace(target, rule.source.rank):
                return None
        elif target and not self._paths(when, rule, action, True):
            if action.redirect or not self.policy.in_workspace(target, rule.source.rank):
                return None
        elif action.kind == "fetch" and not (
            when.host or when.tool or when.args or (when.command and not action.redirect)
        ):
            return None
        if any(self._reaches(exception, rule, action, ()) for exception in rule.unless):
            return None
        unnamed = [
            each for each in action.findings if each.level >= DOUBT and not self._names(rule, action, each)
        ]
        return unnamed if all(finding.level == PROTECTED for finding in unnamed) else None

    def _holds(
        self, when: Selectors, rule: LoadedRule, action: Action, target: Target | None, granting: bool
    ) -> bool:
        """Whether the selectors hold beyond doubt: for an allow, or for an exception to a deny."""
        call, command = self.call, action.command
        if when.command and not any(self._allows(pattern, command) for pattern in when.command):
            return False
        if when.tool:
            names = (*call.names, call.shell) if command else call.names
            if not any(values.any_fits(when.tool, name) for name in names):
                return False
        if when.risk:
            risks = values.risks_seen(action, rule.source.rank)
            if not risks or not all(risk in when.risk for risk in risks):
                return False
        if when.branch:
            branches = command.branches() if command else ()
            if not branches or not all(
                HOLE not in name and values.any_fits(when.branch, name) for name in branches
            ):
                return False
        if when.args and not values.covers_args(when.args, call.args):
            return False
        if not when.placed:
            return True
        if (action.kind == "fetch" and when.host) or self._paths(when, rule, action, granting):
            return self._holds_place(when, rule, action, target, granting)
        # The rest of a command goes with its places: `curl *` with a host, `rm *` with a path.
        if not rule.when.command or command is None or command.loose:
            return False
        others = self._actions_of(command)
        places = [
            each
            for each in others
            if (each.kind == "fetch" and when.host) or self._paths(when, rule, each, False)
        ]
        return (
            bool(places)
            and all(each.kind != "opaque" for each in others)
            and all(self._holds_place(when, rule, each, each.target, False) for each in places)
        )

    def _allows(self, pattern: CommandPattern, command: Command | None) -> bool:
        if command is None:
            return (
                pattern.exact
                and pattern.shell == self.call.shell
                and pattern.written == self.call.text.strip()
            )
        return pattern.allows(command, self.call)

    def _holds_place(
        self, when: Selectors, rule: LoadedRule, action: Action, target: Target | None, granting: bool
    ) -> bool:
        if target is None:
            return HOLE not in action.host and any(values.host_fits(host, action.host) for host in when.host)
        patterns = self._paths(when, rule, action, granting)
        return bool(target.real) and all(
            any(
                each.fits(composed(path), each.bases(rule.source, self.policy, False), target)
                for each in patterns
            )
            for path in {target.path, target.real}
        )

    @staticmethod
    def _paths(when: Selectors, rule: LoadedRule, action: Action, granting: bool) -> Sequence[PathPattern]:
        """The patterns for this kind of action. An allow to write lets read; a deny to read stops writing."""
        if action.target is None:
            return ()
        if action.kind == "read":
            return [*when.read, *when.write] if granting and rule.effect == "allow" else when.read
        return [*when.write, *when.read] if rule.effect == "deny" and rule.when.read else when.write

    def _actions_of(self, command: Command) -> list[Action]:
        if not self._by_command:
            for action in self.call.actions:
                self._by_command.setdefault(action.command, []).append(action)
        return self._by_command[command]

    def _names(self, rule: LoadedRule, action: Action, finding: Finding) -> bool:
        """Law 5: whether the rule's literal part alone carries the same finding."""
        when, call, target = rule.when, self.call, action.target
        if action.kind == "call" and when.tool:
            return finding.name == "confirm" or any([name] in when.tool for name in call.names)
        for pattern in when.command:
            if (pattern.exact or finding.name not in _UNREADABLE) and self._allows(pattern, action.command):
                if pattern not in self._specimens:
                    self._specimens[pattern] = call.findings_of_command(pattern.specimen())
                if finding.name != "limit" and (finding.name, finding.subject) in self._specimens[pattern]:
                    return True
        for each in self._paths(when, rule, action, True):
            bases = each.bases(rule.source, self.policy, False)
            matched = target and each.fits(composed(target.real), bases, target)
            if matched and finding.name in call.findings_of_path(action.kind, each.literal_part(bases[0])):
                return True
        return False

    # Denies and asks.

    def _reaches(
        self, when: Selectors, rule: LoadedRule, action: Action, exceptions: Sequence[Selectors]
    ) -> int:
        call, strength = self.call, YES
        if when.tool:
            names = (*call.names, "bash") if action.command or call.shell == "powershell" else call.names
            if not any(values.any_fits(when.tool, name) for name in names):
                return NO
        if when.risk and not any(risk in when.risk for risk in values.risks_seen(action, rule.source.rank)):
            return NO
        if when.args:
            strength = values.reaches_args(when.args, call.args)
        if strength and (when.command or when.branch):
            own = (
                self._reaches_command(when, action.command)
                if action.command or action.kind == "opaque"
                else NO
            )
            if (
                own
                and exceptions
                and not when.placed
                and self._is_exempt(rule, action, action.target, exceptions)
            ):
                own = NO
            if not own:
                for other in self.candidates.commands.get(rule, ()):
                    if self._reaches_command(when, other) and not self._spares(other, exceptions):
                        return min(strength, MAYBE) if not when.placed else NO
            strength = min(strength, own)
        elif strength and not when.placed and self._is_exempt(rule, action, action.target, exceptions):
            return NO
        if strength and when.placed:
            return min(strength, self._reaches_place(when, rule, action, exceptions))
        return strength if call.shell or not when.command else NO

    def _reaches_command(self, when: Selectors, command: Command | None) -> int:
        if command is None:
            return MAYBE
        strength = NO if when.command else YES
        for pattern in when.command:
            key = pattern, command
            if key not in self._reached:
                self._reached[key] = pattern.reaches(command, self.call)
            strength = max(strength, self._reached[key])
        if strength and when.branch:
            # What a command only might be has no known branches either.
            unread = not command.name or (strength == MAYBE and not command.known and not command.branches())
            return min(strength, MAYBE if unread else values.reaches_branch(when.branch, command.branches()))
        return strength

    def _spares(self, mentioned: Command | None, exceptions: Sequence[Selectors]) -> bool:
        return mentioned is not None and any(
            each.data.keys() == {"command"}
            and any(pattern.allows(mentioned, self.call) for pattern in each.command)
            for each in exceptions
        )

    def _is_exempt(
        self, rule: LoadedRule, action: Action, target: Target | None, exceptions: Sequence[Selectors]
    ) -> bool:
        return any(self._holds(each, rule, action, target, granting=False) for each in exceptions)

    def _reaches_place(
        self, when: Selectors, rule: LoadedRule, action: Action, exceptions: Sequence[Selectors]
    ) -> int:
        target = action.target
        if action.kind == "fetch":
            if not when.host or self._is_exempt(rule, action, None, exceptions):
                return NO
            if HOLE in action.host:
                return YES if HOLE in when.host and not exceptions else MAYBE
            return YES if any(values.host_fits(host, action.host) for host in when.host) else NO
        if target is None:
            return self._reaches_mention(when, rule, exceptions)
        patterns = self._paths(when, rule, action, False)
        if not patterns:
            return NO
        if not target.real:
            return NO if self._is_exempt(rule, action, target, exceptions) else MAYBE
        if self._fits(patterns, rule, target) and not self._is_exempt(rule, action, target, exceptions):
            return YES
        # The index nominates files only for a rule's own patterns, not for the exceptions of an allow.
        below: Iterable[Target] = (
            self.candidates.paths.get(rule, ()) if when is rule.when else target.reached()
        )
        strength = NO
        for each in below:
            if not each.real:
                strength = MAYBE
            elif self._fits(patterns, rule, each) and not self._is_exempt(rule, action, each, exceptions):
                return YES if target.thorough else MAYBE
        return strength

    def _reaches_mention(self, when: Selectors, rule: LoadedRule, exceptions: Sequence[Selectors]) -> int:
        spared = [each for each in exceptions if each.data.keys() <= {"read", "write", "host"}]
        for host in self.candidates.hosts:
            if any(values.host_fits(pattern, host) for pattern in when.host) and not any(
                values.host_fits(pattern, host) for each in spared for pattern in each.host
            ):
                return MAYBE
        for target in self.candidates.paths.get(rule, ()):
            if self._fits([*when.read, *when.write], rule, target) and not any(
                pattern.fits(composed(target.real), pattern.bases(rule.source, self.policy, False), target)
                for each in spared
                for pattern in (*each.read, *each.write)
            ):
                return MAYBE
        return NO

    def _fits(self, patterns: Sequence[PathPattern], rule: LoadedRule, target: Target) -> bool:
        spellings = self.candidates.spellings(target)
        for pattern in patterns:
            bases = pattern.bases(rule.source, self.policy, True)
            for path in spellings:
                if pattern.fits(path, bases, target):
                    return True
        return False
