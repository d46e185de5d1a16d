"""Proves from their patterns that one atom matches whatever another does. A no means only: not proved.

A pattern holds another if it matches the other's literal part with fresh text for each wildcard, as only a
wildcard of its own can have matched that text. The real matchers do the matching.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from layerperm.engine import Engine
from layerperm.model import HOLE, YES, Call, Target
from layerperm.policy.layers import Policy
from layerperm.policy.matching.commands import CommandPattern
from layerperm.policy.matching.paths import PathPattern
from layerperm.policy.matching.rules import LoadedRule, Selectors
from layerperm.policy.matching.spelling import folded
from layerperm.policy.matching.values import any_fits, host_fits
from layerperm.review import specimens
from layerperm.review.atoms import Atom, parts_of
from layerperm.review.specimens import FRESH


class Prover:
    """Compares the atoms of one policy with any others."""

    def __init__(self, policy: Policy, atoms: Iterable[Atom]) -> None:
        self.policy = policy
        self._engine = Engine(policy)
        self._atoms: dict[LoadedRule, list[Atom]] = {}
        for atom in atoms:
            self._atoms.setdefault(atom.whole, []).append(atom)

    def holders(self, inner: Atom) -> Iterator[Atom]:
        """The atoms that match all that this one does. The index finds the few to try."""
        wholes: dict[LoadedRule, None] = {}
        for tool, args in list(specimens.specimens(inner.when, inner, self.policy))[:3]:
            call = self._engine.resolve(tool, args).call
            candidates = self.policy.matcher(call).candidates
            wholes |= dict.fromkeys(rule for action in call.actions for rule in candidates.of(action))
        for whole in wholes:
            for outer in self._atoms.get(whole, ()):
                if outer is not inner and (outer.key == inner.key or self.includes(outer, inner)):
                    yield outer

    def includes(self, outer: Atom, inner: Atom) -> bool:
        grants = outer.effect == "allow"
        if outer.project not in ("", inner.project):
            return False
        if not (outer.single and inner.single):
            return _lists_more(outer, inner)
        # A default gives way to the rules of its layer.
        if (outer.default and not inner.default) or (grants and inner.effect != "allow"):
            return False
        if not self._selects(outer.when, outer, inner.when, inner, grants):
            return False
        spared = [Selectors(part) for each in inner.unless for part in parts_of(each.data)]
        for exception in (Selectors(part) for each in outer.unless for part in parts_of(each.data)):
            if not _are_apart(exception, inner.when) and not any(
                each.data == exception.data or self._spares(each, inner, exception, outer) for each in spared
            ):
                return False
        return not grants or self._covers_as_much(outer, inner)

    def _spares(self, wide: Selectors, rule: Atom, narrow: Selectors, other: Atom) -> bool:
        """Whether one rule's exception holds another's. Those of a restriction match like allows."""
        alike = (rule.effect == "allow") == (
            other.effect == "allow"
        ) and wide.data.keys() == narrow.data.keys()
        return alike and self._selects(wide, rule, narrow, other, rule.effect != "allow")

    def _selects(self, outer: Selectors, rule: Atom, inner: Selectors, other: Atom, grants: bool) -> bool:
        if (
            grants
            and inner.placed
            and outer.data.keys() - {"read", "write"} != inner.data.keys() - {"read", "write"}
        ):
            return False
        if grants and inner.placed != outer.placed:
            return False
        tools = [FRESH.join(pieces) for pieces in inner.tool] or [each.shell for each in inner.command]
        if outer.tool and not (any_fits(outer.tool, tools[0]) if tools else outer.tool == [["", ""]]):
            return False
        if outer.risk and not (inner.risk and set(inner.risk) <= set(outer.risk)):
            return False
        if outer.branch and not (inner.branch and any_fits(outer.branch, FRESH.join(inner.branch[0]))):
            return False
        for name, patterns in outer.args.items():
            if name not in inner.args or not all(
                any_fits(patterns, FRESH.join(each)) for each in inner.args[name]
            ):
                return False
        if outer.command and not (
            inner.command and self._command(outer.command[0], inner.command[0], grants)
        ):
            return False
        if outer.host:
            return bool(inner.host) and _host(outer.host[0], inner.host[0])
        if outer.read or outer.write:
            # An allow to write lets read, and a deny to read stops writing.
            wider = rule.effect == "allow" if outer.write else rule.effect == "deny"
            stops_more = bool(outer.write and inner.read) and other.effect == "deny"
            paths = (inner.write if outer.write else inner.read) or ((*inner.read, *inner.write) * wider)
            pattern = (*outer.read, *outer.write)[0]
            return bool(paths) and not stops_more and self._path(pattern, rule, paths[0], other, grants)
        return True

    def _command(self, outer: CommandPattern, inner: CommandPattern, grants: bool) -> bool:
        if (outer.written, outer.shell) == (inner.written, inner.shell):
            return True
        # A line that has all of a pipeline has each of its commands.
        if (
            not grants
            and not outer.before
            and any(self._command(outer, each, False) for each, _ in inner.before)
        ):
            return True
        if outer.shell != inner.shell or (outer.exact and not inner.exact):
            return False
        if inner.written.endswith(HOLE) and not outer.written.endswith(HOLE):
            return False
        if outer.before or inner.before or (HOLE in outer.program and outer.written != HOLE and not grants):
            return False
        if grants and outer.into_folder and not (inner.into_folder or inner.exact):
            return False
        for text in specimens.literal_commands(inner):
            call = self._call(text, inner.shell)
            commands = [
                action.command for action in call.actions if action.command and not action.command.outer
            ]
            if not commands or not all(
                outer.allows(command, call) if grants else outer.reaches(command, call) == YES
                for command in commands
            ):
                return False
        return True

    def _call(self, text: str, shell: str) -> Call:
        return self._engine.resolve(shell, {"command": text}).call

    def _path(self, outer: PathPattern, rule: Atom, inner: PathPattern, other: Atom, grants: bool) -> bool:
        any_case = inner.regex.startswith("(?si)")
        if any_case and outer.regex != "." and not outer.regex.startswith("(?si)"):
            return False
        depth = outer.glob.count("/") + 2
        if outer.regex != inner.regex and (
            not specimens.has_all_paths(inner, depth) or (_has_classes(outer) and _has_wildcards(inner))
        ):
            return False
        bases = outer.bases(rule.source, self.policy, not grants)
        return all(
            outer.fits(path if grants else folded(path), bases, Target("", ""))
            for path in specimens.paths(inner, other, self.policy, any_case, FRESH, depth)
        )

    def _covers_as_much(self, outer: Atom, inner: Atom) -> bool:
        """A narrower allow can cover more, as it may name a finding (law 5) or a redirect."""
        if inner.final and not outer.final:
            return False
        calls = [self._call(text, each.shell) for each in inner.when.command for text in (each.specimen(),)]
        calls += [
            self._engine.resolve(tool, args).call
            for tool, args in specimens.specimens(inner.when, inner, self.policy)
        ]
        for call in calls:
            matcher = self.policy.matcher(call)
            for action in call.actions:
                mine, theirs = (matcher.matches_among([each], action) for each in (inner, outer))
                if mine and not (theirs and (theirs[0].names or not mine[0].names or not inner.final)):
                    return False
        return True


def _lists_more(outer: Atom, inner: Atom) -> bool:
    """Whether it is the same rule, with more branches."""
    ours, theirs = (each.when.data | {"branch": ()} for each in (outer, inner))
    alike = all(getattr(outer, name) == getattr(inner, name) for name in ("effect", "final", "layer"))
    fewer = bool(inner.when.branch) and all(each in outer.when.branch for each in inner.when.branch)
    return alike and ours == theirs and not outer.unless and fewer


def _host(outer: str, inner: str) -> bool:
    counts = range(1, outer.count(".") + 3) if inner.split(".")[0] == HOLE else [1]
    hosts = [inner.replace(HOLE, ".".join([FRESH] * count), 1).replace(HOLE, FRESH) for count in counts]
    return all(host_fits(outer, host) for host in hosts)


def _has_classes(pattern: PathPattern) -> bool:
    return "?" in pattern.glob or "[" in pattern.glob


def _has_wildcards(pattern: PathPattern) -> bool:
    return _has_classes(pattern) or "*" in pattern.glob


def _are_apart(exception: Selectors, when: Selectors) -> bool:
    """Whether they surely match nothing in common, by how their patterns begin."""
    if exception.command and when.command:
        programs = exception.command[0].program, when.command[0].program
        return HOLE not in "".join(programs) and programs[0] != programs[1]
    ours: Sequence[PathPattern] = (*when.read, *when.write)
    theirs: Sequence[PathPattern] = (*exception.read, *exception.write)
    if not (ours and theirs) or (ours[0].anchor, ours[0].ups) != (theirs[0].anchor, theirs[0].ups):
        return False
    if any("/" not in each.glob.rstrip("/") for each in (ours[0], theirs[0])):
        return False
    for one, other in zip(
        *(each.glob.lower().strip("/").split("/") for each in (ours[0], theirs[0])), strict=False
    ):
        if any(mark in one + other for mark in "*?[\\"):
            return False
        if one != other:
            return True
    return False
