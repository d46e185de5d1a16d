"""Makes concrete calls from patterns."""

from __future__ import annotations

import itertools
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from layerperm.analysis.tools import BUILT_IN, main_argument
from layerperm.model import HOLE, is_within
from layerperm.policy.layers import Policy
from layerperm.policy.matching.commands import CommandPattern
from layerperm.policy.matching.paths import PathPattern
from layerperm.policy.matching.rules import LoadedRule, Selectors

#: A tool and its arguments.
Specimen = tuple[str, dict[str, Any]]

#: Text that no rule spells, so that only a wildcard can match it.
FRESH = "zq9x"
#: Calls of every risk and kind, for the rules that select by little else.
COMMON: list[Specimen] = [
    ("Read", {"file_path": "example.txt"}),
    ("Edit", {"file_path": "example.txt"}),
    *(("Bash", {"command": text}) for text in ("ls", "./example", "rm example.txt", "rm -r example")),
    ("WebFetch", {"url": "https://example.com/"}),
    ("WebSearch", {"query": "example"}),
    ("example_tool", {}),
    ("Read", {"file_path": "/example/outside.txt"}),
    ("Edit", {"file_path": "/example/outside.txt"}),
    ("Read", {"file_path": ".env"}),
    ("Agent", {"subagent_type": "example"}),
]
_FILLINGS = ("example", FRESH, "")
_ARGUMENTS = (
    "example",
    FRESH,
    "",
    "--example",
    "example > example.txt",
    "-o example",
    "/example/outside.txt",
    "--help",
    "--output=example",
    "$(cat example)",
)
_MOST_VARIANTS = 256


def specimens(when: Selectors, rule: LoadedRule, policy: Policy) -> Iterator[Specimen]:
    """Calls that these selectors of the rule are likely to match, the plainest first."""
    args = {name: "example".join(values[0]) for name, values in when.args.items()}
    if when.command or when.branch:
        tool = "PowerShell" if when.command and when.command[0].shell == "powershell" else "Bash"
        yield from ((tool, args | {"command": text}) for text in _commands(when, rule, policy))
    elif when.placed:
        yield from ((tool, args | given) for tool, given in _places(when, rule, policy))
    elif when.tool:
        for pieces, filling in itertools.product(when.tool, _FILLINGS[:2]):
            name = filling.join(pieces)
            for tool, given in COMMON:
                if BUILT_IN.get(tool.lower(), "...")[2] == BUILT_IN.get(name, "???")[2]:
                    yield tool if tool.lower() == name else name, given | args
            main = main_argument(name)
            yield (
                name,
                ({main: "example"} if main else {})
                | {key.replace(HOLE, "example"): args[key] for key in args},
            )
            if not "".join(pieces):
                yield from ((tool, given | args) for tool, given in COMMON)
    else:
        yield from ((tool, given | args) for tool, given in COMMON)


def _commands(when: Selectors, rule: LoadedRule, policy: Policy) -> Iterator[str]:
    places = [shlex.quote(next(iter(args.values()))) for _, args in _places(when, rule, policy)][:6]
    branches = [f"origin {filling.join(pieces)}" for pieces in when.branch for filling in _FILLINGS[:2]]
    for written in [pattern.written for pattern in when.command] or [f"git push {HOLE}"]:
        *first, last = written.split(HOLE)
        for ending in (*branches, *places, *_ARGUMENTS, f"origin {FRESH}") if first else ("",):
            for filling in _FILLINGS[:2] if len(first) > 1 else ("",):
                yield (filling.join(first) + ending + last).strip()


def _places(when: Selectors, rule: LoadedRule, policy: Policy) -> Iterator[Specimen]:
    restricts = rule.effect != "allow" and when is rule.when
    named = [pieces[0] for pieces in when.tool if len(pieces) == 1 and main_argument(pieces[0])]
    for patterns, tools in ((when.read, ("Read", "Edit")), (when.write, ("Edit", "Read"))):
        for pattern, filling in itertools.product(patterns, _FILLINGS[:2]):
            for path in itertools.islice(paths(pattern, rule, policy, restricts, filling, 2), 12):
                path = spelt(path, policy)
                for tool in named or tools:
                    shell = main_argument(tool) == "command"
                    verb = "cat" if patterns is when.read else "touch"
                    yield tool, {main_argument(tool): f"{verb} {shlex.quote(path)}" if shell else path}
    for host, filling in itertools.product(when.host, (*_FILLINGS[:2], f"{FRESH}.{FRESH}")):
        yield "WebFetch", {"url": f"https://{host.replace(HOLE, filling)}/"}
    for host in () if when.command else when.host:
        yield "Bash", {"command": f"curl https://{host.replace(HOLE, 'example')}/"}


def spelt(path: str, policy: Policy) -> str:
    """As short as it can be, so that a witness means the same on another machine."""
    project, home = policy.place.project, policy.place.home
    if is_within(path, project):
        return os.path.relpath(path, project)
    return "~" + path[len(home) :] if is_within(path, home) else path


def paths(
    pattern: PathPattern, rule: LoadedRule, policy: Policy, restricts: bool, filling: str, depth: int
) -> Iterator[str]:
    """The absolute paths that a pattern spells, with each `**` as up to `depth` folders."""
    glob = pattern.glob + "*" * pattern.glob.endswith("/")
    names = glob.strip("/").split("/")
    if "/" not in pattern.glob.rstrip("/") and names != ["**"]:
        names.insert(0, "**")
    choices: list[Sequence[str]] = [
        ["/".join([filling] * count) for count in range(place == len(names) - 1, depth + 1)]
        if name == "**"
        else _names(name, filling)
        for place, name in enumerate(names)
    ]
    bases = pattern.bases(rule.source, policy, False)
    if restricts:  # those of a restriction are in lower case
        bases = rule.source.bases(pattern.anchor, pattern.ups, True, policy.place)
    for parts, base in itertools.product(
        itertools.islice(itertools.product(*choices), _MOST_VARIANTS), bases
    ):
        yield "/".join([base, *filter(None, parts)])


def has_all_paths(pattern: PathPattern, depth: int) -> bool:
    """Whether `paths` gives every shape of the pattern."""
    gaps = pattern.glob.count("**") + 1
    return bool((depth + 1) ** gaps * 2 ** pattern.glob.replace("**", "").count("*") <= _MOST_VARIANTS)


def _names(name: str, filling: str) -> list[str]:
    options = [
        (filling, "") if token[0] == "*" else (_member(token, filling),)
        for token in re.findall(r"\\.|\*+|\[[!^]?\]?[^\]]*\]|.", name, re.DOTALL)
    ]
    found = map("".join, itertools.islice(itertools.product(*options), _MOST_VARIANTS))
    return [each for each in found if each not in ("", ".", "..")]


def _member(token: str, filling: str) -> str:
    if token == "?" or token[:2] in ("[!", "[^"):
        return filling[0]
    return token[1] if len(token) > 1 else token


def literal_commands(pattern: CommandPattern) -> list[str]:
    """The pattern with fresh text for each wildcard; and without a last word that may be none."""
    written = pattern.written
    bare = [written[:-2]] if written.endswith(f" {HOLE}") else []
    return [text.replace(HOLE, FRESH) for text in (written, *bare)]


def blends(one: Selectors, other: Selectors, rule: LoadedRule, policy: Policy) -> Iterator[Specimen]:
    """Calls that might match both, for patterns that overlap while neither holds the other."""
    for command, (_, place) in itertools.product(one.command, list(_places(other, rule, policy))[:4]):
        *words, last = command.written.split(HOLE)
        yield "Bash", {"command": "example".join(words) + shlex.quote(next(iter(place.values()))) + last}
    for first, second in itertools.product(one.command, other.command):
        for a, b in itertools.permutations((first.written, second.written)):
            if HOLE in a and HOLE in b:
                yield (
                    "Bash",
                    {"command": (a.rpartition(HOLE)[0] + b.partition(HOLE)[2]).replace(HOLE, "example")},
                )
    for folder, name in itertools.product((*one.read, *one.write), (*other.read, *other.write)):
        for upper, lower in itertools.permutations((folder, name)):
            for start in itertools.islice(paths(upper, rule, policy, False, "example", 1), 2):
                for end in itertools.islice(paths(lower, rule, policy, False, "example", 1), 2):
                    for above in (start, os.path.dirname(start)):
                        for below in (spelt(end, policy), os.path.basename(end)):
                            path = spelt(f"{above}/{below.lstrip('~/')}", policy)
                            yield from ((tool, {"file_path": path}) for tool in ("Read", "Edit"))
