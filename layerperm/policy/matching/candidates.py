"""Asks the index which rules could bear on an action, directly or through what it reaches or mentions."""

from __future__ import annotations

from layerperm.model import HOLE, RUIN, Target, is_within
from layerperm.policy.matching.index import plain_word
from layerperm.policy.matching.spelling import restricted_spellings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from layerperm.model import Action, Call, Command
    from layerperm.policy.layers import Policy
    from layerperm.policy.matching.rules import LoadedRule

_RISKS = ("read_only", "write", "destructive")
_LONGEST_MENTION = 32
_MOST_MENTIONS = 2_000


def names_of(command: Command) -> set[str]:
    """The program's main name, and the one that it was called by."""
    first = command.words[0] if command.words else ""
    return {command.name, first[first.rfind("/") + 1 :].lower()}


def starts_unknown(command: Command) -> bool:
    """Whether its first operand is not known, or an option's value before that may be several words."""
    form = command.form()
    early = form.options[: form.global_options] if command.subcommands else form.options
    return HOLE in "".join(form.operands[:1]) or (command.loose and any(HOLE in value for _, value in early))


class Candidates:
    """For the action last looked up, `paths`, `commands` and `hosts` say what else nominated a rule."""

    def __init__(self, policy: Policy, call: Call) -> None:
        self.policy = policy
        self.index = index = policy.index
        self._for_call = index.find("tool", (*call.names, "bash") if call.shell else call.names)
        if "line" in index.namespaces:
            self._for_call += index.find("line", (call.text.strip(),))
        self._for_command: dict[Command, list[LoadedRule]] = {}
        self._links: Sequence[tuple[str, str]] | None = None
        self._imagined = 0
        self.paths: dict[LoadedRule, list[Target]] = {}
        #: None stands for a command that could be any.
        self.commands: dict[LoadedRule, list[Command | None]] = {}
        self.hosts: list[str] = []

    def spellings(self, target: Target) -> list[str]:
        return restricted_spellings(target, self._current_links())

    def _current_links(self) -> Sequence[tuple[str, str]]:
        if self._links is None:
            self._links = self.policy.links()
        return self._links

    def of(self, action: Action) -> Iterable[LoadedRule]:
        index, command, target = self.index, action.command, action.target
        if self.paths or self.commands or self.hosts:
            self.paths, self.commands, self.hosts = {}, {}, []
        rules = self._for_call + self._of_command(command) if command else self._for_call.copy()
        if "risk" in index.namespaces:
            rules += index.find("risk", _RISKS if action.declared else (action.risk,))
        if target:
            if "path" in index.namespaces:
                rules += self._of_target(action, target)
        elif action.kind == "fetch":
            rules += index.for_unknown("host") if HOLE in action.host else index.find("host", (action.host,))
        elif command is None:
            if action.kind == "opaque":
                rules += index.for_unknown("command")
        elif index.restricted and (words := command.mentioned_words()):
            rules += self._of_mentions(command, words)
        return dict.fromkeys(rules) if rules else ()

    def _of_command(self, command: Command) -> list[LoadedRule]:
        rules = self._for_command.get(command)
        if rules is None:
            index, names = self.index, names_of(command)
            rules = index.find("program", names)
            for name in (*names, HOLE) if index.by_words else ():
                if name in index.by_words:
                    rules += self._by_words(name, command)
            if not command.name:
                rules += index.for_unknown("command")
            if command.outer:
                rules += self._of_command(command.outer)
            self._for_command[command] = rules
        return rules

    def _by_words(self, name: str, command: Command) -> list[LoadedRule]:
        index = self.index
        spelt = set(f"{command.source} {' '.join(command.keywords())}".lower().split())
        words = {plain_word(word) if "/" in word else word for word in spelt}
        later = [f"word {name}{verb and ' '}{verb}" for verb in index.verbs.get(name, set()) & {"", *words}]
        rules = [rule for namespace in (f"verb {name}", *later) for rule in index.find(namespace, words)]
        if not command.known:
            for namespace in index.by_words[name] if starts_unknown(command) else later:
                rules += index.restrictions_in(namespace)
        return rules

    def _of_target(self, action: Action, target: Target) -> list[LoadedRule]:
        index, kind = self.index, "read" if action.kind == "read" else "write"
        if not target.real:
            return index.for_unknown(kind)
        rules = index.find("path", set("/".join(self.spellings(target)).split("/")))
        if target.recursive and kind in index.restricted:
            self._nominate([Target("", "")] if self._is_vast(action, target) else target.reached(), kind)
            rules += self.paths
        return rules

    def _is_vast(self, action: Action, target: Target) -> bool:
        """A wipe, or a search of home and more, might reach anything, and is not worth a walk."""
        if action.level == RUIN:
            return True
        above_home = is_within(self.policy.place.home, target.real)
        return above_home and not target.thorough and not self.policy.in_workspace(target)

    def _nominate(self, targets: Iterable[Target], kind: str) -> None:
        index, links = self.index, self._current_links()
        found: dict[str, list[LoadedRule]] = {}
        for target in targets:
            rules = [] if target.real else index.for_unknown(kind)
            for spelling in restricted_spellings(target, links) if target.real else ():
                folder, _, name = spelling.rpartition("/")
                for names in (folder, name):
                    if names not in found:
                        found[names] = [
                            r for r in index.find("path", names.split("/")) if r.effect != "allow"
                        ]
                    rules += found[names]
            for rule in dict.fromkeys(rules) if rules else ():
                self.paths.setdefault(rule, []).append(target)

    def _of_mentions(self, command: Command, words: Sequence[str]) -> list[LoadedRule]:
        """Law 10: a program that is not known may use any path, host or command among its arguments."""
        index = self.index
        rules: list[LoadedRule] = []
        if "write" in index.restricted or "read" in index.restricted:
            self._nominate(command.mentioned_paths(), "write")
        if "host" in index.restricted:
            self.hosts = [host for host in command.mentioned_hosts() if HOLE not in host]
            rules += index.find("host", self.hosts) if self.hosts else ()
        if "command" in index.restricted:
            self._imagine(command, words)
        return [*rules, *self.paths, *self.commands]

    def _restricts(self, programs: Collection[str]) -> bool:
        return any(rule.effect != "allow" for rule in self.index.find("program", programs, affixes=False))

    def _imagine(self, command: Command, words: Sequence[str]) -> None:
        index = self.index
        names = {word: command.program_named(word) for word in set(words)}
        restricted = index.by_words.keys() & names.values()
        if self._restricts(set(names.values())):  # seldom, so all are first looked up at once
            restricted |= {name for name in names.values() if self._restricts((name,))}
        seen = set()
        for place, word in enumerate(words if restricted else ()):
            if names[word] not in restricted:
                continue
            following = [*words[place : place + _LONGEST_MENTION], ";"]
            spelt = tuple(following[: following.index(";")])
            if spelt in seen or not spelt:
                continue
            seen.add(spelt)
            self._imagined += 1
            other = command.imagine(spelt) if self._imagined <= _MOST_MENTIONS else None
            for rule in self._of_command(other) if other else index.for_unknown("command"):
                self.commands.setdefault(rule, []).append(other)
            if other is None:
                return
