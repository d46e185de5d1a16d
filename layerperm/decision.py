"""The answer to a call."""

from __future__ import annotations

from layerperm.model import Action, Rule, Step, Vote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from layerperm.model import Call, Effect, Layer, Risk


class Decision:
    """Allow, ask or deny, with the reasons. It is immutable, and true only when it allows."""

    effect: Effect
    layer: Layer
    risk: Risk
    call: Call
    #: Each action with every vote on it; the one that decided; and the vote that decided.
    trace: tuple[Step, ...]
    step: Step
    vote: Vote
    #: For an ask that was answered: by whom, and what they said.
    answered_by = ""
    answer = ""

    def __init__(self, call: Call, trace: tuple[Step, ...], step: Step, vote: Vote, risk: Risk) -> None:
        self.__dict__.update(
            effect=vote.effect, layer=vote.layer, risk=risk, call=call, trace=trace, step=step, vote=vote
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a decision cannot be changed")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a decision cannot be changed")

    def __bool__(self) -> bool:
        return self.effect == "allow"

    def __repr__(self) -> str:
        return f"<Decision {self.effect} by {self.layer}, risk {self.risk}>"

    def answered(self, allowed: bool, by: str, answer: str = "") -> Decision:
        """This decision as someone, or the lack of anyone, settled it. A deny stays as it is."""
        if self.effect == "deny":
            return self
        settled = Decision(self.call, self.trace, self.step, self.vote, self.risk)
        settled.__dict__.update(effect="allow" if allowed else "deny", answered_by=by, answer=answer)
        return settled

    @property
    def rule(self) -> Rule | None:
        """The rule that decided, with its file and line; None where risk or a finding did."""
        return self.vote.rule

    @property
    def reason(self) -> str:
        """Why, in a sentence or two."""
        from layerperm import reasons

        return reasons.reason(self)

    @property
    def hint(self) -> str:
        """What to do instead, if there is a way."""
        from layerperm import reasons

        return reasons.hint(self)

    @property
    def message(self) -> str:
        """The text for the model: what was refused, why, and what to do instead."""
        from layerperm import reasons

        return reasons.message(self)

    @property
    def reported(self) -> list[Rule]:
        """The report-only rules that matched, and changed nothing."""
        rules = [vote.rule for step in self.trace for vote in step.votes]
        return list(dict.fromkeys(rule for rule in rules if rule and rule.report_only))

    def to_dict(self, trace: bool = True) -> dict[str, Any]:
        """The decision as data for JSON, under the same names."""
        from layerperm import records

        return records.of_decision(self, trace)


def failure(call: Call, layer: Layer, name: str, cause: str, risk: Risk = "write") -> Decision:
    """A deny that no rule brought about."""
    rule = Rule(layer, "deny", name, name)
    rule.__dict__["reason"] = cause
    vote = Vote(layer, "deny", "problem", rule)
    step = Step(Action("opaque", risk, None, (0, 0)), [vote], vote)
    return Decision(call, (step,), step, vote, risk)
