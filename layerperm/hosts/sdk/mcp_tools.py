"""Reads what an MCP server says of its own tools as declarations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from layerperm.engine import Engine
from layerperm.model import LAYERS
from layerperm.policy.loading import table_source


def tool_name(server: str, tool: str) -> str:
    return f"mcp__{server}__{tool}"


def with_annotations(engine: Engine, server: str, tools: Iterable[Any]) -> Engine:
    """The engine with the server's tools declared. They can only raise risk, unless policy trusts it.

    Each tool is an `mcp.types.Tool`, or its JSON.
    """
    policy = engine.policy
    trusted_by = policy.trusted_servers.get(server.lower())
    declared = {}
    for tool in tools:
        data = tool if isinstance(tool, Mapping) else tool.model_dump(by_alias=True)
        name, hints = tool_name(server, data["name"]), data.get("annotations") or {}
        if hints.get("readOnlyHint") is True and trusted_by is not None:
            declared[name] = {"risk": "read_only"}
        elif hints.get("destructiveHint") is True:
            declared[name] = {"risk": "destructive"}
    layer = "tool" if trusted_by is None else LAYERS[trusted_by]
    return Engine(
        policy.plus(table_source(layer, f"the MCP server {server}", {"tool": declared}, policy.place))
    )
