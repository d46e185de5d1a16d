"""Draws a decision: the action that decided, each layer's vote on it, and what to do next."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from layerperm import reasons
from layerperm.cli.display import EFFECT_STYLES, effect, location, plain
from layerperm.cli.excerpt import Excerpt
from layerperm.decision import Decision
from layerperm.engine import Engine
from layerperm.model import DOUBT, LAYERS, RANK, STRICTNESS, Call, Layer, Step, Vote
from layerperm.policy.place import Place

_MOST_OTHERS = 20


def render(decision: Decision, engine: Engine, every: bool = False) -> RenderableType:
    call, place = decision.call, engine.policy.place
    heading = Text.assemble(
        (decision.effect.upper(), f"bold {EFFECT_STYLES[decision.effect]}"),
        f"  by the {decision.layer} layer",
    )
    if decision.risk == "destructive" and decision.effect == "ask":
        heading.append("  DANGER", "bold red")
    parts = [_subject(decision.step, call), _Votes(decision.step, call, place), _advice(decision, engine)]
    others = [step for step in decision.trace if step is not decision.step]
    if every:
        parts += [part for step in others for part in (_subject(step, call), _Votes(step, call, place))]
    elif lines := _summaries(others, decision, place):
        parts.append(Group(*lines))
    return Group(heading, *(Padding(part, (1, 0, 0, 2), expand=False) for part in parts))


def _subject(step: Step, call: Call) -> RenderableType:
    does, style = reasons.deed(step.action, call), EFFECT_STYLES[step.winner.effect]
    if call.text:
        return Excerpt(call.text, step.action.span, does, style)
    return Text.assemble((reasons.actor(step.action, call), "bold"), " ", (does, style))


class _Votes:
    """The seven layers. Where a row would not fit, its place and remark go under its rule."""

    def __init__(self, step: Step, call: Call, place: Place) -> None:
        self.rows = [row for layer in LAYERS for row in _rows(layer, step, call, place)]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lead = [max(row[column].cell_len for row in self.rows) for column in (0, 1)]
        ruled = [row for row in self.rows if row[3]]
        rule, where = (max((row[column].cell_len for row in ruled), default=0) for column in (2, 3))
        needed = sum(lead) + rule + where + max((row[4].cell_len for row in ruled), default=0) + 10
        table = Table.grid(
            Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2)
        )
        for name, vote, *cells in self.rows:
            if cells[1] and needed <= options.max_width:
                cells[0].pad_right(rule - cells[0].cell_len)
                cells[1].pad_right(where - cells[1].cell_len)
            gap = "\n" if cells[1] and needed > options.max_width else "   "
            table.add_row(name, vote, Text(gap).join(cell for cell in cells if cell))
        yield table


def _rows(layer: Layer, step: Step, call: Call, place: Place) -> Iterator[tuple[Text, ...]]:
    """Each row is the layer, its vote, the rule, its place and a remark."""
    name = f"{RANK[layer] + 1} {layer}"
    votes = [vote for vote in step.votes if vote.layer == layer]
    about = {
        "tool": f"{reasons.printable(call.tool, 80)} {call.purpose}".strip(),
        "runtime": ", ".join([f"risk: {step.action.risk}", *(each.name for each in step.action.findings)]),
    }.get(layer, "")
    if not votes:
        yield Text(name, "dim"), Text("-", "dim"), Text(about, "dim"), Text(), Text()
    for vote in votes:
        label = Text(name if vote is votes[0] else "", "bold" if vote is step.winner else "")
        cast = Text(vote.effect, "dim") if vote.silenced else effect(vote.effect)
        if vote.rule:
            text, where = reasons.printable(vote.rule.text, 200), plain(location(vote.rule, place), "cyan")
            yield label, cast, Text(text), where, _remark(vote, step.winner)
        else:
            yield label, cast, Text(about), Text(), _remark(vote, step.winner)


def _remark(vote: Vote, winner: Vote) -> Text:
    might = "might match; " * (vote.cause == "possible")
    if vote is winner:
        return Text(f"{might}← decides".replace("; ", "   "), "bold")
    if vote.rule and vote.rule.report_only:
        return Text(f"{might}would {vote.effect} (report-only)", "magenta")
    if vote.silenced:
        return plain(vote.silenced, "yellow")
    if STRICTNESS[vote.effect] == STRICTNESS[winner.effect]:
        return Text(f"{might}agrees", "dim")
    how = "cannot loosen" if RANK[vote.layer] > RANK[winner.layer] else "tightened by"
    return Text(f"{might}{how} layer {RANK[winner.layer] + 1}", "dim")


def _advice(decision: Decision, engine: Engine) -> Table:
    vote = decision.step.winner
    why = vote.rule.reason if vote.rule and vote.rule.reason and vote.cause != "possible" else ""
    rows = {
        "Why": (why or reasons.why(decision.step))
        + " In dontAsk mode an ask is denied." * (decision.vote is not vote),
        "Reach": _blast_radius(decision),
        "Next": decision.hint,
        "Change": _how_to_change(decision, engine),
    }
    table = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for label, text in rows.items():
        if text:
            table.add_row(label, plain(text))
    return table


def _blast_radius(decision: Decision) -> str:
    if decision.risk != "destructive":
        return ""
    from layerperm.analysis.blast import blast_radius

    return blast_radius(decision.call)


def _how_to_change(decision: Decision, engine: Engine) -> str:
    step = decision.step
    vote, rule = step.winner, step.winner.rule
    if decision.effect == "allow" or vote.cause == "problem":
        return ""
    if rule:
        where = location(rule, engine.policy.place)
        if RANK[vote.layer] <= RANK["org"]:
            return f"Only an administrator can change {where}."
        return f"Edit {where}." if rule.line else f"Start the session with another {where}."
    if vote.cause == "finding":
        return "Only an administrator's final allow that names this can lift it."
    for other in step.votes:
        if other.effect == "allow" and other.rule and not other.rule.report_only:
            return f"{other.rule.text} would allow this, but {other.silenced}."
    from layerperm.policy.proposals import describe, propose

    tables = propose(decision)
    if not tables:
        return "Add an allow that spells this out." if step.action.level >= DOUBT else "Add an allow for it."
    return f"Add a [[rule]] that allows this to layerperm.toml: {'; '.join(map(describe, tables))}"


def _summaries(steps: list[Step], decision: Decision, place: Place) -> list[Text]:
    """A line for each other command or path, the strictest first."""
    call = decision.call
    lines: dict[str, Text] = {}
    said = {(decision.step.action.span, decision.step.winner.effect, decision.step.winner.rule)}
    for step in sorted(steps, key=lambda step: -STRICTNESS[step.winner.effect]):
        action, vote = step.action, step.winner
        if (action.carrier and action.risk == "read_only" and not vote.rule) or (
            action.kind == "run" and (action.span, vote.effect, vote.rule) in said
        ):
            continue
        command = action.command
        what = reasons.printable(command.source, 60) if command and action.kind == "run" else ""
        what = what or f"{reasons.actor(action, call).strip('`')} {reasons.deed(action, call)}"
        verb = {"allow": "allowed", "ask": "asked about", "deny": "denied"}[vote.effect]
        where = f" ({location(vote.rule, place)})" if vote.rule else ""
        line = Text.assemble(
            f"{what}: ", (verb, EFFECT_STYLES[vote.effect]), plain(f" by the {vote.layer} layer{where}")
        )
        for rule in (other.rule for other in step.votes if other.rule and other.rule.report_only):
            line.append_text(plain(f"; {location(rule, place)} would {rule.effect}", "magenta"))
        lines.setdefault(line.plain, line)
    shown = list(lines.values())[:_MOST_OTHERS]
    if len(lines) > len(shown):
        shown.append(Text(f"and {len(lines) - len(shown):,} more; --all shows them", "dim"))
    return shown
