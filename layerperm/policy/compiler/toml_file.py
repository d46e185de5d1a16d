"""Reads a policy file, and the files that it extends."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from layerperm import limits
from layerperm.analysis.programs.catalogue import programs
from layerperm.analysis.programs.schema import compile_programs
from layerperm.analysis.tools import BUILT_IN
from layerperm.files import digest
from layerperm.policy import presets
from layerperm.policy.compiler import mistakes, patterns, schema
from layerperm.policy.compiler.builder import Builder
from layerperm.policy.compiler.lines import Key, Lines
from layerperm.policy.compiler.patterns import BadPattern
from layerperm.policy.modes import MODES, mode_named
from layerperm.policy.watch import Unreadable, read_file


class PolicyReader:
    """Adds one file to a builder. `above` are the files that led to it through `extends`."""

    def __init__(
        self, file: str, admin: bool, builder: Builder, above: tuple[str, ...] = (), report_only: bool = False
    ) -> None:
        self.file = file
        self.admin = admin
        self.builder = builder
        self.above = above
        self.report_only = report_only
        self.lines = Lines("")

    def read(self, data: bytes) -> None:
        try:
            text = data.decode("utf-8-sig")
            if "\0" in text:
                raise UnicodeDecodeError("utf-8", data, data.index(0), 0, "NUL")
            table = tomllib.loads(text)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            self.builder.problem(
                self.file, line, "this is not UTF-8 text (UTF-16, perhaps); save it as UTF-8"
            )
        except ValueError as error:
            self.builder.problem(self.file, *mistakes.of_syntax(error, text))
        except RecursionError:
            self.builder.problem(self.file, 1, "this nests too deeply; a policy needs a few levels at most")
        else:
            self.lines = Lines(text)
            self.read_table(table)

    def read_table(self, table: Mapping[str, Any]) -> None:
        try:
            policy = schema.PolicyFile.model_validate(table)
        except ValidationError as error:
            for key, message in mistakes.of_validation(error, schema.PolicyFile):
                self._problem(key, message)
            return
        self.report_only = self.report_only or policy.report_only
        for place, name in enumerate(policy.extends):
            self._extend(name.strip(), ("extends", place))
        for name in ("allow", "ask", "confirm", "deny"):
            entries = [
                (text, self.lines.of((name, place))) for place, text in enumerate(getattr(policy, name))
            ]
            effect: Any = "ask" if name == "confirm" else name
            self.builder.add_strings(effect, entries, self.file, lenient=False, report_only=self.report_only)
        for place, rule in enumerate(policy.rule):
            self._add_rule(rule, ("rule", place))
        for risk, effect in policy.defaults.model_dump(exclude_none=True).items():
            self._add(effect, f"[defaults] {risk}", ("defaults", risk), when={"risk": [risk]}, default=True)
        for place, test in enumerate(() if self.report_only else policy.test):
            self.builder.tests.append(
                test.model_dump() | {"file": self.file, "line": self.lines.of(("test", place))}
            )
        if not self.report_only:
            self._add_declarations(policy)
            if policy.lock:
                self._add_lock(policy.lock)

    def _problem(self, key: Key, message: str) -> None:
        self.builder.problem(self.file, self.lines.of(key) or int(self.file in self.builder.inputs), message)

    def _add(self, effect: str, text: str, key: Key, **attributes: Any) -> None:
        attributes["report_only"] = self.report_only or attributes.get("report_only")
        draft = {"effect": effect, "text": text, "file": self.file, "line": self.lines.of(key)}
        self.builder.rules.append(draft | {name: value for name, value in attributes.items() if value})

    def _extend(self, name: str, key: Key) -> None:
        path = extended_path(name, self.file)
        if not path:
            return self._problem(
                key, f"there is no preset `{name}`; {mistakes.did_you_mean(name, presets.names())}"
            )
        above = (*self.above, self.file)
        if path in above or len(above) > limits.EXTENDS_DEPTH:
            depth = limits.EXTENDS_DEPTH
            return self._problem(key, f"`{name}` leads back here, or over {depth} files deep; remove it")
        if path in self.builder.inputs and not any(rule.get("report_only") for rule in self.builder.rules):
            return None
        if len(self.builder.inputs) + len(self.builder.problems) > limits.EXTENDED_FILES:
            return self._problem(key, f"it extends over {limits.EXTENDED_FILES} files; merge some")
        try:
            data = read_file(path)
        except Unreadable as error:
            return self._problem(key, f"`{name}` cannot be extended: {error}")
        self.builder.inputs[path] = digest(data)
        return PolicyReader(path, self.admin, self.builder, above, self.report_only).read(data)

    def _add_rule(self, rule: schema.RuleTable, key: Key) -> None:
        restricts = rule.effect != "allow"
        if rule.final and (restricts or not self.admin):
            self._problem(
                (*key, "final"), "`final` is only for an allow in an enterprise or org file; remove it"
            )
        if rule.project is not None and not os.path.isabs(rule.project):
            self._problem((*key, "project"), "`project` must be an absolute path")
        unless: list[dict[str, Any]] = []
        when = self._selectors(rule, key, restricts, unless)
        for exception in rule.unless:
            unless.append(self._selectors(exception, (*key, "unless"), not restricts, None))
        text = " unless ".join(map(_text, (rule, *rule.unless)))
        marks = rule.model_dump(include={"reason", "hint", "final", "report_only", "matches", "misses"})
        project = rule.project and os.path.normpath(rule.project)
        self._add(rule.effect, text, key, when=when or {"tool": []}, unless=unless, project=project, **marks)

    def _selectors(
        self, table: schema.Selectors, key: Key, restricts: bool, exempt: list[dict[str, Any]] | None
    ) -> dict[str, Any]:
        when: dict[str, Any] = {}
        given = {name: getattr(table, name) for name in schema.Selectors.model_fields if getattr(table, name)}
        for name, values in given.items():
            try:
                if name in ("read", "write"):
                    left_out = [value[1:] for value in values if value.startswith("!")]
                    values = [value for value in values if not value.startswith("!")]
                    if left_out and (exempt is None or not values):
                        raise BadPattern("a pattern with ! only takes paths out of a rule's other patterns")
                    if left_out and exempt is not None:
                        exempt.append({name: _compile(name, left_out, not restricts)})
                when[name] = _compile(name, values, restricts)
            except BadPattern as error:
                self._problem((*key, name), f"`{name}`: {error}")
        if not given:
            self._problem(
                key, f"this selects nothing; give one of {', '.join(schema.Selectors.model_fields)}"
            )
        return when

    def _add_declarations(self, policy: schema.PolicyFile) -> None:
        self.builder.folders += [folder.strip() for folder in policy.folders if folder.strip()]
        self.builder.servers += [server.strip().lower() for server in policy.trusted_servers]
        for name, tool in policy.tool.items():
            if name.strip().lower() in BUILT_IN:
                self._problem(
                    ("tool", name), f"`{name}` is built in and cannot be redeclared; write a rule for it"
                )
            else:
                declared = tool.model_dump(exclude_defaults=True) | {"risk": tool.risk}
                self.builder.tools[name.strip().lower()] = declared
        for name, program in policy.program.items():
            try:
                if "analyser" in repr(program.model_dump(exclude_unset=True)):
                    raise ValueError("`analyser` is only for built-in programs; remove it")
                table = compile_programs({name.lower(): program})
                if built_in := table.keys() & programs().keys():
                    raise ValueError(
                        f"`{min(built_in)}` is built in and cannot be redeclared; write a rule for it"
                    )
            except ValueError as error:
                self._problem(("program", name), str(error))
            else:
                self.builder.programs |= dict.fromkeys(table, table)

    def _add_lock(self, lock: schema.Lock) -> None:
        if not self.admin:
            return self._problem(("lock",), "[lock] is only for enterprise and org files; remove it")
        for name in lock.refuse_modes:
            if mode_named(name) is None:
                self._problem(
                    ("lock", "refuse_modes"), f"`{name}` is not a mode; {mistakes.did_you_mean(name, MODES)}"
                )
        if lock.audit is not None and lock.audit != "syslog" and not os.path.isabs(lock.audit):
            self._problem(("lock", "audit"), '`audit` must be an absolute path, or "syslog"')
        modes = [mode_named(name) for name in lock.refuse_modes]
        return self.builder.locks.append(
            lock.model_dump(exclude_none=True) | {"file": self.file, "refuse_modes": modes}
        )


def extended_path(name: str, file: str) -> str:
    """The file that an entry of `extends` means; empty for a preset that does not exist."""
    name = name.strip()
    if "/" in name or "." in name:
        return os.path.abspath(os.path.join(os.path.dirname(file), name))
    return presets.path(name.lower()) if name.lower() in presets.names() else ""


def _compile(selector: str, values: Any, restricts: bool) -> Any:
    match selector:
        case "command":
            return [patterns.command(value) for value in values]
        case "read" | "write":
            return [patterns.path(value, restricts, claude=False) for value in values]
        case "host":
            return [patterns.host(value, restricts) for value in values]
        case "tool":
            return [name for value in values for name in patterns.tools(value)]
        case "branch":
            return [patterns.wildcards(value.strip().removeprefix("refs/heads/")) for value in values]
        case "args":
            return {
                name: [patterns.wildcards(_scalar(each)) for each in given] for name, given in values.items()
            }
    return list(values)


def _scalar(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _text(table: schema.Selectors) -> str:
    """Selectors in a few words, as `explain` shows them."""
    said = []
    for name in schema.Selectors.model_fields:
        values = getattr(table, name)
        if name == "args":
            said += [f"{key}={', '.join(map(_scalar, given))}" for key, given in values.items()]
        elif values:
            said.append(("" if name == "command" else f"{name} ") + ", ".join(values))
    return "  ".join(said)
