"""Reads Claude Code's rule strings, such as `Bash(git *)`, into selectors."""

from __future__ import annotations

import re
from typing import Any

from layerperm.analysis.tools import BUILT_IN
from layerperm.model import HOLE
from layerperm.policy.compiler import patterns
from layerperm.policy.compiler.patterns import BadPattern

_RULE = re.compile(r"([^\s()]+)\s*(?:\((.*)\))?", re.DOTALL)
_PARAMETER = re.compile(r"([A-Za-z_]\w*)\s*:\s*(.*)", re.DOTALL)
_MAIN_FIELDS = ("command", "file_path", "path", "notebook_path")
_SHELL_PARAMETERS = ("run_in_background", "dangerouslyDisableSandbox", "description", "timeout")
_FILE_PARAMETERS = (
    "offset",
    "limit",
    "pages",
    "content",
    "old_string",
    "new_string",
    "replace_all",
    "pattern",
)
_PATH_SELECTORS = {
    "read": "read",
    "grep": "read",
    "glob": "read",
    "ls": "read",
    "edit": "write",
    "delete": "write",
}


def split(text: str) -> list[str]:
    """The rules in one command-line argument, which commas or spaces outside parentheses divide."""
    rules, depth = [""], 0
    for token in re.findall(r"\\.|.", text, re.DOTALL):
        if depth <= 0 and (token == "," or token.isspace()):
            rules.append("")
        else:
            depth += (token == "(") - (token == ")")
            rules[-1] += token
    return [rule for rule in rules if rule]


def selectors(text: str, restricts: bool) -> dict[str, Any]:
    """What a rule string selects. A path that starts with `!` comes back under `exempt`."""
    found = _RULE.fullmatch(text.strip())
    if found is None or (found[2] is not None and not found[2].strip()):
        raise BadPattern("write it as Tool or Tool(specifier), with both parentheses")
    name, specifier = found[1].lower(), (found[2] or "*").strip()
    names = patterns.tools(name)
    if not restricts and ("*" in name or ":" in name) and not re.fullmatch(r"mcp__[\w-]+?__[\w*.-]*", name):
        raise BadPattern("an allow may have * in a tool's name only after mcp__server__; name the tool")
    family = BUILT_IN[name][2] if name in BUILT_IN else ""
    if specifier == "*":
        if name in ("read", "edit", "write"):
            return {_PATH_SELECTORS[family]: [patterns.ANY_PATH]}
        return {"tool": names}
    parameter = _PARAMETER.fullmatch(specifier)
    key, value = parameter.groups() if parameter else ("", "")
    if restricts and key in _MAIN_FIELDS and family and value != "*":
        specifier, key = value, ""
    if family in ("bash", "powershell"):
        if not (restricts and key in _SHELL_PARAMETERS and (key, value) != ("timeout", "*")):
            return {"command": [patterns.command(specifier, family)]}
    elif family in _PATH_SELECTORS:
        if not (restricts and key in _FILE_PARAMETERS):
            return _path(_PATH_SELECTORS[family], specifier, restricts)
    elif family == "webfetch" and key.lower() == "domain":
        return {"host": [patterns.host(value, restricts)]}
    elif family == "skill" and not (restricts and key in ("skill", "args")):
        skill = re.sub(r"[ :]\*$", "", specifier).removeprefix("/")
        prefix = [f"{skill}:*"] if specifier.endswith(":*") else []
        return {"tool": [family], "args": {"skill": [patterns.wildcards(each) for each in (skill, *prefix)]}}
    elif family == "agent" and not (restricts and key in ("model", "isolation", "run_in_background", "name")):
        kind = value if key == "subagent_type" else specifier
        return {"tool": [family], "args": {"subagent_type": [patterns.wildcards(kind)]}}
    if not restricts:
        cure = "write WebFetch(domain:example.com)" if family == "webfetch" else "leave out the parentheses"
        raise BadPattern(f"an allow for {found[1]} cannot have that specifier; {cure}")
    if key and not value.startswith("//"):
        return {"tool": names, "args": {key: [patterns.wildcards(value)]}}
    # The specifier means nothing to Claude Code, but whoever wrote it meant to restrict: try every argument.
    return {"tool": names, "args": {HOLE: [patterns.wildcards(specifier)]}}


def _path(selector: str, specifier: str, restricts: bool) -> dict[str, Any]:
    if not specifier.startswith("!"):
        if specifier.endswith(":*"):
            specifier = specifier[:-2] + "*" * restricts
        return {selector: [patterns.path(specifier, restricts, claude=True)]}
    if not restricts:
        raise BadPattern("! works only in deny and ask; add a deny for that path")
    return {"exempt": {selector: [patterns.path(specifier[1:], restricts=False, claude=True)]}}
