"""A stdio proxy that passes every MCP message on, but for the tool calls that the guard refuses."""

from __future__ import annotations

import os
import secrets
from collections.abc import Callable, Sequence
from typing import Any

import anyio
from mcp import StdioServerParameters, stdio_client
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import (
    CallToolResult,
    JSONRPCError,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    TextContent,
)

from layerperm.engine import Engine
from layerperm.guard.gate import Guard
from layerperm.hosts.sdk.mcp_tools import tool_name, with_annotations

_MOST_PAGES = 1_000
_LISTING_SECONDS = 20


async def serve(guard: Guard, load: Callable[[], Engine], name: str, command: Sequence[str]) -> None:
    """Run the server, and stand between it and this process's standard input and output."""
    parameters = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(os.environ))
    async with (
        stdio_client(parameters) as (from_server, to_server),
        stdio_server() as (from_client, to_client),
        anyio.create_task_group() as tasks,
    ):
        proxy = _Proxy(guard, load, name, to_server, to_client)

        async def pass_on_replies() -> None:
            async for item in from_server:
                if isinstance(item, SessionMessage):
                    await proxy.from_server(item)
            os._exit(1)  # the read of standard input cannot be cancelled, and the client must see the end

        tasks.start_soon(pass_on_replies)
        async for item in from_client:
            if not isinstance(item, SessionMessage):
                continue
            message = item.message
            if getattr(message, "method", "") != "tools/call":
                await proxy.from_client(item)
            elif isinstance(message, JSONRPCRequest):  # as a notification it would pass unchecked
                proxy.waiting[message.id] = anyio.CancelScope()
                tasks.start_soon(proxy.call, message)
        tasks.cancel_scope.cancel()
        await to_client.aclose()


class _Proxy:
    def __init__(self, guard: Guard, load: Callable[[], Engine], name: str, server: Any, client: Any) -> None:
        self._guard = guard
        self._load = load
        self._name = name
        self._server = server
        self._client = client
        self._session = secrets.token_hex(8)
        self._is_listed, self._changes = False, 0
        self._preparing = anyio.Lock()
        self._own_requests: dict[Any, Any] = {}
        #: The calls that are being checked, which the client may cancel.
        self.waiting: dict[Any, anyio.CancelScope] = {}

    async def from_client(self, item: SessionMessage) -> None:
        message = item.message
        if isinstance(message, JSONRPCNotification) and message.method == "notifications/cancelled":
            cancelled = (message.params or {}).get("requestId")
            if isinstance(cancelled, str | int) and cancelled in self.waiting:
                self.waiting[cancelled].cancel()
        await self._server.send(item)

    async def from_server(self, item: SessionMessage) -> None:
        message = item.message
        if isinstance(message, JSONRPCResponse | JSONRPCError) and message.id in self._own_requests:
            self._own_requests.pop(message.id).send_nowait(getattr(message, "result", {}))
            return
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            self._is_listed, self._changes = False, self._changes + 1
        await self._client.send(item)

    async def call(self, request: JSONRPCRequest) -> None:
        params = request.params or {}
        with self.waiting.get(request.id) or anyio.CancelScope():
            if refusal := await self._refusal(params):
                error = CallToolResult(content=[TextContent(text=refusal)], is_error=True)
                result = error.model_dump(by_alias=True, exclude_none=True)
                await self._client.send(
                    SessionMessage(JSONRPCResponse(jsonrpc="2.0", id=request.id, result=result))
                )
            else:
                await self._server.send(SessionMessage(request))
        self.waiting.pop(request.id, None)

    async def _refusal(self, params: dict[str, Any]) -> str:
        """Decide by the current policy and annotations, also for a client that never listed the tools."""
        try:
            async with self._preparing:
                if not (self._is_listed and self._guard.engine.is_current()):
                    self._is_listed, changes = False, self._changes
                    with anyio.fail_after(_LISTING_SECONDS):
                        tools = await self._list_tools(params)
                    self._guard.use(with_annotations(self._load(), self._name, tools))
                    self._is_listed = changes == self._changes
        except (TimeoutError, KeyError, TypeError, AttributeError):
            return "Denied (layerperm): the server did not list its tools, so their risk is not known."
        name = params.get("name")
        tool = tool_name(self._name, name) if isinstance(name, str) else ""
        decision = await self._guard.acheck(tool, params.get("arguments"), session=self._session)
        return "" if decision else decision.message

    async def _list_tools(self, call_params: dict[str, Any]) -> list[Any]:
        # Newer versions of the protocol name themselves in every request.
        params = {"_meta": dict(call_params["_meta"])} if isinstance(call_params.get("_meta"), dict) else {}
        params.get("_meta", {}).pop("progressToken", None)
        tools: list[Any] = []
        page: dict[str, Any] = {}
        for _ in range(_MOST_PAGES):
            name = f"layerperm-{secrets.token_hex(8)}"
            send, receive = anyio.create_memory_object_stream[dict[str, Any]](1)
            self._own_requests[name] = send
            request = JSONRPCRequest(jsonrpc="2.0", id=name, method="tools/list", params=params | page)
            await self._server.send(SessionMessage(request))
            result = await receive.receive()
            tools += result["tools"]
            if not result.get("nextCursor"):
                break
            page = {"cursor": result["nextCursor"]}
        return tools
