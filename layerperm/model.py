"""The values that analysis, policy and the resolver pass to one another.

Effects, risks and layers are plain strings. These classes are made by the thousand and imported by
every hook call, so they are ordinary classes whose defaults are class attributes.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any, Literal

    Effect = Literal["allow", "ask", "deny"]
    Risk = Literal["read_only", "write", "destructive"]
    Layer = Literal["enterprise", "org", "project", "claude", "session", "tool", "runtime"]
    Kind = Literal["run", "read", "write", "delete", "fetch", "call", "opaque"]
else:
    Effect = Risk = Layer = Kind = str

LAYERS: tuple[Layer, ...] = ("enterprise", "org", "project", "claude", "session", "tool", "runtime")
RANK: dict[str, int] = {layer: rank for rank, layer in enumerate(LAYERS)}
STRICTNESS: dict[str, int] = {"allow": 0, "ask": 1, "deny": 2}
SEVERITY: dict[str, int] = {"read_only": 0, "write": 1, "destructive": 2}

# How much a finding weighs. From DOUBT up, only a rule that names it covers the action. DANGER is
# worth interrupting a person for. The runtime layer asks for PROTECTED and denies RUIN.
NOTE, DOUBT, DANGER, PROTECTED, RUIN = range(5)

# Whether a rule matches.
NO, MAYBE, YES = range(3)

#: Stands for unknown text inside a word. No real argument can hold it.
HOLE = "\0"


def is_within(path: str, folder: str) -> bool:
    """Whether a normalised absolute path is the folder or lies beneath it."""
    return path.startswith(folder) and (path[len(folder) : len(folder) + 1] in "/" or folder == "/")


class Finding:
    """Something that analysis noticed about an action."""

    __slots__ = ("name", "level", "risk", "summary", "hint", "subject")

    def __init__(self, name: str, level: int, risk: Risk, summary: str, hint: str, subject: str) -> None:
        self.name = name
        self.level = level
        self.risk = risk
        self.summary = summary
        self.hint = hint
        self.subject = subject


class Target:
    """A path, absolute, as written and with its links resolved. Both are empty if it is unknown."""

    #: Whether the action goes on into the folder, and if so whether it surely takes all that it finds.
    recursive = False
    thorough = False
    makes_folder = False

    def __init__(self, path: str, real: str) -> None:
        self.path = path
        self.real = real

    def reached(self) -> Iterable[Target]:
        """What a recursive action finds on the disk. An unknown target ends a walk that is cut short."""
        return ()


class Form:
    """A command line without its spelling: options by their first name, and the other words."""

    __slots__ = ("options", "global_options", "unlisted", "operands")

    def __init__(
        self, options: list[tuple[str, str]], global_options: int, unlisted: list[str], operands: list[str]
    ) -> None:
        self.options = options
        #: How many of them stand before the subcommand.
        self.global_options = global_options
        self.unlisted = unlisted
        self.operands = operands


class Command:
    """One program with its arguments, as bash would pass them."""

    #: The program without its folder, in lower case, under its main name; empty if it is unknown.
    name = ""
    subcommands: tuple[str, ...] = ()
    #: A word that is not known is a subclass of `str` that holds its source text.
    words: Sequence[str] = ()
    known = True
    source = ""
    #: `NAME=value` for each variable set for it that is not known to be harmless.
    assignments: tuple[str, ...] = ()
    #: The command that runs this one, and whether an allow for that one extends to this one.
    outer: Command | None = None
    delegated = False
    inner: Sequence[Command] = ()
    #: The command written before this one, and the operator between them.
    previous: Command | None = None
    joint = ";"
    #: Whether a word that is not known could be any option.
    loose = False

    def branches(self) -> Sequence[str]:
        """The git branches that it changes; `HOLE` stands for one that is not known."""
        return ()

    def form(self) -> Form:
        raise NotImplementedError

    def form_of(self, arguments: Sequence[str]) -> Form:
        """How this program would read other arguments, such as those of a rule."""
        raise NotImplementedError

    def keywords(self) -> Iterable[str]:
        """Every word by which a rule for this command could be indexed."""
        raise NotImplementedError

    def mentioned_words(self) -> Sequence[str]:
        """The words inside the arguments whose meaning is not known."""
        return ()

    def program_named(self, word: str) -> str:
        """The `name` that a command starting with this word would have."""
        raise NotImplementedError

    def imagine(self, words: Sequence[str]) -> Command:
        """The command that some of those words would be, if it ran them."""
        raise NotImplementedError

    def mentioned_paths(self) -> Iterable[Target]:
        """The existing paths among those words."""
        return ()

    def mentioned_hosts(self) -> Iterable[str]:
        """The hosts of the addresses among those words."""
        return ()


class Call:
    """A tool call, and the actions that analysis found in it."""

    #: The shell's language ("bash" or "powershell") if the tool runs commands, and the command line.
    shell = ""
    text = ""

    tool: str
    #: The tool's name in lower case, and those of the tools that it stands for.
    names: tuple[str, ...]
    args: Mapping[str, Any]
    cwd: str
    #: What the tool does, in a few words.
    purpose: str
    actions: list[Action]
    #: Each piece of shell that was read: the command line, and the scripts inside it.
    scripts: list[str]

    def findings_of_command(self, text: str) -> set[tuple[str, str]]:
        """The name and subject of each finding that another command line would carry here."""
        raise NotImplementedError

    def findings_of_path(self, kind: Kind, path: str) -> set[str]:
        """The names of the findings that reading or writing another path would carry."""
        raise NotImplementedError


class Action:
    """One thing that a call does."""

    findings: tuple[Finding, ...] = ()
    #: Set for `read`, `write` and `delete`.
    target: Target | None = None
    #: Set for `fetch`: the host, or `HOLE`. A `query` is a known program's read-only question.
    host = ""
    query = False
    redirect = False
    #: A harmless command whose paths are actions of their own, so that rules for those decide.
    carrier = False
    #: For what users declare: the rank of each declaring layer with the risk that it gave, highest first.
    declared: tuple[tuple[int, Risk], ...] = ()
    #: What it does, where the kind does not say enough.
    detail = ""

    def __init__(self, kind: Kind, risk: Risk, command: Command | None, span: tuple[int, int]) -> None:
        self.kind = kind
        self.risk = risk
        self.command = command
        self.span = span

    def raise_risk(self, risk: Risk) -> None:
        if SEVERITY[risk] > SEVERITY[self.risk]:
            self.risk = risk

    def add(self, finding: Finding) -> None:
        self.findings += (finding,)
        self.raise_risk(finding.risk)

    @property
    def level(self) -> int:
        """The weight of its heaviest finding."""
        return max([finding.level for finding in self.findings], default=NOTE)


class Rule:
    """A rule as people see it: what it says, where it stands, and why."""

    reason = hint = ""
    final = report_only = False
    #: It is an entry of `[defaults]`.
    default = False

    def __init__(self, layer: Layer, effect: Effect, text: str, file: str = "", line: int = 0) -> None:
        self.__dict__.update(layer=layer, effect=effect, text=text, file=file, line=line)

    layer: Layer
    effect: Effect
    text: str
    file: str
    line: int

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a rule cannot be changed")

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return f"{self.text} ({self.location})"

    def __repr__(self) -> str:
        return f"<Rule {self.effect} {self}>"


class Match:
    """A rule that matches an action, or might."""

    __slots__ = ("rule", "certain", "covers", "names", "silenced")

    def __init__(self, rule: Rule, certain: bool, covers: bool, names: bool, silenced: str) -> None:
        self.rule = rule
        self.certain = certain
        #: It would cover the action as an allow, and its file may grant.
        self.covers = covers
        #: It names every finding of the action.
        self.names = names
        #: Why it does not count, such as an allow in a project that is not trusted.
        self.silenced = silenced


class Vote:
    """A layer's say on one action. `cause` is rule, possible, default, problem, finding, risk or mode."""

    __slots__ = ("layer", "effect", "cause", "rule", "silenced")

    def __init__(
        self, layer: Layer, effect: Effect, cause: str, rule: Rule | None = None, silenced: str = ""
    ) -> None:
        self.layer = layer
        self.effect = effect
        self.cause = cause
        self.rule = rule
        #: Why the vote does not count; empty if it does.
        self.silenced = silenced

    def __repr__(self) -> str:
        return f"<Vote {self.effect} by {self.layer} ({self.silenced or self.cause})>"


class Step:
    """One action in a trace, with every vote on it and the one that won."""

    __slots__ = ("action", "votes", "winner")

    def __init__(self, action: Action, votes: Sequence[Vote], winner: Vote) -> None:
        self.action = action
        self.votes = votes
        self.winner = winner


class Problem:
    """Something wrong with a policy file. One that is not `broken` only costs the entry that it names."""

    __slots__ = ("layer", "file", "line", "message", "broken")

    def __init__(self, layer: Layer, file: str, line: int, message: str, broken: bool = True) -> None:
        self.layer = layer
        self.file = file
        self.line = line
        self.message = message
        self.broken = broken

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"

    def __repr__(self) -> str:
        return f"<Problem {self}>"


class Refused(Exception):
    """A change was not made. The message names the file, the cause and the cure."""
