"""Compiles each kind of source: a file, an application's table, or the flags of a session."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from layerperm.files import digest
from layerperm.model import HOLE
from layerperm.policy.compiler import patterns, strings
from layerperm.policy.compiler.builder import Builder

_MODE_RULES: dict[str, dict[str, Any]] = {
    "plan": {
        "effect": "deny",
        "when": {"risk": ["write", "destructive"]},
        "reason": "Plan mode only reads.",
        "hint": "Finish the plan and present it first.",
    },
    "acceptEdits": {"effect": "allow", "when": {"write": [patterns.WORKSPACE]}},
    "bypassPermissions": {"effect": "allow", "when": {"tool": [HOLE]}},
}


def compile_file(data: bytes, file: str, admin: bool) -> dict[str, Any]:
    """Claude's settings if the name ends in `.json`, and otherwise TOML."""
    builder = Builder()
    builder.inputs[file] = digest(data)
    if file.lower().endswith(".json"):
        from layerperm.policy.compiler.settings_file import read_settings

        read_settings(data, file, admin, builder)
    else:
        from layerperm.policy.compiler.toml_file import PolicyReader

        PolicyReader(file, admin, builder).read(data)
    return builder.finish()


def compile_table(table: Mapping[str, Any], name: str, admin: bool = False) -> dict[str, Any]:
    from layerperm.policy.compiler.toml_file import PolicyReader

    builder = Builder()
    PolicyReader(name, admin, builder).read_table({"version": 1, **table})
    return builder.finish()


def compile_flags(allowed: Iterable[object], disallowed: Iterable[object]) -> dict[str, Any]:
    builder = Builder()
    for flag, values in (("--allowed-tools", allowed), ("--disallowed-tools", disallowed)):
        rules = [rule for value in values for rule in _rules_in(value)]
        effect: Any = "allow" if flag == "--allowed-tools" else "deny"
        builder.add_strings(effect, [(rule, 0) for rule in rules], flag, lenient=True)
    return builder.finish()


def _rules_in(value: object) -> Iterable[object]:
    return strings.split(value) if isinstance(value, str) else [value]


def compile_mode(mode: str) -> dict[str, Any]:
    builder = Builder()
    if mode in _MODE_RULES:
        builder.rules.append({"text": f"{mode} mode", "file": "--mode", "line": 0} | _MODE_RULES[mode])
    return builder.finish()
