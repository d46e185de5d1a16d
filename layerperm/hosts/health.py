"""Finds out whether an installed hook works, and where a client can still skip it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from typing import Any

from layerperm import limits
from layerperm.hosts.wiring import Wiring, read_settings, read_toml
from layerperm.model import Refused
from layerperm.policy import admin, presets
from layerperm.policy.place import Place

#: Only ever decided. No policy can leave it allowed, short of an admin's final allow that names it.
_MUST_BE_DENIED = "layerperm approve doctor-probe"
_MANAGED = "`layerperm install {} --scope managed` prevents that"


def probe(wiring: Wiring, command: str, with_policy: bool) -> str:
    """Why the installed hook fails to judge a call or, `with_policy`, to load its policy; or empty."""
    project = wiring.place.project
    payload = {
        "hook_event_name": wiring.event,
        "session_id": "doctor",
        "cwd": project,
        "tool_name": "run_shell_command" if wiring.host == "gemini" else "Bash",
        "tool_input": {"command": _MUST_BE_DENIED},
    }
    try:
        result = subprocess.run(
            # No agent made this call, so it stays out of the user's log.
            ["/bin/sh", "-c", command.replace(" || {", " --no-audit || {", 1)],
            input=json.dumps(payload),
            env={"CLAUDE_PROJECT_DIR": project},
            cwd=project,
            capture_output=True,
            text=True,
            timeout=limits.HOOK_SECONDS + 5,
        )
    except subprocess.TimeoutExpired:
        return "it does not answer"
    faults = ["could not be checked", *["until this is mended"] * with_policy]
    if (
        result.returncode == 0
        and '"deny"' in result.stdout
        and not any(map(result.stdout.__contains__, faults))
    ):
        return ""
    said = result.stdout.partition("(layerperm): ")[2].rstrip('"}\n') or result.stderr
    return " ".join(said.split())[:600] or "it lets a call pass that it must deny"


def switched_off(wiring: Wiring) -> Iterator[str]:
    """The settings that make the client skip this hook here and now, each with its cure."""
    host, place, managed = wiring.host, wiring.place, wiring.scope == "managed"
    top = Wiring(host, "managed", place)
    if any(matcher not in (None, "", "*", ".*") for matcher in wiring.matchers()):
        yield f'its "matcher" in {wiring.path} leaves tools out; run `layerperm install {host}` again'
    if host == "claude":
        lower = [
            f"{folder}/.claude/settings{part}.json" for folder in _roots(place) for part in ("", ".local")
        ]
        for path in [top.path] + lower * (not managed):
            if _value(path, "disableAllHooks"):
                yield f'{path} sets "disableAllHooks"; remove that, or install at managed scope'
        if not managed and _value(top.path, "allowManagedHooksOnly"):
            yield f'{top.path} sets "allowManagedHooksOnly"; install at managed scope'
    elif host == "codex":
        pinned = _value(top.requirements, "features", "hooks")
        for path in [top.requirements, *(f"{folder}/.codex/config.toml" for folder in _roots(place))]:
            if not pinned and _value(path, "features", "hooks") is False:
                yield f"{path} sets `features.hooks = false`; remove that, or install at managed scope"
        if not managed and _value(top.requirements, "allow_managed_hooks_only"):
            yield f"{top.requirements} sets `allow_managed_hooks_only`; install at managed scope"
    else:
        names = [hook.get(key) for hook in wiring.installed() for key in ("name", "command")]
        pinned = _value(top.path, "hooksConfig", "enabled")
        for path in [top.path, *(f"{folder}/.gemini/settings.json" for folder in _roots(place))]:
            if not pinned and _value(path, "hooksConfig", "enabled") is False:
                yield f'{path} sets "hooksConfig.enabled" to false; remove that, or install at managed scope'
            disabled = _value(path, "hooksConfig", "disabled")
            if isinstance(disabled, list) and any(name in disabled for name in names):
                yield f'{path} lists the hook under "hooksConfig.disabled"; remove it there'


def caveats(wiring: Wiring) -> Iterator[str]:
    """How the client could come to skip this hook, each with its cure."""
    host = wiring.host
    if wiring.scope != "managed":
        switch = {"claude": "disableAllHooks", "codex": "features.hooks", "gemini": "hooksConfig.enabled"}[
            host
        ]
        yield f"A project can switch this hook off with `{switch}`; {_MANAGED.format(host)}."
        if host == "codex":
            yield "Codex silently skips a hook until you review it: start `codex`, and trust it under /hooks."
    elif host == "gemini":
        yield (
            "A user can switch this hook off by its name under `hooksConfig.disabled`, or by setting"
            " GEMINI_CLI_SYSTEM_SETTINGS_PATH; `layerperm doctor` finds the first."
        )
    if wiring.scope == "project":
        yield "The entry has this machine's paths, and would block every call elsewhere: do not commit it."


def writable_code(place: Place) -> str:
    """A part of the installation that someone other than an admin can change, with the cure; or empty."""
    folders = {presets.PACKAGE, presets.folder(), sysconfig.get_path("purelib"), sysconfig.get_path("stdlib")}
    configuration = [path for path in [f"{sys.prefix}/pyvenv.cfg"] if os.path.exists(path)]
    owners = (0, os.stat(place.system_root).st_uid)

    def suspects() -> Iterator[str]:
        yield from (sys.executable, *configuration, *folders)
        for top in folders:
            for folder, subfolders, files in os.walk(top):
                for path in (os.path.join(folder, name) for name in (*subfolders, *files)):
                    status = os.lstat(path)
                    if status.st_uid not in owners or status.st_mode & 0o022:
                        yield path

    return next((f"{path}: {fault}" for path in suspects() if (fault := admin.unsafe(path, place))), "")


def can_write_policy(place: Place) -> bool:
    """Whether this account could change the admin policy, which is then only advisory."""
    folder = admin.own_folder(place.system_root)
    if not os.path.isdir(folder):
        return False
    read_only = os.statvfs(folder).f_flag & os.ST_RDONLY
    return not read_only and (os.access(folder, os.W_OK) or os.stat(folder).st_uid == os.geteuid())


def _roots(place: Place) -> list[str]:
    return list(dict.fromkeys([place.home, place.project, place.start]))


def _value(path: str, *keys: str) -> Any:
    try:
        value: Any = read_toml(path).unwrap() if path.endswith(".toml") else read_settings(path)
    except Refused:
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
