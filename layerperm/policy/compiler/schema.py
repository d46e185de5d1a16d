"""The format of a policy file. `docs/policy.md` describes it for people."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from layerperm.analysis.programs.schema import Program

_SYNONYMS = {"confirm": "ask", "read-only": "read_only", "readonly": "read_only"}


def _listed(value: object) -> object:
    return list(value) if isinstance(value, list | tuple) else [value]


def _keyword(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    return _SYNONYMS.get(word, word)


def _many(item: Any) -> Any:
    return BeforeValidator(_listed, json_schema_input_type=item | list[item])


Effect = Annotated[Literal["allow", "ask", "deny"], BeforeValidator(_keyword)]
Risk = Annotated[Literal["read_only", "write", "destructive"], BeforeValidator(_keyword)]
Layer = Annotated[
    Literal["enterprise", "org", "project", "claude", "session", "tool", "runtime"], BeforeValidator(_keyword)
]
Texts = Annotated[list[str], _many(str)]
Patterns = Annotated[list[str], Field(min_length=1), _many(str)]
Scalar = str | bool | int | float
Values = Annotated[list[Scalar], Field(min_length=1), _many(Scalar)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class Selectors(Table):
    """What a rule is about. All selectors must hold, but of `read`, `write` and `host` only one."""

    command: Patterns = []
    """Shell commands, in which `*` is any text."""
    branch: Patterns = []
    """The git branches that the command changes."""
    read: Patterns = []
    """Paths that are read, as gitignore patterns."""
    write: Patterns = []
    """Paths that are written or deleted, as gitignore patterns."""
    host: Patterns = []
    """Hosts that are reached; `*.example.com` is every subdomain."""
    tool: Patterns = []
    """Tool names, in any letter case."""
    args: dict[str, Values] = {}
    """Arguments of the call, by name; `a.b` is `b` inside `a`."""
    risk: Annotated[list[Risk], Field(min_length=1), _many(Risk)] = []
    """The risk of the action."""


class Example(Table):
    """A tool call."""

    tool: str = "Bash"
    value: str | None = None
    """The tool's main argument, such as the command or the path."""
    args: dict[str, Any] = {}


class Test(Example):
    """A call with the decision that the merged layers must give."""

    effect: Effect
    layer: Layer | None = None


Examples = Annotated[list[str | Example], _many(str | Example)]


class RuleTable(Selectors):
    effect: Effect
    unless: Annotated[list[Selectors], _many(Selectors)] = []
    """Exceptions: the rule leaves alone whatever one of them selects."""
    reason: str = ""
    """Why the rule exists."""
    hint: str = ""
    """What to do instead."""
    final: bool = False
    """For an admin's allow: the layers below have no say."""
    report_only: bool = False
    """Show and audit what the rule would do, and change no decision."""
    project: str | None = None
    """Hold only in the project at this absolute path."""
    matches: Examples = []
    """Calls that the rule must match, checked by `layerperm test`."""
    misses: Examples = []
    """Calls that it must not match."""


class Defaults(Table):
    """This layer's vote for each risk, where none of its rules covers the action."""

    read_only: Effect | None = None
    write: Effect | None = None
    destructive: Effect | None = None


class Tool(Table):
    """A tool's risk, and which of its arguments are paths, addresses or commands."""

    risk: Risk = "write"
    read: Texts = []
    write: Texts = []
    delete: Texts = []
    url: Texts = []
    command: Texts = []


class Lock(Table):
    """What an admin file fixes for the layers below it."""

    grants: Annotated[list[Layer], _many(Layer)] | None = None
    """The lower layers that may grant. All of them can always restrict."""
    refuse_modes: Texts = []
    """Modes that grant nothing, such as `bypassPermissions`."""
    save_approvals: bool = True
    """Whether people may save an approval as a rule."""
    deny_possible: bool = False
    """Deny a call that only might match an admin's deny."""
    require_audit: bool = False
    """Deny a call that cannot be written to the audit log."""
    audit: str | None = None
    """Where audit entries also go: an absolute path, or `syslog`."""


class PolicyFile(Table):
    """A layerperm policy."""

    version: Literal[1]
    extends: Texts = []
    """Presets by name, or policy files by their path from this one."""
    allow: Texts = []
    """Rule strings as Claude Code writes them, such as `Bash(make test)`."""
    ask: Texts = []
    confirm: Texts = []
    """The same as `ask`."""
    deny: Texts = []
    folders: Texts = []
    """More folders of the workspace."""
    trusted_servers: Texts = []
    """MCP servers whose own annotations may lower a tool's risk."""
    report_only: bool = False
    """Show and audit what the whole file would do, and change no decision."""
    defaults: Defaults = Defaults()
    rule: list[RuleTable] = []
    tool: dict[str, Tool] = {}
    program: dict[str, Program] = {}
    lock: Lock | None = None
    test: list[Test] = []
