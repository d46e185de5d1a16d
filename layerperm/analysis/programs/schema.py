"""Validates program facts and compiles them into plain data. `docs/programs.md` describes the keys."""

from __future__ import annotations

import marshal
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo

from layerperm.analysis.findings import CATALOGUE

ROLES = frozenset(
    """text pattern pattern-file code code-file read stat list copy move into write folder fill delete data
    revision include exclude exclude-folder url host remote cwd command remote-command remote-shell shell
    script variable mention opaque""".split()  # noqa: SIM905
)
_TAKES_THE_REST = {"command", "remote-command", "remote-shell", "script"}
_FROM_PARENT = ("risk", "style", "folder")
#: After a subcommand `-v` may mean verbose, and `help` may be the name of what is deleted.
_HELP = ("--help", "-help", "-h")
_BUILT_IN = "built in"
_OPTION_KEYS = {"flags", "options", "switches"}


def _known_roles(text: str) -> str:
    for role in text.split("+"):
        if role not in ROLES:
            raise ValueError(f"{role!r} is not a role; the roles are {', '.join(sorted(ROLES))}")
    return text


def _operand_roles(text: str) -> str:
    _known_roles(text[:-1] if text.endswith(("*", "?")) else text)
    return text


def _option_roles(text: str) -> str:
    for roles in text.removesuffix("?").split(" "):
        _known_roles(roles)
    return text


def _built_in_only(name: str, info: ValidationInfo) -> str:
    if info.context != _BUILT_IN:
        raise ValueError("only a built-in program can have an analyser; remove this key")
    return name


def _known_finding(name: str) -> str:
    if name not in CATALOGUE:
        raise ValueError(f"{name!r} is not a finding; the findings are {', '.join(CATALOGUE)}")
    return name


Roles = Annotated[str, AfterValidator(_known_roles)]
OperandRoles = Annotated[str, AfterValidator(_operand_roles)]
OptionRoles = Annotated[str, AfterValidator(_option_roles)]


class Change(BaseModel):
    """The facts that an option or an operand can change."""

    model_config = ConfigDict(extra="forbid", strict=True)

    risk: Literal["read_only", "write", "destructive"] | None = None
    finding: Annotated[str, AfterValidator(_known_finding)] | None = None
    does: str | None = None
    hint: str | None = None
    operands: list[OperandRoles] | None = None
    default: str | None = None
    query: str | None = None
    recursive: bool | None = None
    only: list[str] | None = None
    hidden: bool | None = None
    ignored: bool | None = None
    follows: bool | None = None
    prints: bool | None = None
    becomes: dict[Roles, Roles] | None = None
    output: Literal["text", "word", "paths", "lines", "decoded"] | None = None


class Switch(Change):
    value: OptionRoles | None = None


class Program(Change):
    """The facts of a program or of one subcommand."""

    aliases: list[str] = []
    like: str | None = None
    flags: list[str] = []
    options: dict[str, OptionRoles] = {}
    switches: dict[str, Switch] = {}
    values: dict[str, Change] = {}
    bare: Change | None = None
    piped: bool | None = None
    other_options: Literal["harmless", "opaque"] | None = None
    style: Literal["gnu", "exact", "single"] | None = None
    ordered: bool | None = None
    sub: dict[str, Program] = {}
    inherit: bool | None = None
    inert: list[str] | None = None
    folder: bool | None = None
    language: Literal["sed", "awk", "jq", "sql", "python", "shell", "other"] | None = None
    analyser: Annotated[str, AfterValidator(_built_in_only)] | None = None
    examples: dict[str, list[str]] = {}


Facts = dict[str, Any]


def read_topics(paths: Iterable[Path]) -> dict[str, Program]:
    """The programs of the built-in files, by the names of their tables."""
    programs: dict[str, Program] = {}
    for path in paths:
        try:
            for names, table in tomllib.loads(path.read_text("utf-8")).items():
                if names in programs:
                    raise ValueError(f"{names} is described twice")
                try:
                    programs[names] = Program.model_validate(table, context=_BUILT_IN)
                except ValidationError as error:
                    raise ValueError(f"[{names}] {error}") from None
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    return programs


def compile_programs(programs: Mapping[str, Program]) -> dict[str, bytes | str]:
    """Each name with its marshalled facts, or with the name that it is an alias of."""
    tables = {names: program.model_dump(exclude_unset=True) for names, program in programs.items()}
    try:
        return _compile_level(tables, {}, {}, tables)
    except RecursionError:
        raise ValueError("a subcommand is `like` a command above it, without end") from None


def _compile_level(
    tables: dict[str, Facts], parent: Facts, inherited: Facts, root: dict[str, Facts]
) -> dict[str, bytes | str]:
    level: dict[str, bytes | str] = {}
    for names, table in tables.items():
        if names.startswith("_"):
            continue
        compiled = marshal.dumps(_compile(_with_likeness(table, root), parent, inherited, root))
        entries: dict[str, bytes | str] = dict.fromkeys(names.split(), compiled)
        entries.update(dict.fromkeys(table.get("aliases", ()), names.split()[0]))
        if twice := entries.keys() & level.keys():
            raise ValueError(f"{min(twice)} is described twice")
        level.update(entries)
    return level


def _with_likeness(table: Facts, root: dict[str, Facts], seen: tuple[str, ...] = ()) -> Facts:
    if "like" not in table:
        return table
    if table["like"] in seen:
        raise ValueError(f"like = {table['like']!r} leads back to itself")
    model: Facts = {"sub": root}
    for step in table["like"].split("."):
        found = [entry for names, entry in model.get("sub", {}).items() if step in names.split()]
        if not found:
            raise ValueError(f"like = {table['like']!r} names no program")
        model = _with_likeness(found[0], root, (*seen, table["like"]))
    # Kept apart so that this table's spellings replace the model's, however they are grouped.
    merged = {key: value for key, value in model.items() if key not in _OPTION_KEYS} | table
    merged["models"] = [*model.get("models", ()), model]
    for key in ("values", "sub"):
        merged[key] = model.get(key, {}) | table.get(key, {})
    return merged


def _compile(table: Facts, parent: Facts, inherited: Facts, root: dict[str, Facts]) -> Facts:
    left_out = _OPTION_KEYS | {"aliases", "like", "models", "examples", "sub", "values", "bare"}
    facts = {key: parent[key] for key in _FROM_PARENT if key in parent}
    if "inert" in parent:
        facts["inert"] = [line for line in parent["inert"] if line in _HELP]
    facts |= _change({key: value for key, value in table.items() if key not in left_out})
    facts.setdefault("risk", "write")
    options = dict(inherited)
    for source in (*table.get("models", ()), table):
        options |= _options(source, single=facts.get("style") == "single")
    facts["options"] = options
    if any(roles[0] in _TAKES_THE_REST for roles, _ in facts.get("operands", ())):
        facts.setdefault("ordered", True)
    if any(not name.startswith(("-", "+")) for name in options):
        facts["keyed"] = True
    if "bare" in table:
        facts["bare"] = _change(table["bare"])
    if table.get("values"):
        facts["values"] = [
            (pattern.lower(), _change(change))
            for patterns, change in table["values"].items()
            for pattern in patterns.split()
        ]
    if table.get("sub"):
        passed_on = options if facts.get("inherit") else inherited
        facts["sub"] = _compile_level(table["sub"], facts, passed_on, root)
        facts["sub_patterns"] = [name for name in facts["sub"] if "*" in name]
    return facts


def _options(table: Facts, single: bool) -> Facts:
    """Each spelling with (first spelling, roles of its values, whether only attached, change)."""
    entries: list[tuple[str, str, Facts | None]] = [(names, "", None) for names in table.get("flags", ())]
    entries += [(names, roles, None) for names, roles in table.get("options", {}).items()]
    for names, switch in table.get("switches", {}).items():
        change = _change({key: value for key, value in switch.items() if key != "value"})
        entries.append((names, switch.get("value", ""), change))
    options = {}
    for names, roles, effect in entries:
        spellings = names.split()
        if single:
            spellings += ["-" + name for name in spellings if not name.startswith("--")]
        for spelling in spellings:
            options[spelling] = (spellings[0], tuple(roles.rstrip("?").split()), roles.endswith("?"), effect)
    return options


def _change(table: Facts) -> Facts:
    change = dict(table)
    if "finding" in change:
        change.setdefault("risk", CATALOGUE[change["finding"]][1])
    if "operands" in change:
        change["operands"] = [
            (tuple(roles.rstrip("*?").split("+")), roles[-1] if roles[-1] in "*?" else "")
            for roles in change["operands"]
        ]
    return change
