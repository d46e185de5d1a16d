"""Finds the rules that do not do what their author meant."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from layerperm.analysis.tools import BUILT_IN
from layerperm.model import LAYERS, RANK, STRICTNESS, Rule
from layerperm.policy.layers import Policy
from layerperm.policy.proposals import runs_anything
from layerperm.redaction import redact
from layerperm.review.atoms import Atom, atoms_of
from layerperm.review.inclusion import Prover

#: What a client saves when it takes each line or part of a script for a command.
_FRAGMENT = re.compile(
    r"(?:fi|done|do|then|else|elif|esac|EOF|for|while|until|if|[{}()]|#.*)(?:\s|$)|__NEW_LINE_"
)
_SYSTEM_FOLDERS = (
    "/users/",
    "/home/",
    "/etc/",
    "/tmp/",
    "/var/",
    "/usr/",
    "/opt/",
    "/private/etc/",
    "/private/tmp/",
    "/private/var/",
    "/root/",
    "/mnt/",
)


@dataclass(frozen=True, order=True)
class Remark:
    file: str
    line: int
    code: str
    #: `error` and `warning` fail a run; a `note` does so only when it is strict.
    severity: str
    message: str
    fix: str


def lint(policy: Policy) -> list[Remark]:
    remarks = {
        Remark(each.file, each.line, "broken" if each.broken else "skipped", "error", *_split(each.message))
        for each in policy.problems
    }
    atoms = [atom for source in policy.sources for atom in atoms_of(source)]
    prover = Prover(policy, atoms)
    by_rule: dict[Rule, list[Atom]] = {}
    for atom in atoms:
        by_rule.setdefault(atom.whole, []).append(atom)
    order = {rule: place for place, rule in enumerate(by_rule)}
    for rule, parts in by_rule.items():
        found = [each for atom in parts for each in _of_atom(atom, policy)]
        if redact(rule.text) != rule.text and rule.effect == "allow":
            found.append(("secret", "error", "holds a secret", "Remove the rule, and replace the secret."))
        if not any(code == "junk" for code, *_ in found):
            found += _never_decides(parts, prover, order)
        for code, severity, what, fix in found:
            message = f"{rule.effect} {redact(rule.text)[:160]} {what}"
            remarks.add(Remark(rule.file, rule.line, code, severity, message, fix))
    return sorted(remarks)


def _split(message: str) -> tuple[str, str]:
    what, _, fix = redact(message).rpartition("; ")
    return (
        (what, f"{fix[:1].upper()}{fix[1:]}".rstrip(".?") + ".?"[fix.endswith("?")])
        if what
        else (fix, "Mend it.")
    )


def _of_atom(atom: Atom, policy: Policy) -> Iterator[tuple[str, str, str, str]]:
    when, grants = atom.when, atom.effect == "allow"
    for command in when.command if grants else ():
        if _FRAGMENT.match(command.written) and not re.search(
            r"\b(?:done|fi|esac)\b.*$", command.written[4:]
        ):
            yield "junk", "warning", "is a piece of a script, and matches no command", "Remove it."
        elif runs_anything(command.words) and when.data.keys() == {"command"}:
            yield "runs-anything", "warning", "lets any code run", "Name the script or the subcommand."
    if grants and when.data.keys() == {"tool"} and when.tool[0] in (["bash"], ["powershell"], ["", ""]):
        yield "runs-anything", "warning", "lets any code run", "Allow the commands that you need, by name."
    for pieces in when.tool:
        if len(pieces) == 1 and (meant := _misspelt(pieces[0], policy)):
            yield "unknown-tool", "warning", "names no tool", f"Did you mean {meant}?"
    for pattern in (*when.read, *when.write):
        first = pattern.glob.split("/")[1:2]
        meant_absolute = pattern.anchor == "slash" and pattern.glob.lower().startswith(_SYSTEM_FOLDERS)
        if meant_absolute and not os.path.exists(os.path.join(atom.source.slash, *first)):
            yield "single-slash", "warning", "starts at the project, not the root", f"Write /{pattern.glob}."
    if (
        atom.default
        and atom.effect == "ask"
        and atom.when.risk[0] != "destructive"
        and RANK[atom.layer] <= RANK["org"]
    ):
        what = f"silences every allow of that risk from the {LAYERS[RANK[atom.layer] + 1]} layer down"
        yield "silencing-default", "warning", what, "Remove it: a write that no rule allows asks anyway."


def _misspelt(name: str, policy: Policy) -> str:
    if name in BUILT_IN or name in policy.tools or name.startswith("mcp__"):
        return ""
    if re.match(r"mcp[_:.-]", name):
        return "mcp__SERVER__TOOL"
    close = difflib.get_close_matches(name, [*BUILT_IN, *policy.tools], 1, 0.75)
    return close[0].capitalize() if close else ""


def _never_decides(
    parts: list[Atom], prover: Prover, order: dict[Rule, int]
) -> list[tuple[str, str, str, str]]:
    """A rule all of whose atoms are outvoted or repeated."""
    verdicts = [_overruling(atom, prover, order) for atom in parts]
    if not all(verdicts):
        return []
    code, other = min(filter(None, verdicts), key=lambda verdict: verdict[0])
    by = f"{other.effect} {redact(other.text)[:120]} ({os.path.basename(other.location)})"
    if code == "shadowed":
        return [
            (code, "warning", f"can never decide: {by} wins", "Remove it, or add an `unless` to that rule.")
        ]
    if code == "duplicate":
        return [(code, "warning", f"repeats {by}", "Remove one of them.")]
    return [(code, "note", f"adds nothing to {by}", "Remove it.")]


def _overruling(atom: Atom, prover: Prover, order: dict[Rule, int]) -> tuple[str, Atom] | None:
    found = None
    for other in prover.holders(atom):
        higher = RANK[other.layer] < RANK[atom.layer]
        if (
            other.whole is atom.whole
            or other.default
            or (atom.final and RANK[other.layer] > RANK[atom.layer])
        ):
            continue
        if STRICTNESS[other.effect] > STRICTNESS[atom.effect] or (other.final and higher):
            return "shadowed", other
        if other.effect != atom.effect or not (higher or other.layer == atom.layer):
            continue
        # Claude Code reads that file too, and to it Edit, Write and Read are not alike.
        if atom.file.endswith(".json") and atom.when.placed and _tool_of(atom) != _tool_of(other):
            continue
        same = other.key == atom.key or prover.includes(atom, other)
        if same and other.file == atom.file and order[other.whole] < order[atom.whole]:
            found = "duplicate", other
        elif not found and (not same or order[other.whole] < order[atom.whole]):
            found = "covered", other
    return found


def _tool_of(atom: Atom) -> str:
    return atom.text.partition("(")[0].strip().lower()
