"""Matches command patterns: an allow as it is written (law 6), a deny however it is spelt (law 9)."""

from __future__ import annotations

from layerperm.model import HOLE, MAYBE, NO, YES
from layerperm.policy.matching.candidates import names_of
from layerperm.wildcard import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from layerperm.model import Call, Command

_MOST_STEPS_BACK = 200
#: Too long to be the name of a file, so that it stands for an operand that means nothing.
_ANY_OPERAND = "x" * 300


def spellings(text: str, separator: str = " ") -> list[list[str]]:
    """The pieces of a pattern. A wildcard that is its last word may also be no word at all."""
    pieces = [piece.replace("\x1f", separator) for piece in text.split(HOLE)]
    if text.endswith((" " + HOLE, "\x1f" + HOLE)):
        return [pieces, [*pieces[:-2], pieces[-2][:-1]]]
    return [pieces]


class CommandPattern:
    def __init__(
        self, written: str, words: Sequence[str], program: str, before: Sequence[tuple[Any, str]], shell: str
    ) -> None:
        self.written = written
        self.words = words
        self.program = program
        #: For a pattern that spans commands: those before the last, each with the operator after it.
        self.before = [(CommandPattern(*stage), operator) for stage, operator in before]
        self.shell = shell
        self.exact = HOLE not in written
        joined = "\x1f".join(words)
        self._as_written = spellings(written) if not before else []
        self._spaced = spellings(joined)
        # No argument can hold NUL, so with that between the words `a b` is not `"a b"`.
        self._word_by_word = spellings(joined, HOLE)
        #: A plain word after the program, which a command has however it is spelt.
        self._verb = words[1].lower() if len(words) > 1 and words[1].isalnum() and "=" not in words[0] else ""
        self.into_folder = any("/" in word.partition(HOLE)[0] for word in words if HOLE in word)

    def allows(self, command: Command, call: Call) -> bool:
        """Whether it covers this command, or one that runs it on the same terms."""
        if call.shell != self.shell:
            return False
        if self.exact and self.written == call.text.strip():
            return True
        if self.before:
            return False
        while not self._is_this(command, call):
            outer = command.outer
            if outer is None:
                return False
            if not (
                command.delegated or self.exact or (command.words and command.words[0] in self._inner_words())
            ):
                return False
            command = outer
        return True

    def _inner_words(self) -> list[str]:
        return " ".join(self.words[1:]).split()

    def _is_this(self, command: Command, call: Call) -> bool:
        if HOLE not in self.program and self.program not in names_of(command):
            return False
        text, source = HOLE.join([*command.assignments, *command.words]), command.source
        if self.shell == "powershell":
            text, source = text.lower(), source.lower()
        if self.into_folder and "/.." in text and "/.." not in self.written:
            return False
        # A variable in the pattern means its value from outside, and an earlier command may have set it.
        reset = ("$" in self.written or "`" in self.written) and not call.text.lstrip().startswith(
            command.source
        )
        if reset and not command.known:
            return False
        for pieces in self._word_by_word:
            if fits(pieces, text):
                return True
        # The text as written has its redirects in it.
        if reset or HOLE in self.written[:-1] or (command.outer and command.assignments):
            return False
        return any(fits(pieces, source) for pieces in self._as_written)

    def specimen(self) -> str:
        """The command that its literal part spells (law 5)."""
        return self.written.replace(f" {HOLE} ", f" {_ANY_OPERAND} ").replace(HOLE, "") + (
            _ANY_OPERAND * self.written.endswith(" " + HOLE)
        )

    def reaches(self, command: Command, call: Call) -> int:
        """Whether a deny or ask with this pattern matches."""
        if self.shell == "powershell" and call.shell != self.shell:
            return NO
        if self.exact and self.written == call.text.strip():
            return YES
        strength = self._reaches_one(command, call.shell == "powershell")
        return (
            min(strength, self._follows(command, len(self.before))) if strength and self.before else strength
        )

    def _reaches_one(self, command: Command, any_case: bool) -> int:
        words, program = command.words, self.program
        if not command.name:
            return YES if any(fits(pieces, command.source) for pieces in self._as_written) else MAYBE
        named = program in names_of(command)
        if not named and HOLE not in program:
            return NO
        if (
            self._verb
            and command.known
            and self._verb not in f"{command.source} {' '.join(command.keywords())}".lower()
        ):
            return NO
        arguments = "".join([f" {word}" for word in words[1:]])
        first = words[0] if words else ""
        texts = {
            command.source,
            " ".join([*command.assignments, *words]),
            first + arguments,
            command.name + arguments,
        }
        if "/" in first and first[0] not in "/.":
            texts.add(f"./{first}{arguments}")
        if named:
            texts.add(self.words[0] + arguments)
        for pieces in (*self._spaced, *self._as_written):
            if any_case:
                pieces, texts = [piece.lower() for piece in pieces], {text.lower() for text in texts}
            for text in texts:
                if fits(pieces, text):
                    return YES
        if "=" in self.words[0] or (
            not named and ("/" in self.words[0] or program == HOLE == self.words[-1])
        ):
            return NO
        if not named and not any(fits(self.words[0].lower().split(HOLE), name) for name in names_of(command)):
            return NO
        from layerperm.policy.matching.forms import compare

        # A wildcard that ends the program's name stands for words too.
        return compare([HOLE] * self.words[0].endswith(HOLE) + list(self.words[1:]), command)

    def _follows(self, command: Command, count: int) -> int:
        """Whether the first `count` commands of the pattern come before this one, in its pipeline or list."""
        best = NO
        pattern, operator = self.before[count - 1]
        for earlier in _predecessors(command, operator):
            if earlier is None:
                return max(best, MAYBE)
            strength = max(pattern._reaches_one(each, False) for each in _with_inner(earlier))
            if strength and count > 1:
                # The nearest is tried alone, so that a long line costs no more than its length.
                return min(strength, self._follows(earlier, count - 1))
            if strength == YES:
                return YES
            best = max(best, strength)
        return best


def _predecessors(command: Command, operator: str) -> Iterator[Command | None]:
    """The commands before one, with that operator in between; None if there are too many."""
    joined = False
    for _ in range(_MOST_STEPS_BACK):
        while command.previous is None and command.outer:
            command = command.outer
        if command.previous is None or (operator == "|" and command.joint != "|"):
            return
        joined = joined or command.joint == operator
        command = command.previous
        if joined:
            yield command
    yield None


def _with_inner(command: Command) -> Iterator[Command]:
    yield command
    for inner in command.inner:
        yield from _with_inner(inner)
