"""What a change of policy loosens and tightens. `docs/diff.md` gives the argument."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from layerperm import records
from layerperm.decision import Decision
from layerperm.engine import Engine
from layerperm.model import DOUBT, HOLE, SEVERITY, STRICTNESS
from layerperm.policy.compiler.builder import PLACES
from layerperm.policy.layers import Lock, Policy
from layerperm.policy.place import Place
from layerperm.policy.source import Source
from layerperm.review import specimens
from layerperm.review.atoms import Atom, atoms_of
from layerperm.review.inclusion import Prover
from layerperm.review.specimens import Specimen

#: How many calls are tried, over all the changes that have neither a plain witness nor a proof.
_MOST_TRIES = 10_000


@dataclass
class Difference:
    widened: list[dict[str, Any]] = field(default_factory=list)
    narrowed: list[dict[str, Any]] = field(default_factory=list)
    #: Changes that might loosen something, with neither a witness nor a proof that they do not.
    undecided: list[dict[str, Any]] = field(default_factory=list)


def compare(old: Source, new: Source, place: Place) -> Difference:
    before, after = _Side(old, place), _Side(new, place)
    difference = Difference()
    for found, strict, loose in ((difference.widened, before, after), (difference.narrowed, after, before)):
        seen = set()
        for cause, witness in _Search(strict, loose).loosenings():
            if witness and (key := json.dumps(witness)) not in seen:
                seen.add(key)
                effects = {"before": before.decide(witness).effect, "after": after.decide(witness).effect}
                found.append({"tool": witness[0], "args": witness[1], **effects, "cause": cause})
            elif not witness and strict is before and cause not in difference.undecided:
                difference.undecided.append(cause)
    return difference


class _Side:
    def __init__(self, source: Source, place: Place) -> None:
        self.source = source
        self.policy = Policy(place, [source])
        self.engine = Engine(self.policy)
        self.atoms = atoms_of(source)
        self.keys = {atom.key for atom in self.atoms}
        self.prover = Prover(self.policy, self.atoms)
        self.granted = {atom.selection for atom in self.atoms if atom.effect == "allow"}
        self.defaults = {atom.when.risk[0]: atom.effect for atom in self.atoms if atom.default}
        #: The atoms by what they are about, so that a search meets only those that can overlap.
        self.by_topic: dict[str, list[Atom]] = {}
        for atom in self.atoms:
            self.by_topic.setdefault(_topic(atom), []).append(atom)
        self._decided: dict[str, Decision] = {}

    def applies(self, atom: Atom, specimen: Specimen) -> bool:
        """Whether the rule of one of its own atoms matches some action of the call."""
        call = self.decide(specimen).call
        matcher = self.policy.matcher(call)
        return any(match.rule is atom.whole for action in call.actions for match in matcher.matches(action))

    def decide(self, call: Specimen) -> Decision:
        key = json.dumps(call)
        if key not in self._decided:
            self._decided[key] = self.engine.resolve(*call)
        return self._decided[key]


def _topic(atom: Atom) -> str:
    """Empty for an atom that can overlap with any other."""
    when = atom.when
    if when.command:
        return "" if HOLE in when.command[0].program else f"command {when.command[0].program}"
    return "path" if when.read or when.write else "host" if when.host else ""


class _Search:
    """Looks for the calls that one side treats more loosely than the other."""

    def __init__(self, strict: _Side, loose: _Side) -> None:
        self.strict = strict
        self.loose = loose
        self.unruled = Engine(Policy(strict.policy.place, []))

    def loosenings(self) -> Iterator[tuple[dict[str, Any], Specimen | None]]:
        """Each change that could loosen and is not proved harmless, with a witness if one is found."""
        strict, loose = self.strict, self.loose
        # An ask is a grant where it takes the place of a default of deny.
        granting = ("allow", "ask") if "deny" in loose.defaults.values() else ("allow",)
        grants = [each for each in loose.atoms if each.effect in granting and each.key not in strict.keys]
        lifted = [each for each in strict.atoms if each.effect != "allow" and each.key not in loose.keys]
        open_changes = []
        for atoms, is_harmless in ((grants, self._grants_nothing), (lifted, self._still_holds)):
            for atom in atoms:
                if witness := self._witness(specimens.specimens(atom.when, atom, loose.policy), atom):
                    yield records.of_rule(atom), witness
                elif not is_harmless(atom):
                    open_changes.append(atom)
        for atom in open_changes:
            calls = itertools.islice(self._nearby(atom), _MOST_TRIES // len(open_changes) + 8)
            yield records.of_rule(atom), self._witness(calls, atom)
        for text, examples in _changed_declarations(strict.source, loose.source):
            cause = {"effect": "declare", "text": text, "file": loose.source.path, "line": 0}
            yield cause, self._witness(examples, None)

    def _witness(self, calls: Iterable[Specimen], atom: Atom | None) -> Specimen | None:
        """A call that is looser, and in which the atom's rule has a vote."""
        owner = self.strict if atom and atom.source is self.strict.source else self.loose
        for call in calls:
            decisions = self.strict.decide(call), self.loose.decide(call)
            if STRICTNESS[decisions[1].effect] < STRICTNESS[decisions[0].effect] and (
                atom is None or owner.applies(atom, call)
            ):
                return call
        return None

    def _nearby(self, atom: Atom) -> Iterator[Specimen]:
        """Calls at the edges of the atom: where it meets exceptions, and other rules."""
        topic, policy = _topic(atom), self.loose.policy
        others = [
            each
            for side in (self.loose, self.strict)
            for each in ([*side.by_topic.get(topic, ()), *side.by_topic.get("", ())] if topic else side.atoms)
        ]
        for other in (atom, *others):
            for exception in other.unless:
                yield from specimens.specimens(exception, other, policy)
                yield from specimens.blends(atom.when, exception, atom, policy)
        for other in others:
            # An ask that is gone shows only where something allows.
            if atom.effect != "ask" or other.effect == "allow" or not topic:
                yield from itertools.islice(specimens.specimens(other.when, other, policy), 4)
                yield from specimens.blends(atom.when, other.when, atom, policy)

    def _grants_nothing(self, atom: Atom) -> bool:
        strict, loose = self.strict, self.loose
        if atom.default and atom.effect == "ask":
            return True  # what it replaces is looked at as a lifted restriction
        if atom.effect == "ask" and (atom.selection in strict.granted or self._displaces_nothing(atom)):
            return True
        if atom.effect == "allow" and any(each.effect == "allow" for each in strict.prover.holders(atom)):
            return True
        # Under a restriction that holds all of it, it can only loosen a default of deny into an ask.
        enough = ("deny",) if "deny" in strict.defaults.values() else ("ask", "deny")
        if any(each.effect in enough and not each.default for each in loose.prover.holders(atom)):
            return True
        if atom.final or strict.defaults.get("read_only", "allow") != "allow":
            return False
        return self._is_allowed_by_risk(atom)

    def _displaces_nothing(self, atom: Atom) -> bool:
        """An ask takes a default's place only for what it covers: a destructive action, if it names it."""
        denied = {risk for risk, effect in self.loose.defaults.items() if effect == "deny"}
        if (
            denied != {"destructive"}
            or not atom.single
            or not atom.when.data.keys() <= {"command", "branch", *PLACES}
        ):
            return False
        calls = [("Bash", {"command": each.specimen()}) for each in atom.when.command]
        calls += list(specimens.specimens(atom.when, atom, self.loose.policy)) if atom.when.placed else []
        return bool(calls) and all(self.loose.decide(call).risk != "destructive" for call in calls)

    def _is_allowed_by_risk(self, atom: Atom) -> bool:
        """Reading in the project needs no rule, unless it names a secret; nor does a quiet exact command."""
        when = atom.when
        inside = (
            when.data.keys() == {"read"} and when.read[0].anchor in ("here", "slash") and not when.read[0].ups
        )
        exact = (
            when.data.keys() == {"command"} and when.command[0].exact and "$" not in when.command[0].written
        )
        if not atom.single or not (inside or exact):
            return False
        calls = specimens.specimens(when, atom, self.loose.policy)
        decisions = [self.unruled.resolve(tool, args) for tool, args in calls if tool != "Edit"]
        return all(each and all(step.action.level < DOUBT for step in each.trace) for each in decisions)

    def _still_holds(self, atom: Atom) -> bool:
        return any(
            STRICTNESS[holder.effect] >= STRICTNESS[atom.effect] for holder in self.loose.prover.holders(atom)
        )


def _changed_declarations(strict: Source, loose: Source) -> Iterator[tuple[str, list[Specimen]]]:
    """The changes beside rules that could loosen, each with calls to try."""
    old, new = strict.compiled, loose.compiled
    for folder in sorted(set(new.get("folders", ())) - set(old.get("folders", ()))):
        yield (
            f"folder {folder}",
            [(tool, {"file_path": f"{folder}/example.txt"}) for tool in ("Read", "Edit")],
        )
    for server in sorted(set(new.get("servers", ())) - set(old.get("servers", ()))):
        yield f"annotations of the MCP server {server}", []
    by_risk = any(rule.when.risk or rule.unless for source in (strict, loose) for rule in source.rules())
    tools = old.get("tools", {}), new.get("tools", {})
    for name in sorted(tools[0].keys() | tools[1].keys()):
        was, now = (each.get(name, {"risk": "write"}) for each in tools)
        roles = [key for each in (was, now) for role, keys in each.items() if role != "risk" for key in keys]
        # A higher risk can take a tool out of the reach of a rule about the lower one.
        only_raised = (
            SEVERITY[now["risk"]] >= SEVERITY[was["risk"]] and now | was | {"risk": now["risk"]} == now
        )
        if was != now and (by_risk or not only_raised):
            yield f"tool {name}", [(name, dict.fromkeys(roles, value)) for value in ("example", ".env")]
    facts = [{each for each in _statements(source) if '"program"' in each} for source in (strict, loose)]
    for name in sorted({json.loads(each)["program"] for each in facts[0] ^ facts[1]}):
        yield f"program {name}", [("Bash", {"command": text}) for text in (name, f"{name} example")]
    for setting in sorted(_lock_settings(strict) - _lock_settings(loose)):
        yield f"[lock] {setting}", []


def _statements(source: Source) -> list[str]:
    return [selects for _, selects, _ in source.statements()]


def _lock_settings(source: Source) -> set[str]:
    lock = Lock([source])
    switches = {"deny_possible": lock.deny_possible, "require_audit": lock.require_audit}
    return {
        *(f"{layer} may not grant" for layer in lock.silent_layers),
        *(f"refuses {mode}" for mode in lock.refused_modes),
        *(f"audit to {destination}" for destination in lock.audit),
        *(
            name
            for name, is_on in (switches | {"save_approvals = false": not lock.save_approvals}).items()
            if is_on
        ),
    }
