"""Builds the rule index: files each rule under a text that whatever it matches must have.

A key is (namespace, side, text). The side says whether the text is the whole of a name, its start or its
end. `matching/index.py` names the namespaces and looks keys up.
"""

from __future__ import annotations

import marshal
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from layerperm.model import HOLE
from layerperm.policy.matching.index import plain_word

Key = tuple[str, int, str]
WHOLE, START, END = range(3)
_LONGEST_AFFIX = 40


def index(rules: Sequence[dict[str, Any]]) -> dict[str, Any]:
    choices = [(number, keys) for number, rule in enumerate(rules) for keys in _choices(rule)]
    crowd = Counter(key for _, keys in choices for key in keys)
    tables: dict[str, tuple[dict[str, list[int]], ...]] = {}
    for number, keys in choices:
        namespace, side, text = min(keys, key=lambda key: _cost(key, crowd))
        tables.setdefault(namespace, ({}, {}, {}))[side].setdefault(text, []).append(number)
    packed = {
        namespace: marshal.dumps((whole, starts, _lengths(starts), ends, _lengths(ends)))
        for namespace, (whole, starts, ends) in tables.items()
    }
    return {"index": packed, "unknown": _for_unknowns(rules), "stems": _stems(rules)}


def _lengths(table: dict[str, list[int]]) -> list[int]:
    return sorted({len(text) for text in table})


def _cost(key: Key, crowd: Counter[Key]) -> tuple[int, ...]:
    """A key is good if few rules share it, and few names have it."""
    namespace, side, text = key
    return not text, max(crowd[key], 3), namespace.count(" "), side != WHOLE, -len(text)


def _choices(rule: dict[str, Any]) -> Iterator[list[Key]]:
    """For each pattern of the rule's most telling selector, the keys of which any one would do."""
    when = rule["when"]
    # An allow for a command and a place covers the rest of the command too.
    if when.keys() & {"read", "write", "host"} and not ("command" in when and rule["effect"] == "allow"):
        for glob, *_ in (*when.get("read", ()), *when.get("write", ())):
            yield [key for name in glob.lower().split("/") for key in _keys("path", _outline(name))]
        for host in when.get("host", ()):
            yield _keys("host", host)
    elif "command" in when:
        for written, words, program, _, _ in when["command"]:
            yield _keys("program", program) + _word_keys(HOLE if HOLE in program else program, words)
            if HOLE not in written and re.search(r"[|;&<>()`\n]", written):
                yield [("line", WHOLE, written)]
    elif "tool" in when:
        for tool in when["tool"]:
            yield _keys("tool", tool)
    elif "risk" in when:
        for risk in when["risk"]:
            yield [("risk", WHOLE, risk)]
    else:
        yield [("tool", START, "")]


def _keys(namespace: str, pattern: str) -> list[Key]:
    first, *rest = pattern.split(HOLE)
    if not rest:
        return [(namespace, WHOLE, first)] if first else [(namespace, START, "")]
    keys = [(namespace, START, first[:_LONGEST_AFFIX])]
    return [*keys, (namespace, END, rest[-1][-_LONGEST_AFFIX:])] if rest[-1] else keys


def _outline(name: str) -> str:
    """One name of a gitignore pattern, with `HOLE` for all but its literal start and end."""
    return re.sub(r"[*?\[\\](?:.*[*?\]\\])?|[^\0-\x7f].*", HOLE, name, flags=re.DOTALL)


def _word_keys(program: str, words: Sequence[str]) -> list[Key]:
    """The words that a command has however it is spelt: not its options, their values, or redirects."""
    keys: list[Key] = []
    if " " in program:
        return keys
    first = next((place for place, word in enumerate(words) if not re.match(r"\w+=", word)), len(words))
    namespace = f"word {program}"
    for place in range(first + 1, len(words)):
        word = words[place]
        if re.search(r"[<>(`#]", word):
            break
        if not words[place - 1].startswith("-") and re.fullmatch(r"(\./)?\w[\w.:/@+\0-]*", word):
            text, wildcard, _ = word.partition(HOLE)
            side, text = (START, plain_word(text)[:_LONGEST_AFFIX]) if wildcard else (WHOLE, plain_word(text))
            is_verb = place == first + 1 and program != HOLE
            keys.append((f"verb {program}" if is_verb else namespace, side, text))
            if is_verb and not wildcard:
                namespace += f" {text}"
    return keys


def _for_unknowns(rules: Sequence[dict[str, Any]]) -> dict[str, list[int]]:
    """The restrictions to try on an unknown command, path or host. Of those that all would match, one."""
    found: dict[str, list[int]] = {}
    seen = set()
    for number, rule in enumerate(rules):
        when = rule["when"]
        if rule["effect"] == "allow":
            continue
        kinds = [kind for kind in ("read", "write", "host") if kind in when]
        plain = when.keys() <= (set(kinds) or {"command", "branch"}) and not rule.keys() & {
            "project",
            "report_only",
        }
        if "read" in when and "write" not in when and rule["effect"] == "deny":
            kinds.append("write")
        for kind in kinds or ["command"] * bool(when.keys() & {"command", "branch"}):
            alike = (kind, rule["effect"], *(pattern[4] for pattern in when.get("command", ())[:1]))
            if not plain or alike not in seen:
                found.setdefault(kind, []).append(number)
            if plain and "unless" not in rule:
                seen.add(alike)
    return found


def _stems(rules: Sequence[dict[str, Any]]) -> bytes:
    """For each anchor, a tree of the literal names that restricted paths start with."""
    trees: dict[tuple[str, int], dict[str, Any]] = {}
    for rule in rules:
        when = rule["when"]
        for glob, anchor, ups, _ in (*when.get("read", ()), *when.get("write", ())):
            if rule["effect"] != "allow" and glob.strip("/*"):
                tree = trees.setdefault((anchor, ups), {})
                for name in glob.lower().removeprefix("**/").strip("/").split("/"):
                    if name == "**":
                        break
                    if re.search(r"[*?\[]", name):
                        tree.setdefault("/", []).append(name)
                        break
                    tree = tree.setdefault(name.replace("\\", ""), {})
    return marshal.dumps(trees) if trees else b""
