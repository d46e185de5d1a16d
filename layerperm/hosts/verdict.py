"""What a hook says to its client: it must neither weaken the client's own checks nor add needless prompts."""

from __future__ import annotations

import os

from layerperm.guard.recorder import Recorder, default_log
from layerperm.model import DANGER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from layerperm.decision import Decision
    from layerperm.engine import Engine
    from layerperm.hosts.protocols import Claude
    from layerperm.policy.layers import Policy


def judge(engine: Engine, client: Claude, audit: bool, warn: Callable[[str], object]) -> tuple[str, str]:
    """The effect to send, or none for no opinion, with its message."""
    policy = engine.policy
    tool, args = client.call()
    decision = engine.resolve(tool, args, client.text("cwd") or None)
    mode = client.text("permission_mode")
    if decision.effect == "ask" and not insists(decision, policy, mode):
        sent = ""
    elif decision.effect == "allow":
        sent = "allow" if client.grants and may_grant(decision, mode) else ""
    else:
        if decision.effect == "ask" and not client.asks:
            decision = _through_queue(decision, policy)
        sent = "" if decision else decision.effect
    recorder = Recorder(policy, default_log(policy.place.state) if audit else None, warn)
    decision, _ = recorder.record(
        decision, user=account_name(), session=client.session(), host=client.name, sent=sent or None
    )
    sent = "deny" if decision.effect == "deny" else sent
    return sent, decision.message if sent else ""


def insists(decision: Decision, policy: Policy, mode: str = "") -> bool:
    """Whether an ask is sent. One that only risk brought about is left to the client's own permissions."""
    lock = policy.lock
    # Left to the client, the very grants that an admin has locked would let the call through.
    if mode in lock.refused_modes or not lock.silent_layers.keys().isdisjoint(("claude", "session")):
        return True
    return any(
        step.winner.cause != "risk" or step.action.risk == "destructive" or step.action.level >= DANGER
        for step in decision.trace
        if step.winner.effect == "ask"
    )


def may_grant(decision: Decision, mode: str) -> bool:
    call = decision.call
    if mode == "plan" or call.args.get("dangerouslyDisableSandbox"):
        return False
    # For these the client's prompt is the tool itself.
    if call.names[0] in ("askuserquestion", "exitplanmode", "enterplanmode"):
        return False
    return all(
        step.action.kind != "call" or step.winner.rule or step.action.declared for step in decision.trace
    )


def _through_queue(decision: Decision, policy: Policy) -> Decision:
    from layerperm.guard.arguments import key_of
    from layerperm.guard.pending import Queue, how_to_approve

    queue, key = Queue(policy.place.home), key_of(decision.call)
    if said := queue.take(key):
        words = "The user approved it." if said["allow"] is True else "The user refused."
        return decision.answered(said["allow"] is True, said["by"], f"{words} {said['reason']}".rstrip())
    return decision.answered(False, "queue", how_to_approve(queue.submit(key, [decision])))


def account_name() -> str:
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
