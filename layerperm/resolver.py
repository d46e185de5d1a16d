"""The laws: folds the rules that match into votes, and the votes into a decision. See `docs/layers.md`."""

from __future__ import annotations

from layerperm.decision import Decision
from layerperm.model import DOUBT, PROTECTED, RANK, RUIN, SEVERITY, STRICTNESS, Step, Vote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from layerperm.model import Action, Call, Effect, Layer, Match, Risk, Target


class Terms:
    """What holds for every action, whichever rules match."""

    def __init__(
        self,
        standing: Sequence[Vote],
        in_workspace: Callable[[Target], bool],
        deny_possible: bool,
        asks: bool,
    ) -> None:
        #: The votes of the layers that have a broken file (law 15).
        self.standing = standing
        self.in_workspace = in_workspace
        #: Whether an admin's deny holds where it only might match, and whether anyone can be asked.
        self.deny_possible = deny_possible
        self.asks = asks


def resolve(call: Call, matches: Callable[[Action], Sequence[Match]], terms: Terms) -> Decision:
    trace = tuple([_judge(call, action, matches(action), terms) for action in call.actions])
    deciding = trace[0] if len(trace) == 1 else max(trace, key=_weight_of_step)
    risk: Risk = max([step.action.risk for step in trace], key=SEVERITY.__getitem__)
    vote = deciding.winner
    if vote.effect == "ask" and not terms.asks:
        vote = Vote("session", "deny", "mode")
    return Decision(call, trace, deciding, vote, risk)


def _judge(call: Call, action: Action, matches: Sequence[Match], terms: Terms) -> Step:
    votes, final = _layer_votes(matches, terms) if matches else ([], None)
    votes += terms.standing
    level = action.level if action.findings else 0
    if level >= PROTECTED:  # laws 11 and 12
        silenced = _silenced_by(final) if final and final.names else ""
        votes.append(Vote("runtime", "deny" if level == RUIN else "ask", "finding", None, silenced))
    counted = [vote for vote in votes if not vote.silenced] if votes else None
    if counted:
        return Step(action, votes, max(counted, key=_weight))  # law 2
    layer: Layer = "runtime" if call.shell or action.findings else "tool"
    winner = Vote(layer, _by_risk(action, level, terms), "risk")
    votes.append(winner)
    return Step(action, votes, winner)


def _layer_votes(matches: Sequence[Match], terms: Terms) -> tuple[list[Vote], Match | None]:
    """One vote for each layer (law 1), beside those that do not count; and the final allow (law 3)."""
    by_layer: dict[Layer, list[tuple[Vote, Match]]] = {}
    for match in matches:
        by_layer.setdefault(match.rule.layer, []).append((_vote(match, terms), match))
    votes: list[Vote] = []
    final = None
    for layer in sorted(by_layer, key=RANK.__getitem__):
        cast = [pair for pair in by_layer[layer] if not pair[1].silenced]
        if any(match.covers and not match.rule.default for _, match in cast):
            cast = [pair for pair in cast if not pair[1].rule.default]
        if cast:
            vote, match = max(cast, key=_weight_in_layer)
            if final:
                vote.silenced = _silenced_by(final)
            elif vote.effect == "allow" and match.rule.final:
                final = match
            votes.append(vote)
        votes += [vote for vote, match in by_layer[layer] if match.silenced]
    return votes, final


def _vote(match: Match, terms: Terms) -> Vote:
    rule = match.rule
    if match.certain:
        return Vote(rule.layer, rule.effect, "default" if rule.default else "rule", rule, match.silenced)
    strict = terms.deny_possible and RANK[rule.layer] <= RANK["org"]
    return Vote(rule.layer, rule.effect if strict else "ask", "possible", rule, match.silenced)  # law 10


def _by_risk(action: Action, level: int, terms: Terms) -> Effect:
    """Law 4."""
    if action.risk != "read_only" or level >= DOUBT:
        return "ask"
    if action.target:
        return "allow" if terms.in_workspace(action.target) else "ask"
    return "ask" if action.kind == "fetch" and not action.query else "allow"


def _silenced_by(final: Match) -> str:
    return f"silenced by a final allow in layer {RANK[final.rule.layer] + 1}"


def _weight(vote: Vote) -> tuple[int, int, bool]:
    return STRICTNESS[vote.effect], -RANK[vote.layer], vote.cause == "problem"


def _weight_in_layer(pair: tuple[Vote, Match]) -> tuple[object, ...]:
    vote, match = pair
    rule = match.rule
    return STRICTNESS[vote.effect], match.certain, rule.final, match.names, not rule.default, -rule.line


def _weight_of_step(step: Step) -> tuple[int, ...]:
    """Among equals, the one that says most about why."""
    vote, action = step.winner, step.action
    level = action.level if action.findings else 0
    return STRICTNESS[vote.effect], -RANK[vote.layer], vote.cause == "rule", level, SEVERITY[action.risk]
