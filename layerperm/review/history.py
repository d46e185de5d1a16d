"""Streams past tool calls from audit logs, Claude Code's and Codex's transcripts, and batch files."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from layerperm.decision import Decision
from layerperm.engine import Engine
from layerperm.guard import chain
from layerperm.model import Refused, is_within


class Past(NamedTuple):
    tool: str
    args: Any
    cwd: str
    #: What policy said at the time, and in which project; only an audit log knows.
    effect: str = ""
    project: str = ""

    def decided_by(self, engine: Engine) -> Decision:
        """A call from a folder outside this project is taken as made at the project's root."""
        inside = self.cwd and is_within(self.cwd, engine.policy.place.project)
        return engine.resolve(self.tool, self.args, self.cwd if inside else None)


class History:
    def __init__(self, paths: Iterable[str], project: str = "") -> None:
        """Files, or folders of them. With `project`, an audit log gives only that project's calls."""
        self.files: list[str] = []
        for path in paths:
            if not os.path.exists(path):
                raise Refused(f"{path}: there is no such file; name an audit log or a transcript")
            found = map(str, sorted(Path(path).rglob("*.jsonl"))) if os.path.isdir(path) else [path]
            self.files += [each for file in found for each in chain.files_of(file)]
        self.size = sum(map(os.path.getsize, self.files))
        self.unreadable = 0
        self.first_unreadable = ""
        self._project = project

    def calls(self, advance: Callable[[int], object] = bool) -> Iterator[Past]:
        """`advance` is given the bytes of each line read."""
        for name in self.files:
            cwd = ""
            with open(name, "rb") as file:
                for number, line in enumerate(file, 1):
                    advance(len(line))
                    if number == 1 and line.startswith((b"\xff\xfe", b"\xfe\xff")):
                        raise Refused(f"{name}:1: this is UTF-16; save it as UTF-8")
                    try:
                        record = json.loads(line) if line.strip(b"\xef\xbb\xbf \t\r\n") else {}
                        payload = record.get("payload") or {}
                        cwd = str(record.get("cwd") or payload.get("cwd") or cwd * bool(payload))
                        found = list(_calls_in(record, payload, cwd))
                    except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
                        self.unreadable += 1
                        self.first_unreadable = self.first_unreadable or f"{name}:{number}"
                    else:
                        yield from (each for each in found if self._project in ("", each.project))


def _calls_in(record: dict[str, Any], payload: dict[str, Any], cwd: str) -> Iterator[Past]:
    if isinstance(record.get("tool"), str):
        effect = "ask" if record.get("asked") else record.get("effect", "")
        effect = effect if effect in ("allow", "ask", "deny") else ""
        yield Past(
            record["tool"],
            record.get("args"),
            cwd,
            effect if "seq" in record else "",
            record.get("project", ""),
        )
    elif record.get("type") == "assistant":
        for block in record["message"]["content"]:
            if isinstance(block, dict) and block.get("type") == "tool_use":
                yield Past(str(block["name"]), block["input"], cwd)
    elif payload.get("type") == "function_call":
        space = str(payload.get("namespace") or "")
        prefix = f"{space.rstrip('_')}__" if space.startswith("mcp__") else ""
        yield Past(prefix + payload["name"], json.loads(payload["arguments"]), cwd)
    elif payload.get("type") == "custom_tool_call":
        yield Past(str(payload["name"]), {"input": payload["input"]}, cwd)
    elif payload.get("type") == "local_shell_call":
        yield Past("shell", {"command": payload["action"]["command"]}, cwd)
