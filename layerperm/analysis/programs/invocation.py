"""One run of a program: its arguments as read, and the means to record what it does."""

from __future__ import annotations

import os

from layerperm.analysis.findings import finding
from layerperm.analysis.programs.catalogue import look_up, programs
from layerperm.analysis.programs.reader import Arguments
from layerperm.analysis.values import Unknown, outline
from layerperm.model import RUIN, Action, Command, Form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from layerperm.analysis.programs.catalogue import Facts
    from layerperm.analysis.shell.evaluate import Evaluator
    from layerperm.analysis.shell.state import State
    from layerperm.analysis.shell.streams import Stream
    from layerperm.analysis.walk import Reach
    from layerperm.model import Risk, Target

UNKNOWN_PROGRAM: Facts = {"risk": "write", "options": {}, "other_options": "harmless", "style": "exact"}
_PUNCTUATION = str.maketrans(dict.fromkeys("'\"`,=[]{}<>!@", " ") | dict.fromkeys(";&|()\n", " ; "))


def program_name(word: str) -> str:
    return word[word.rfind("/") + 1 :].lower().removesuffix(".exe")


class Invocation(Arguments, Command):
    """A command under analysis. An analyser gets it after the reader and before the roles apply.

    It may change `operands` and `roles`, or call the methods below. Words may be `Unknown`.
    """

    stdin: Stream | None = None
    #: Exactly what it prints, where that is known; or the folders that the paths it prints lie under.
    printed: str | None = None
    places: Sequence[tuple[str, Reach]] = ()
    #: It has been given its code, so that an interpreter does not take it from standard input.
    has_code = False
    fetches = False
    reveals = False
    #: Its error messages go where its output does.
    noisy = False
    touched_branches: Sequence[str] = ()
    mentions: Sequence[str] = ()
    #: The file that it runs, which a rule may know as a command.
    script = ""
    #: Empty for a builtin, whose arguments are read only if a rule asks.
    facts: Facts = {}  # noqa: RUF012
    _form: Form | None = None
    _mentioned: list[str] | None = None

    def __init__(self, words: Sequence[str], shell: Evaluator, state: State, span: tuple[int, int]) -> None:
        self.words = words
        self.shell = shell
        #: The shell's state as this command sees it. To change it for later commands, use `remember`.
        self.state = state
        self.action = Action("run", "read_only", self, span)

    # For analysers.

    def change(self, **changes: object) -> None:
        """Replace facts for this run. `operands` is in compiled form: `[(("read",), "*")]`."""
        self.facts = self._changed(self.facts, changes)
        if "risk" in changes:
            self.facts.pop("findings", None)

    def reread(self, arguments: Sequence[str]) -> None:
        """Read other arguments in place of the real ones."""
        for name in vars(Arguments).keys() & vars(self).keys():
            delattr(self, name)
        self.read(look_up(programs(), self.name)[1] or UNKNOWN_PROGRAM, arguments)

    def apply(self, role: str, value: str) -> None:
        """Give a value a role, as an option would."""
        self.roles.append((role, value))

    def flag(self, name: str, does: str = "", hint: str = "", subject: str = "") -> None:
        """Add a finding."""
        found = finding(name, does, subject, hint)
        if self.state.remote and found.level == RUIN:
            found = finding("destroy", f"{found.summary}, on another machine", subject)
        self.reveals = self.reveals or name == "secret"
        self.action.add(found)

    def raise_risk(self, risk: Risk, does: str = "") -> None:
        self.action.raise_risk(risk)
        self.action.detail = does or self.action.detail

    def opaque(self, why: str) -> None:
        """Record that it does something that cannot be seen."""
        self.shell.call.add(Action("opaque", "write", self, self.action.span)).detail = why
        self.mentions = [*self.words[1:], self.stdin_text() or ""]

    def mention(self, text: str) -> None:
        """Record text that might name a path or a command."""
        if not isinstance(self.mentions, list):
            self.mentions = []
        self.mentions.append(text)

    def run(self, words: Sequence[str], delegated: bool = False, state: State | None = None) -> None:
        """Analyse a command that it runs. If `delegated`, an allow for this command covers that one."""
        self.has_code = True
        if words:
            self.shell.run_inner(words, self, state or self.state, delegated)

    def run_shell(self, code: str, delegated: bool = False, state: State | None = None) -> None:
        """Analyse shell code that it runs in a new shell."""
        self.shell.run_code(code, self, (state or self.state).for_child(), delegated)

    def locate(self, path: str) -> list[Target]:
        """Where a path leads from each folder that the command may be in."""
        return self.shell.locate(path, self.state)

    def exists(self, path: str) -> bool:
        return any(target.real and os.path.lexists(target.real) for target in self.locate(path))

    def stdin_text(self) -> str | None:
        """What it is fed, perhaps `Unknown`; None if nothing is piped or redirected in."""
        return self.stdin.text() if self.stdin else None

    def remember(self, key: str, value: str) -> None:
        """Leave a note, such as the branch now checked out, for the commands after this one."""
        self.shell.notes.append((key, value))
        self.shell.latest_notes[key] = value

    def recall(self, key: str) -> str | None:
        """A note that holds on every way here; `Unknown` if the ways differ, None if there is none."""
        note = self.state.note(key)
        # Notes are about the disk, so one that was left in a subshell outlives it.
        return note if note == self.shell.latest_notes.get(key) else Unknown(key)

    # For matching.

    def branches(self) -> Sequence[str]:
        return self.touched_branches

    def form(self) -> Form:
        if self._form is None:
            if not self.facts:
                self.read(UNKNOWN_PROGRAM, self.words[1:])
            self._form = self._form_from(self._read_again(self.words[1:]))
        return self._form

    def form_of(self, arguments: Sequence[str]) -> Form:
        self.form()
        other = self._read_again(arguments)
        if other.subcommands != self.subcommands and "*" in "".join(other.operands[:1]):
            # With a wildcard for the subcommand, options mean what they do in this one.
            levels = (*self.parents, self.facts)
            options = {name: option for level in levels for name, option in level["options"].items()}
            other = Arguments()
            other.read(UNKNOWN_PROGRAM | {"options": options}, arguments)
        return self._form_from(other)

    def _read_again(self, arguments: Sequence[str]) -> Arguments:
        other = Arguments()
        other.read(look_up(programs(), self.name)[1] or UNKNOWN_PROGRAM, arguments)
        return other

    def _form_from(self, read: Arguments) -> Form:
        home = self.shell.call.scope.home
        return Form(
            [(name, outline(value)) for name, value in read.options],
            read.global_options,
            list(read.unlisted),
            [*read.subcommands, *(_plain_path(outline(word), home) for word in read.operands)],
        )

    def keywords(self) -> Iterator[str]:
        yield from self.words[1:]
        for level, name in zip(self.parents, self.subcommands, strict=False):
            yield name
            yield from (alias for alias, entry in level["sub"].items() if entry == name)

    def mentioned_words(self) -> Sequence[str]:
        if self._mentioned is None:
            texts = [self.script, *self.mentions] if self.script else self.mentions
            self._mentioned = _words_in(texts) if texts else []
        return self._mentioned

    def program_named(self, word: str) -> str:
        name = program_name(word)
        main = programs().get(name)
        return main if type(main) is str else name

    def imagine(self, words: Sequence[str]) -> Invocation:
        other = Invocation(words, self.shell.aside(), self.state, self.action.span)
        other.name, facts = look_up(programs(), program_name(words[0]))
        other.source = " ".join(words)
        other.read(facts or UNKNOWN_PROGRAM, words[1:])
        if other.name == "git":
            from layerperm.analysis.programs.effects import analyse

            analyse(other)  # for its branches
        return other

    def mentioned_paths(self) -> Iterator[Target]:
        return self.paths_in(self.mentions)

    def mentioned_hosts(self) -> Iterator[str]:
        for word in self.mentioned_words():
            if "://" in word:
                from layerperm.analysis.hosts import host_of

                yield host_of(word)

    def paths_in(self, texts: Sequence[str]) -> Iterator[Target]:
        """The existing paths that these texts are, or have in them."""
        known = [text for text in texts if type(text) is not Unknown]
        folders = [] if self.shell.call.disk.links else [cwd.real for cwd in self.state.cwds]
        for word in dict.fromkeys([*known, *_words_in(texts)]):
            # Most are prose, and one look shows that.
            if len(folders) == 1 and _is_absent(word, folders[0]):
                continue
            if word and len(word) < 1024 and "\n" not in word:
                path = self.shell.call.scope.home + word[1:] if word.startswith("~/") else word
                for target in self.locate(path):
                    if target.real and os.path.lexists(target.real):
                        yield target


def _is_absent(word: str, folder: str) -> bool:
    plain = "/" not in word and ":" not in word and "\0" not in word
    return plain and not os.access(f"{folder}/{word}", os.F_OK, follow_symlinks=False)


def _words_in(texts: Sequence[str]) -> list[str]:
    return " ".join(texts).replace("\\n", "\n").translate(_PUNCTUATION).split()


def _plain_path(word: str, home: str) -> str:
    """`./build/` is `build`, and `~` is the home folder."""
    for spelling in ("~", "$HOME", "${HOME}"):
        if word == spelling or word.startswith(spelling + "/"):
            word = home + word[len(spelling) :]
    return word.removeprefix("./").rstrip("/") or word
