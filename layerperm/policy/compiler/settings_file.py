"""Reads Claude Code's `settings.json`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from layerperm.policy.compiler.builder import Builder
from layerperm.policy.compiler.lines import Key, Lines

#: Settings that have lists of their own by such names.
_UNRELATED = ("hooks", "env", "sandbox", "mcpServers", "pluginConfigs", "autoMode")


class _Object(dict[str, Any]):
    """A JSON object that remembers the keys given twice, whose first value a parser drops."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.lost = [key for key, value in pairs if value and self[key] != value]


def read_settings(data: bytes, file: str, admin: bool, builder: Builder) -> None:
    try:
        text = data.decode(json.detect_encoding(data))
        settings = json.loads(text, object_pairs_hook=_Object) if text.strip() else _Object([])
    except json.JSONDecodeError as error:
        message = f"this is not valid JSON ({error.msg}); JSON has no comments and no trailing commas"
        return builder.problem(file, error.lineno, message)
    except (ValueError, RecursionError) as error:
        return builder.problem(file, 1, f"this is not valid JSON ({error}); save it as JSON in UTF-8")
    if not isinstance(settings, _Object):
        return builder.problem(file, 1, 'settings are one JSON object; write {"permissions": {…}}')
    lines = Lines(text)
    permissions = settings.get("permissions") or _Object([])
    if not isinstance(permissions, _Object):
        message = '"permissions" must be an object; write {"allow": […], "deny": […]}'
        return builder.problem(file, lines.of(["permissions"]), message)
    twice = [(key,) for key in settings.lost if key == "permissions"]
    for key in [*twice, *(("permissions", key) for key in permissions.lost if key in ("deny", "ask"))]:
        builder.problem(file, lines.of(key), f'"{key[-1]}" is given twice, so one is lost; merge them')
    for misplaced in _misplaced(settings, ()):
        right = str(misplaced[-1]).strip().lower()
        message = f'"{".".join(map(str, misplaced))}" is never read; move its rules to "permissions.{right}"'
        builder.problem(file, lines.of(misplaced), message)
    for effect in ("allow", "ask", "deny"):
        rules = permissions.get(effect) or []
        if isinstance(rules, list):
            numbered = [(rule, lines.of(("permissions", effect, place))) for place, rule in enumerate(rules)]
            builder.add_strings(effect, numbered, file, lenient=True)
        else:
            message = f'"{effect}" must be a list of rules; put [ and ] around them'
            builder.problem(file, lines.of(("permissions", effect)), message, effect != "allow")
    folders = permissions.get("additionalDirectories")
    if isinstance(folders, list):
        builder.folders += [each.strip() for each in folders if isinstance(each, str) and each.strip()]
    if permissions.get("disableBypassPermissionsMode") in ("disable", True):
        builder.locks.append({"file": file, "refuse_modes": ["bypassPermissions"]})
    if admin and settings.get("allowManagedPermissionRulesOnly") is True:
        builder.locks.append({"file": file, "grants": ["org"]})
    return None


def _misplaced(table: dict[str, Any], above: Key) -> Iterator[Key]:
    for name, value in table.items():
        key = (*above, name)
        if name.strip().lower() in ("deny", "ask"):
            if (
                value
                and isinstance(value, list | str)
                and key not in (("permissions", "deny"), ("permissions", "ask"))
            ):
                yield key
        elif isinstance(value, dict) and key[0] not in _UNRELATED and len(key) < 8:
            yield from _misplaced(value, key)
