"""Gathers the rules and settings of one source, and packs them into the data of a snapshot."""

from __future__ import annotations

import itertools
import json
import marshal
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from layerperm.files import digest
from layerperm.model import Effect
from layerperm.policy.compiler import keys, strings
from layerperm.policy.compiler.patterns import BadPattern
from layerperm.policy.source import PAGE

#: A rule's attributes, with its selectors under `when` and `unless`. What is left out has its default.
Draft = dict[str, Any]
PLACES = ("read", "write", "host")


class Builder:
    def __init__(self) -> None:
        self.rules: list[Draft] = []
        #: Each file that was read, with its digest.
        self.inputs: dict[str, str] = {}
        #: (file, line, message, whether the file is broken)
        self.problems: list[tuple[str, int, str, bool]] = []
        self.folders: list[str] = []
        self.servers: list[str] = []
        self.tools: dict[str, dict[str, Any]] = {}
        self.programs: dict[str, Any] = {}
        self.locks: list[dict[str, Any]] = []
        self.tests: list[dict[str, Any]] = []

    def problem(self, file: str, line: int, message: str, broken: bool = True) -> None:
        self.problems.append((file, line, message, broken))

    def add_strings(
        self, effect: Effect, entries: Iterable[tuple[object, int]], file: str, lenient: bool, **marks: bool
    ) -> None:
        """Add one list of rule strings, each with its line. If `lenient`, a bad allow is only skipped."""
        first = len(self.rules)
        for text, line in entries:
            try:
                if not isinstance(text, str):
                    raise BadPattern('a rule is a string, such as "Bash(git *)"')
                when = strings.selectors(text, effect != "allow")
            except BadPattern as error:
                skipped = lenient and effect == "allow"
                fate = "is skipped" if skipped else "cannot be read"
                self.problem(file, line, f"the {effect} rule {text!r:.120} {fate}: {error}", not skipped)
                continue
            if "exempt" in when:
                for earlier in self.rules[first:]:
                    if any(earlier["when"].get(kind, [("", "")])[0][1] == "here" for kind in when["exempt"]):
                        earlier.setdefault("unless", []).append(when["exempt"])
            else:
                draft = {"effect": effect, "text": text.strip(), "file": file, "line": line, "when": when}
                self.rules.append(draft | {mark: True for mark, value in marks.items() if value})

    def finish(self) -> dict[str, Any]:
        """The compiled source. The parts that few calls need stay packed."""
        statements = json.dumps(sorted(set(self._statements())))
        settings = json.dumps([self.locks, [rule for rule in self.rules if rule.get("report_only")]])
        pages = [self.rules[at : at + PAGE] for at in range(0, len(self.rules), PAGE)]
        live = [rule for rule in self.rules if not rule.get("report_only")]
        return {
            "inputs": self.inputs,
            "problems": self.problems,
            "folders": self.folders,
            "servers": self.servers,
            "tools": self.tools,
            "programs": self.programs,
            "locks": self.locks,
            "denies_by_default": any(rule.get("default") and rule["effect"] == "deny" for rule in live),
            "meaning": digest((statements + settings).encode()),
            "statements": zlib.compress(statements.encode(), 1),
            "tests": json.dumps(self.tests, default=str).encode(),
            "count": len(self.rules),
            "pages": [zlib.compress(marshal.dumps(page), 1) for page in pages],
            **keys.index(self.rules),
        }

    def _statements(self) -> Iterator[tuple[str, str, str]]:
        """All that bears on decisions, one pattern at a time: (effect, what it selects, exceptions)."""
        for rule in self.rules:
            if rule.get("report_only"):
                continue
            marks = {mark: rule[mark] for mark in ("default", "final", "project") if mark in rule}
            unless = json.dumps(rule["unless"], sort_keys=True) if "unless" in rule else ""
            for atom in _atoms(rule["when"]):
                yield rule["effect"], json.dumps(atom | marks, sort_keys=True), unless
        declared = [
            *({"folder": folder} for folder in self.folders),
            *({"server": server} for server in self.servers),
            *({"program": name, "facts": repr(_unpacked(table))} for name, table in self.programs.items()),
        ]
        for each in declared:
            yield "allow", json.dumps(each), ""
        for name, tool in self.tools.items():
            # Its roles and a high risk restrict, so taking the declaration away can loosen as well.
            effects = {"destructive": ["deny"], "read_only": ["allow"], "write": ["allow"]}[tool["risk"]]
            for effect in effects + ["deny"] * (len(tool) > 1):
                yield effect, json.dumps({"declare": name, **tool}, sort_keys=True), ""


def _atoms(when: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Selectors with one value each in their main list, so that adding or removing a value shows."""
    places = [(kind, value) for kind in PLACES for value in when.get(kind, ())]
    rest = {kind: values for kind, values in when.items() if kind not in PLACES}
    if not places and (lists := [kind for kind in rest if kind != "args"]):
        main = "branch" if "branch" in lists and len(rest.get("command", ())) < 2 else lists[0]
        places = list(zip(itertools.repeat(main), rest.pop(main)))
    return (rest | {kind: [value]} for kind, value in places) if places else iter([rest])


def _unpacked(value: Any) -> Any:
    """The same facts need not marshal to the same bytes."""
    if isinstance(value, bytes):
        value = marshal.loads(value)
    return sorted((key, _unpacked(each)) for key, each in value.items()) if isinstance(value, dict) else value
