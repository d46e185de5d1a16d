"""Puts decisions into words. A command is called by its name alone, as its arguments may be secret."""

from __future__ import annotations

from layerperm.model import DOUBT, HOLE, is_within
from layerperm.redaction import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.decision import Decision
    from layerperm.model import Action, Call, Finding, Step

_VERBS = {"allow": "allows", "ask": "asks about", "deny": "denies"}
_OPENINGS = {"allow": "Allowed", "ask": "Approval needed", "deny": "Denied"}
_NO_WAY_ROUND = "Do not try another way to the same end; tell the user what you need."


def printable(text: str, most: int = 0) -> str:
    """The text on one line, with whatever could steer a terminal or hide itself spelt out."""
    if most and len(text) > most:
        text = text[: most - 1] + "…"
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def short_path(path: str, folder: str) -> str:
    """The path from the folder, if it lies in there."""
    return (path[len(folder) + 1 :] or ".") if folder != "/" and is_within(path, folder) else path


def heaviest(action: Action) -> Finding | None:
    return max(reversed(action.findings), key=lambda finding: finding.level, default=None)


def actor(action: Action, call: Call) -> str:
    """The program or tool that acts."""
    command = action.command
    if command is None or not command.name:
        return "the command" if call.shell else printable(call.tool, 80) or "the call"
    return f"`{printable(' '.join((command.name.partition('=')[0], *command.subcommands)), 80)}`"


def deed(action: Action, call: Call) -> str:
    """What an action does, as a phrase that follows its actor."""
    finding, command = heaviest(action), action.command
    if action.target:
        path = short_path(action.target.path, call.cwd) or "a path that is not known"
        does = f"{action.kind}s {'all under ' if action.target.thorough else ''}{path}"
        if finding and not finding.name.startswith("delete"):
            named = action.target.path.rpartition("/")[2] in finding.summary and action.target.path
            does = finding.summary if named else f"{does}, and so {finding.summary}"
    elif action.kind == "fetch":
        host = "a host that is not known" if HOLE in action.host else action.host
        does = f"{'queries' if action.query else 'reaches'} {host}"
    elif finding:
        does = finding.summary
    elif command and (branches := command.branches()):
        names = ", ".join("a branch that is not known" if HOLE in name else name for name in branches[:4])
        does = f"{'pushes to' if command.subcommands == ('push',) else 'changes'} {names}"
    elif action.detail or action.kind == "opaque":
        does = action.detail or "does something that cannot be seen"
    elif action.kind == "call":
        does = f"{call.purpose} as {action.risk}" if action.declared else call.purpose
    else:
        does = "only reads" if action.risk == "read_only" else "may change things"
    return printable(does, 300)


def why(step: Step) -> str:
    """What made a step's winner vote as it did."""
    vote, action = step.winner, step.action
    rule, layer = vote.rule, f"The {vote.layer} layer"
    if rule is None:
        if vote.cause == "finding":
            return "That is never allowed." if vote.effect == "deny" else "That always needs approval."
        if vote.effect == "allow":
            return "Reading needs no approval."
        if action.level >= DOUBT and action.risk == "destructive":
            return "DANGER: that may not be undone, and no rule allows it by name."
        if action.target and action.target.path and action.risk == "read_only" and not action.findings:
            return "That is outside the workspace, and no rule allows it."
        return "No rule allows that by name." if action.level >= DOUBT else "No rule allows that."
    text = printable(rule.text, 200)
    if vote.cause == "problem":
        until = "denies everything" if vote.effect == "deny" else "asks about everything"
        said = f"{layer} {until} until this is mended: {rule.location}: {rule.reason}."
    elif vote.cause == "possible":
        said = f"That might be what the {vote.layer} layer {_VERBS[rule.effect]}: {text} ({rule.location})."
    else:
        said = f"{layer} {_VERBS[vote.effect]} that: {text} ({rule.location})."
    return printable(said if vote.cause == "problem" else f"{said} {rule.reason}".rstrip())


def reason(decision: Decision) -> str:
    step, call = decision.step, decision.call
    said = why(step)
    if step.winner.cause != "problem":
        who = actor(step.action, call)
        said = f"{who.replace('the ', 'The ', who.startswith('the '))} {deed(step.action, call)}. {said}"
    if decision.vote.cause == "mode":
        said += " In dontAsk mode nobody is asked."
    return redact(f"{said} {printable(decision.answer, 2000)}".rstrip())


def hint(decision: Decision) -> str:
    if decision.effect == "allow":
        return ""
    vote, finding = decision.step.winner, heaviest(decision.step.action)
    if vote.rule and vote.rule.hint:
        return printable(vote.rule.hint)
    if vote.cause == "possible":
        return "Spell out the command, path or host, or narrow the search, so that it is clear of that rule."
    return finding.hint if finding and not vote.rule else ""


def message(decision: Decision) -> str:
    final = decision.effect == "deny" and decision.answered_by != "queue"
    instead = hint(decision) or _NO_WAY_ROUND * final
    return f"{_OPENINGS[decision.effect]} (layerperm): {reason(decision)} {instead}".rstrip()
