"""Finds the few rules that can match, whatever their number. `compiler/keys.py` builds the tables.

The namespaces are `program`; `verb PROGRAM` for the word after it; `word PROGRAM VERB` and `word PROGRAM`
for later words; `line`; `path`, for each name in one; `host`; `tool`; and `risk`.
"""

from __future__ import annotations

import marshal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

    from layerperm.policy.matching.rules import LoadedRule
    from layerperm.policy.source import Source


def plain_word(word: str) -> str:
    return word.lower().removeprefix("./").rstrip("/")


class Index:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = [source for source in sources if source.compiled.get("index")]
        self.namespaces = {namespace for source in self._sources for namespace in source.compiled["index"]}
        #: For each program whose rules are filed by their words, those namespaces.
        self.by_words: dict[str, list[str]] = {}
        #: And the verbs that its `word` namespaces are for; the empty one stands for any.
        self.verbs: dict[str, set[str]] = {}
        for namespace in self.namespaces:
            if " " in namespace:
                kind, program, *verb = namespace.split(" ")
                self.by_words.setdefault(program, []).append(namespace)
                if kind == "word":
                    self.verbs.setdefault(program, set()).add(" ".join(verb))
        #: Which of `command`, `read`, `write` and `host` some rule restricts.
        self.restricted = {kind for source in self._sources for kind in source.compiled["unknown"]}
        self._tables: dict[str, list[tuple[Source, Any]]] = {}

    def _unpack(self, namespace: str) -> list[tuple[Source, Any]]:
        tables = self._tables[namespace] = [
            (source, marshal.loads(source.compiled["index"][namespace]))
            for source in self._sources
            if namespace in source.compiled["index"]
        ]
        return tables

    def find(self, namespace: str, texts: Collection[str], affixes: bool = True) -> list[LoadedRule]:
        """The rules filed under one of these texts, or under a start or an end of one."""
        if namespace not in self.namespaces:
            return []
        rules: list[LoadedRule] = []
        for source, table in self._tables.get(namespace) or self._unpack(namespace):
            whole, starts, start_lengths, ends, end_lengths = table
            numbers = []
            for text in texts:
                if text in whole:
                    numbers += whole[text]
            for length in start_lengths if affixes else ():
                for text in texts:
                    if text[:length] in starts:
                        numbers += starts[text[:length]]
            for length in end_lengths if affixes else ():
                for text in texts:
                    if text[-length:] in ends:
                        numbers += ends[text[-length:]]
            if numbers:
                rules += map(source.rule, numbers)
        return rules

    def restrictions_in(self, namespace: str) -> list[LoadedRule]:
        if namespace not in self.namespaces:
            return []
        rules = [
            source.rule(number)
            for source, (whole, starts, _, ends, _) in self._tables.get(namespace) or self._unpack(namespace)
            for table in (whole, starts, ends)
            for numbers in table.values()
            for number in numbers
        ]
        return [rule for rule in rules if rule.effect != "allow"]

    def for_unknown(self, kind: str) -> list[LoadedRule]:
        """The restrictions that a command, path or host that is not known might match."""
        return [
            source.rule(number)
            for source in self._sources
            for number in source.compiled["unknown"].get(kind, ())
        ]
