"""How each client spells a call to its hook, and how it wants the answer."""

from __future__ import annotations

import os

from layerperm import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]


class Claude:
    """Claude Code. The others differ from it only where they say so."""

    name = "claude"
    #: Whether the client honours a hook's ask, and its allow.
    asks = grants = True

    def __init__(self, payload: Json) -> None:
        self.payload = payload

    def text(self, *keys: str) -> str:
        return next((self.payload[key] for key in keys if isinstance(self.payload.get(key), str)), "")

    def call(self) -> tuple[str, Any]:
        return self.text("tool_name"), self.payload.get("tool_input")

    def start(self) -> str:
        """The folder where the agent started."""
        return os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd")

    def session(self) -> str:
        return self.text("session_id", "sessionId", "conversation_id")

    def answer(self, effect: str, message: str) -> Json:
        said = {"permissionDecision": effect, "permissionDecisionReason": message}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}


class Codex(Claude):
    name = "codex"
    asks = grants = False

    def start(self) -> str:
        """Its `cwd` is whatever the model chose, but the hook starts in the project."""
        return ""


class Gemini(Claude):
    name = "gemini"
    asks = grants = False

    def call(self) -> tuple[str, Any]:
        tool, args = super().call()
        server = self.payload.get("mcp_context")
        return f"mcp__{server['server_name']}__{server['tool_name']}" if server else tool, args

    def start(self) -> str:
        """A project's `.env` can set any variable, but not this."""
        return self.text("cwd")

    def answer(self, effect: str, message: str) -> Json:
        return {"decision": effect, "reason": message}


class Cursor(Claude):
    name = "cursor"
    asks = grants = False

    def call(self) -> tuple[str, Any]:
        event = self.text("hook_event_name")
        if event == "beforeShellExecution":
            return "Shell", {"command": self.payload.get("command")}
        if event == "beforeReadFile":
            return "Read", {"file_path": self.payload.get("file_path")}
        tool, args = super().call()
        if tool.startswith("MCP:") or event == "beforeMCPExecution":  # it does not name the server
            tool = f"mcp__cursor__{tool.removeprefix('MCP:')}"
        return tool, _unpacked(args)

    def start(self) -> str:
        return str(next(iter(self.payload.get("workspace_roots") or ()), "")) or super().start()

    def answer(self, effect: str, message: str) -> Json:
        said = {"permission": effect, "user_message": message, "agent_message": message}
        return said | super().answer(effect, message)


class Copilot(Claude):
    name = "copilot"
    grants = False

    def call(self) -> tuple[str, Any]:
        tool = self.text("toolName", "tool_name")
        args = _unpacked(self.payload.get("toolArgs", self.payload.get("tool_input")))
        return "Write" if tool == "create" else tool, args

    def answer(self, effect: str, message: str) -> Json:
        answer = super().answer(effect, message)
        return {"permissionDecision": effect, "permissionDecisionReason": message} | answer


HOSTS: dict[str, type[Claude]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}


def sender(host: type[Claude], payload: Json) -> Claude:
    """Cursor and Copilot CLI run the hooks in Claude Code's settings too."""
    if host is Claude and ("cursor_version" in payload or "workspace_roots" in payload):
        return Cursor(payload)
    if host is Claude and ("toolName" in payload or ("timestamp" in payload and "prompt_id" not in payload)):
        return Copilot(payload)
    return host(payload)


def _unpacked(args: Any) -> Any:
    return jsontext.loads(args.encode()) if isinstance(args, str) else args
