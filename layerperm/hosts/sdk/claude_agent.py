"""Guards an agent built on the Claude Agent SDK."""

from __future__ import annotations

import dataclasses
from typing import Any

import claude_agent_sdk as sdk

from layerperm.guard.gate import Guard
from layerperm.hosts.protocols import Claude
from layerperm.hosts.verdict import insists, may_grant

_MOST_WAITING = 1_000


def guard_options(
    guard: Guard,
    options: sdk.ClaudeAgentOptions | None = None,
    tenant: str | None = None,
    user: str | None = None,
) -> sdk.ClaudeAgentOptions:
    """A copy of the options in which the guard sees every tool call.

    The SDK calls `can_use_tool` only where it would prompt, so denies are enforced by a hook, which
    `allowed_tools` cannot shadow. An ask that only risk brought about is left to the SDK's own permissions,
    and comes to the guard's approver if they would prompt.
    """
    options = options or sdk.ClaudeAgentOptions()
    own_callback = options.can_use_tool
    #: What the hook knew of each call, which `can_use_tool` is not told, and whether the guard let it pass.
    seen: dict[str | None, tuple[dict[str, Any], Any]] = {}

    async def before_tool(payload: Any, tool_use_id: str | None, _: Any) -> Any:
        client = Claude(payload)
        tool, args = client.call()
        mode = client.text("permission_mode")
        where: dict[str, Any] = {
            "cwd": client.text("cwd") or None,
            "session": client.session(),
            "tenant": tenant,
            "user": user,
        }
        decision = guard.engine.resolve(tool, args, where["cwd"])
        if decision.effect == "ask" and not insists(decision, guard.engine.policy, mode):
            decision = guard.record(decision, where["session"], tenant, user)
        else:
            decision = await guard.acheck(tool, args, **where)
        if decision.effect == "deny":
            return client.answer("deny", decision.message)
        if len(seen) >= _MOST_WAITING:
            del seen[next(iter(seen))]
        seen[tool_use_id] = where, args if decision.answered_by else None
        return client.answer("allow", decision.message) if decision and may_grant(decision, mode) else {}

    async def can_use_tool(tool: str, args: dict[str, Any], context: sdk.ToolPermissionContext) -> Any:
        where, approved = seen.pop(
            context.tool_use_id, ({"cwd": options.cwd, "tenant": tenant, "user": user}, None)
        )
        if approved != args:
            # The SDK wants a person's say, so an allow by policy alone is not enough.
            decision = await guard.acheck(tool, args, **where, confirm=own_callback is None)
            if not decision:
                return sdk.PermissionResultDeny(message=decision.message)
        return await own_callback(tool, args, context) if own_callback else sdk.PermissionResultAllow()

    hooks = dict(options.hooks or {})
    ours = sdk.HookMatcher(hooks=[before_tool], timeout=guard.timeout + 30, on_failure="block")
    hooks["PreToolUse"] = [ours, *hooks.get("PreToolUse", [])]
    return dataclasses.replace(options, hooks=hooks, can_use_tool=can_use_tool)
