"""`layerperm rules`: everything that the layers say."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from layerperm import records
from layerperm.cli.options import AsJson, Setup, with_setup
from layerperm.model import RANK, STRICTNESS
from layerperm.policy.layers import Policy
from layerperm.policy.source import Source


@with_setup()
def rules(setup: Setup, as_json: AsJson = False) -> None:
    """List the rules of all layers, highest first."""
    policy = setup.engine().policy
    listed = entries(policy, policy.sources)
    if as_json:
        print(json.dumps({"rules": listed, "problems": list(map(str, policy.problems))}, indent=2))
        return
    from layerperm.cli import display

    show(listed, policy)
    if not listed:
        print("No layer has any rule, so risk alone decides. `layerperm init` starts a policy.")
    display.show_problems(policy.problems, policy.place, display.console())


def entries(policy: Policy, sources: Iterable[Source]) -> list[dict[str, Any]]:
    """Each rule and each other grant, with the reason why it does not count, if there is one."""
    listed = []
    for source in sources:
        silenced = policy.silenced(source) or None
        for rule in sorted(source.rules(), key=lambda rule: -STRICTNESS[rule.effect]):
            why_not = "report-only" if rule.report_only else silenced if rule.effect == "allow" else None
            text = rule.text + "  final" * rule.final + f"  only in {rule.project}" * bool(rule.project)
            listed.append(records.of_rule(rule) | {"text": text, "silenced": why_not})
        compiled = source.compiled
        grants = [
            *(f"folder {folder}" for folder in compiled.get("folders", ())),
            *(f"tool {name} as {tool['risk']}" for name, tool in compiled.get("tools", {}).items()),
            *(f"program {name}" for name in compiled.get("programs", ())),
            *(f"annotations of the MCP server {name}" for name in compiled.get("servers", ())),
        ]
        declared = {"layer": source.layer, "effect": "declare", "file": source.path, "line": 0}
        listed += [declared | {"text": text, "silenced": silenced} for text in grants]
    return listed


def show(listed: list[dict[str, Any]], policy: Policy) -> None:
    """One heading for each file. A table would take seconds to lay out for thousands of rules."""
    from rich.text import Text

    from layerperm.cli import display
    from layerperm.reasons import printable

    out = display.console()
    files: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for entry in listed:
        files.setdefault((entry["layer"], entry["file"]), []).append(entry)
    for (layer, file), group in files.items():
        name = display.short_name(file, policy.place)
        out.print(
            Text(f"{RANK[layer] + 1} {layer}", "bold"), display.plain(name, "cyan"), sep="  ", soft_wrap=True
        )
        for why_not in {entry["silenced"] for entry in group} - {None, "report-only"}:
            out.print(display.plain(f"  Its grants are off: {why_not}", "yellow"), soft_wrap=True)
        for entry in group:
            note = {None: "", "report-only": "  (report-only)"}.get(entry["silenced"], "  (off)")
            line = Text.assemble(
                (f"{entry['line'] or '':>6}  ", "dim"),
                (
                    f"{entry['effect']:7} ",
                    "dim" if note else display.EFFECT_STYLES.get(entry["effect"], "blue"),
                ),
                printable(entry["text"]) + note,
            )
            out.print(line, soft_wrap=True)
