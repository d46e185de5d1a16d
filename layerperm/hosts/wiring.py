"""Puts the hook into a client's settings, finds it there, and takes it out."""

from __future__ import annotations

import json
import os
import re
import secrets
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from layerperm import limits
from layerperm.model import Refused
from layerperm.policy import admin
from layerperm.policy.editing import content_of
from layerperm.policy.place import Place

Json = dict[str, Any]

SCOPES = ("user", "project", "managed")
LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "launch.py")
_MARK = "layerperm/hosts/launch.py"
#: Ends the command of an install that switched the client's hooks on, so that `uninstall` undoes just that.
_PINNED = " # pinned"
_MOVED_BY = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_CLIENT_SECONDS = limits.HOOK_SECONDS + 7


@dataclass(frozen=True)
class Change:
    path: str
    before: bytes
    after: bytes


@dataclass(frozen=True)
class Wiring:
    """One client's settings at one scope."""

    host: str
    scope: str
    place: Place

    @property
    def event(self) -> str:
        return "BeforeTool" if self.host == "gemini" else "PreToolUse"

    @property
    def path(self) -> str:
        root = self.place.system_root
        if self.scope != "managed":
            folder = os.path.join(
                self.place.home if self.scope == "user" else self.place.project, f".{self.host}"
            )
            if self.scope == "user" and self.place.home == os.path.realpath(os.path.expanduser("~")):
                folder = os.path.abspath(os.environ.get(_MOVED_BY.get(self.host, "")) or folder)
            return os.path.join(folder, "hooks.json" if self.host == "codex" else "settings.json")
        gemini = "Library/Application Support/GeminiCli" if sys.platform == "darwin" else "etc/gemini-cli"
        return {
            "claude": os.path.join(admin.claude_folder(root), "managed-settings.json"),
            "codex": os.path.join(root, "etc/codex/hooks.json"),
            "gemini": os.path.join(root, gemini, "settings.json"),
        }[self.host]

    @property
    def requirements(self) -> str:
        """The file in which Codex's admin pins what a project cannot switch off."""
        return os.path.join(self.place.system_root, "etc/codex/requirements.toml")

    def installed(self) -> list[Json]:
        """Our entries in the file."""
        groups = self._groups(read_settings(self.path))
        return [hook for group in groups for hook in group.get("hooks", []) if _is_ours(hook)]

    def matchers(self) -> list[object]:
        """For each of our entries, the tools that the client sends it."""
        groups = self._groups(read_settings(self.path))
        return [group.get("matcher") for group in groups if any(map(_is_ours, group.get("hooks", [])))]

    def options(self, command: str) -> list[str]:
        """Those that an entry's command pins."""
        try:
            words = shlex.split(command)
            return words[words.index(self.host) + 1 : words.index("||")]
        except ValueError:
            return []

    def wrote(self, command: str) -> bool:
        """Whether it is this installation's command, with some options."""
        return command == self._command(self.options(command))

    def changes(self, options: Sequence[str] | None) -> list[Change]:
        """What installing with these options would change or, with none, uninstalling."""
        before, settings = content_of(self.path), read_settings(self.path)
        old = next(iter(self.installed()), {})
        if options is None and not old:
            return []
        pinned = str(old.get("command")).endswith(_PINNED)
        changes = []
        if self.scope == "managed" and self.host == "gemini":
            pinned = _pin(settings, "hooksConfig", "enabled", options is not None, pinned, self.path)
        elif self.scope == "managed" and self.host == "codex":
            text, document = content_of(self.requirements), read_toml(self.requirements)
            pinned = _pin(document, "features", "hooks", options is not None, pinned, self.requirements)
            changes.append(Change(self.requirements, text, document.as_string().encode()))
        self._replace(settings, None if options is None else self._entry(options, old, pinned))
        after = before if settings == read_settings(self.path) else _formatted_like(before, settings)
        return [each for each in (*changes, Change(self.path, before, after)) if each.before != each.after]

    def _groups(self, settings: Json) -> list[Json]:
        hooks = settings.get("hooks", {})
        groups = hooks.get(self.event, []) if isinstance(hooks, dict) else None
        if not isinstance(groups, list) or not all(
            isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
        ):
            raise Refused(f'{self.path}: "hooks.{self.event}" is not a list of hook groups; mend it first')
        return groups

    def _replace(self, settings: Json, entry: Json | None) -> None:
        ours = [{"matcher": "*", "hooks": [entry]}] if entry else []
        groups = []
        for group in self._groups(settings):
            others = [hook for hook in group.get("hooks", []) if not _is_ours(hook)]
            if len(others) == len(group.get("hooks", [])):
                groups.append(group)
            else:
                groups += [group | {"hooks": others}] * bool(others) + ours
                ours = []
        hooks = settings.setdefault("hooks", {})
        hooks[self.event] = groups + ours
        if not hooks[self.event]:
            del hooks[self.event]
        if not hooks:
            del settings["hooks"]

    def _entry(self, options: Sequence[str], old: Json, pinned: bool) -> Json:
        entry: Json = {"type": "command", "command": self._command(options) + _PINNED * pinned}
        if self.host != "gemini":
            return entry | {"timeout": _CLIENT_SECONDS, "onFailure": "block"}
        # A project can switch off any hook whose name it knows.
        name = old.get("name") or f"layerperm-{secrets.token_hex(8)}"
        return {"name": name, **entry, "timeout": _CLIENT_SECONDS * 1000}

    def _command(self, options: Sequence[str]) -> str:
        """Even under -I, variables such as PYTHONEXECUTABLE steer Python, so it starts with none."""
        kept = ["CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR"] if self.host == "claude" else []
        python = [sys.executable, "-I", "-S", "-Xutf8", LAUNCHER, self.host, *options]
        words = ["/usr/bin/env", "-i", *(f'{name}="${name}"' for name in kept), *map(shlex.quote, python)]
        gone = (
            f"layerperm cannot run. Reinstall it, or remove its entry under hooks.{self.event} in {self.path}"
        )
        return f"{' '.join(words)} || {{ echo {shlex.quote(gone)} >&2; exit 2; }}"


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and _MARK in str(hook.get("command"))


def _pin(settings: Any, table: str, key: str, wanted: bool, ours: bool, path: str) -> bool:
    """Set or remove a switch. Says whether it is now one that we set."""
    if not isinstance(settings.get(table, {}), dict):
        raise Refused(f"{path}: `{table}` is not a table; mend it first")
    is_on = settings.get(table, {}).get(key) is True
    if wanted and not is_on:
        settings.setdefault(table, {})
        settings[table][key] = True
    elif ours and is_on and not wanted:
        del settings[table][key]
        if not settings[table]:
            del settings[table]
    return wanted and (ours or not is_on)


def read_settings(path: str) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is given twice")
        return dict(pairs)

    try:
        text = content_of(path).decode("utf-8-sig")
        settings = json.loads(text, object_pairs_hook=unique) if text.strip() else {}
        if not isinstance(settings, dict):
            raise ValueError("it is not one object")
    except (ValueError, RecursionError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", error)
        raise Refused(f"{path}:{line}: it is not plain JSON in UTF-8 ({cause}); mend it first") from None
    return settings


def read_toml(path: str) -> Any:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        return tomlkit.parse(content_of(path).decode("utf-8-sig"))
    except (ValueError, TOMLKitError) as error:
        raise Refused(f"{path}: it is not TOML in UTF-8 ({error}); mend it first") from None


def _formatted_like(before: bytes, settings: Json) -> bytes:
    indent = re.search(rb'\n([ \t]+)"', before)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    data = (text.replace("\n", "\r\n") if b"\r\n" in before else text).encode(errors="backslashreplace")
    return b"\xef\xbb\xbf" * before.startswith(b"\xef\xbb\xbf") + data
