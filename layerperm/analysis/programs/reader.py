"""The one argument reader: sorts a program's words into subcommands, options and operands."""

from __future__ import annotations

from layerperm.analysis.programs.catalogue import look_up
from layerperm.analysis.values import Unknown, after, outline
from layerperm.model import HOLE, SEVERITY
from layerperm.wildcard import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from layerperm.analysis.programs.catalogue import Facts

    #: (first spelling, roles of its values, whether the value is only ever attached, change)
    Option = tuple[str, tuple[str, ...], bool, Any]

_SUPPLIED_BY = {"pattern": ("pattern", "pattern-file"), "code": ("code", "code-file"), "into": ("into",)}


def _is_plain(option: Option) -> bool:
    return not option[3] and option[1] in ((), ("text",))


def _lowers(change: Facts | None) -> bool:
    return change is not None and (change.get("risk") == "read_only" or change.get("prints") is False)


class Arguments:
    """What the reader made of a program's words."""

    #: The facts of each command above the last subcommand, and the subcommands' main names.
    parents: tuple[Facts, ...] = ()
    subcommands: tuple[str, ...] = ()
    #: How many of `options` came before the last subcommand.
    global_options = 0
    #: Options that the facts do not list, and whether one of them might do harm.
    unlisted: tuple[str, ...] = ()
    unsure = False
    #: How many operands came before `--`, if there was one.
    separator: int | None = None
    loose = False
    inert = False
    #: The plain values of options that came after an operand, where BSD's programs see more operands.
    late: tuple[str, ...] = ()
    #: The changes that applied, and among them those that set a risk or finding.
    changes: tuple[tuple[str, Facts], ...] = ()

    def read(self, facts: Facts, words: Sequence[str]) -> None:
        self.facts = facts
        #: Each option by its first spelling, with its value or "".
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        #: The values of options, each with its role.
        self.roles: list[tuple[str, str]] = []
        operands, table = self.operands, facts["options"]
        position, count = 0, len(words)
        first = 0
        while position < count:
            word = text = words[position]
            position += 1
            if type(word) is Unknown:
                self.loose = self.loose or (word.may_be_option and (word.splits or word.outline[0] == HOLE))
                text = word.outline
            if text[:1] == "-" and text != "-":
                option = table.get(text)
                if option is not None and not option[1] and option[3] is None:
                    self.options.append((option[0], ""))
                elif text == "--":
                    if "sub" in facts and not operands and "operands" not in facts:
                        continue
                    self.separator = len(operands)
                    operands += words[position:]
                    break
                elif option is not None:
                    position = self._take(option, None, words, position)
                else:
                    position = self._spell_out(word, text, words, position)
            elif "sub" in facts and not operands and (below := self._descend(text)):
                facts, table, first = below, below["options"], position
            elif "keyed" in facts and (key := "".join(text.partition("=")[:2])) in table:
                value = after(word, len(key)) if key.endswith("=") else None
                position = self._take(table[key], value, words, position)
            elif "sub" in facts and not operands and self._may_be_a_value(words, position):
                self.unlisted += (text,)
            else:
                operands.append(word)
                if facts.get("ordered") and self._is_last_before_the_rest():
                    operands += words[position:]
                    break
        if "inert" in facts and 0 < count - first <= 2 and " ".join(words[first:]) in facts["inert"]:
            self.inert = not self.global_options
        if "values" in facts:
            self._change_by_value()
        if "bare" in facts and not operands:
            self.facts = self._changed(self.facts, facts["bare"])
        if self.changes:
            self._apply_changes()

    def _is_last_before_the_rest(self) -> bool:
        """Options may still follow `ssh HOST` or `timeout 5`; none follows the command's name."""
        for place, (roles, _) in enumerate(self.facts.get("operands", ())):
            if roles[0] in ("remote-command", "remote-shell"):
                return len(self.operands) > place
        return True

    def _may_be_a_value(self, words: Sequence[str], position: int) -> bool:
        """After an unlisted option, a word that is no subcommand may hide one further on."""
        return (
            position > 1
            and words[position - 2] in self.unlisted
            and words[position - 2].startswith("-")
            and any(word in self.facts["sub"] for word in words[position : position + 8])
        )

    def _descend(self, word: str) -> Facts | None:
        facts = self.facts
        name, below = look_up(facts["sub"], word)
        if below is None and HOLE not in word:
            for pattern in facts["sub_patterns"]:
                if fits(pattern.split("*"), word):
                    below = look_up(facts["sub"], pattern)[1]
                    break
        if below is not None:
            self.parents += (facts,)
            self.subcommands += (name,)
            self.global_options = len(self.options)
            self.facts = below
        return below

    def _spell_out(self, word: str, text: str, words: Sequence[str], position: int) -> int:
        """Read `--name=value`, a shortened name, or a bundle of letters."""
        facts = self.facts
        table, style = facts["options"], facts.get("style", "gnu")
        if text[1] == "-" or style == "single":
            name, equals, _ = text.partition("=")
            option = table.get(name)
            if option is None and style == "gnu":
                longer = {entry[0]: entry for spelling, entry in table.items() if spelling.startswith(name)}
                plain = all(map(_is_plain, longer.values()))
                # An unlisted flag may look like a shortened option, and must not swallow the next word.
                guessed = not equals and facts.get("other_options") == "harmless"
                if len(longer) == 1 and not (plain and guessed):
                    (option,) = longer.values()
                    self.unsure = self.unsure or (
                        guessed and self._swallows_an_option(option, words, position)
                    )
                elif not plain:
                    self.unsure = True
            if option is None:
                if name.startswith("--no-") and (undone := table.get("--" + name[len("--no-") :])):
                    self.unsure = self.unsure or _lowers(undone[3])
                return self._unlisted(text, position)
            return self._take(option, after(word, len(name) + 1) if equals else None, words, position)
        if text[1:].isdigit() and f"-{text[1]}" not in table:
            self.options.append((text, ""))  # a count, as in `head -20`
            return position
        for place in range(1, len(text)):
            option = table.get("-" + text[place])
            if option is None:
                if text not in self.unlisted:
                    self._unlisted(text, position)
                if not text[place].isalnum():
                    break
            elif option[1]:
                attached = after(word, place + 1) if place + 1 < len(text) else None
                return self._take(option, attached, words, position)
            else:
                self._take(option, None, words, position)
        return position

    @staticmethod
    def _swallows_an_option(option: Option, words: Sequence[str], position: int) -> bool:
        return bool(option[1]) and not option[2] and position < len(words) and words[position][:1] == "-"

    def _unlisted(self, text: str, position: int) -> int:
        self.unlisted += (text,)
        self.unsure = self.unsure or self.facts.get("other_options") != "harmless"
        self.loose = self.loose or HOLE in text.partition("=")[0]
        return position

    def _take(self, option: Option, attached: str | None, words: Sequence[str], position: int) -> int:
        name, roles, only_attached, change = option
        if self.unlisted and position > 1 and _lowers(change):
            # After an unlisted option, `--dry-run` may be only that option's value.
            before = words[position - 2]
            takes_value = before in self.unlisted and before[:2] == "--" and "=" not in before
            self.unsure = self.unsure or (takes_value and "risk" in change)
        values = [] if attached is None else [attached]
        if not only_attached and len(values) < len(roles):
            taken = words[position : position + len(roles) - len(values)]
            position += len(taken)
            values += taken
            if taken and taken[0][:2] == "--" and roles[0] == "text":
                self._check_value(taken[0])
            if self.operands and roles[0] in ("text", "stat"):
                self.late += tuple(taken)
        self.options.append((name, values[0] if values else ""))
        for role, value in zip(roles, values, strict=False):
            if type(value) is Unknown and value.splits and value.may_be_option:
                self.loose = True
            if role != "text":
                self.roles += [(each, value) for each in role.split("+")]
        if change is not None:
            if attached is not None and not roles and change.get("risk") == "read_only":
                # `--dry-run=false` must not lower the risk.
                self.unsure = True
            else:
                self.changes += ((name, change),)
        return position

    def _check_value(self, value: str) -> None:
        """Facts that several commands share may list a value that this one does not take."""
        option = self.facts["options"].get(value.partition("=")[0])
        if option and self.facts.get("other_options") == "harmless" and self.facts["risk"] == "read_only":
            self.unsure = self.unsure or not _is_plain(option)

    def _change_by_value(self) -> None:
        operands = [outline(operand).lower() for operand in self.operands]
        options = [(name, f"{name}={outline(value)}".lower()) for name, value in self.options]
        for pattern, change in self.facts["values"]:
            pieces = pattern.split("*")
            if any(fits(pieces, operand) for operand in operands):
                self.changes += (("", change),)
            for name, setting in options:
                if "=" in pattern and fits(pieces, setting):
                    # One use of the switch is replaced; another with a different value still counts.
                    own = next((each for each in self.changes if each[0] == name), None)
                    kept = list(self.changes)
                    if own:
                        kept.remove(own)
                    self.changes = (*kept, ("", change))

    def _apply_changes(self) -> None:
        facts = self.facts
        for _, change in self.changes:
            facts = self._changed(facts, change)
        weighty = [change for _, change in self.changes if "risk" in change]
        if weighty:
            heaviest = max(reversed(weighty), key=lambda change: SEVERITY[change["risk"]])
            facts = self._changed(facts, heaviest)
            lowered = SEVERITY[heaviest["risk"]] < SEVERITY[self.facts["risk"]]
            own = [self.facts] if "finding" in self.facts and not lowered else []
            facts["findings"] = [change for change in own + weighty if "finding" in change]
        self.facts = facts

    @staticmethod
    def _changed(facts: Facts, change: Facts) -> Facts:
        changed = facts | change
        if "risk" in change:
            for key in ("finding", "does", "hint"):
                if key not in change:
                    changed.pop(key, None)
        if "becomes" in change and "becomes" in facts:
            changed["becomes"] = facts["becomes"] | change["becomes"]
        return changed

    def has(self, *names: str) -> bool:
        """Whether one of these options, by its first spelling, was given."""
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def operand_roles(self) -> list[tuple[tuple[str, ...], list[str]]]:
        """The operands in groups, each with its roles. Those that the facts do not expect have none."""
        expected, operands = self.facts.get("operands", ()), self.operands
        if self.roles:
            given = {role for role, _ in self.roles}
            expected = [entry for entry in expected if given.isdisjoint(_SUPPLIED_BY.get(entry[0][0], ()))]
        groups = []
        position, count = 0, len(operands)
        for place, (roles, repeat) in enumerate(expected):
            if position == count:
                break
            if roles[0] in ("command", "remote-command", "remote-shell", "script"):
                size = count - position
            elif repeat:
                spare = count - position - sum([not later for _, later in expected[place + 1 :]])
                size = max(spare if repeat == "*" else min(spare, 1), 0)
            else:
                size = 1
            if size:
                groups.append((roles, operands[position : position + size]))
                position += size
        if position < count:
            groups.append(((), operands[position:]))
        return groups
