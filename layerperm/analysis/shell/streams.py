"""What flows between commands: known text, names under a folder, a download, a secret."""

from __future__ import annotations

from layerperm.analysis.values import NUMBER, PATH, TEXT, WORD, Unknown, made_from, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from layerperm.analysis.programs.invocation import Invocation

_SILENT = frozenset(("cd", "true", "false", ":", "test", "[", "exit", "read"))
_MOST_STAGES = 16
_LONGEST_LISTING = 8_192


class Stream:
    """Standard input, or the output of a substitution."""

    __slots__ = ("commands", "exact", "content", "file")

    def __init__(
        self,
        commands: Sequence[Invocation] = (),
        exact: bool = False,
        content: str | None = None,
        file: str = "",
    ) -> None:
        self.commands = commands
        #: It is all that its one command prints, and that command surely runs.
        self.exact = exact
        self.content = content
        self.file = file

    def text(self, stages: int = 0) -> str:
        if self.content is not None:
            return self.content
        commands = [use for use in self.commands if use.name not in _SILENT or use.printed]
        outputs = [_printed(use, stages) for use in commands]
        if len(outputs) == 1 and self.exact:
            return outputs[0]
        if len(outputs) == 1 and isinstance(outputs[0], Unknown):
            return as_lines(outputs[0])
        whole = unknown("?", sources=self.commands)
        if not outputs or not all(type(output) is Unknown or output.endswith("\n") for output in outputs):
            return whole  # a line may be made of several outputs
        lines = [as_lines(output) for output in outputs]
        if all(line.shape == PATH for line in lines):
            whole.shape, whole.places = PATH, [place for line in lines for place in line.places]
        elif all(line.shape in (WORD, NUMBER) for line in lines):
            whole.shape = WORD
        return whole

    def shared(self) -> Stream:
        """The stream as one of several readers sees it: perhaps already partly read."""
        return self if self.file else Stream(content=as_lines(self.text()))


class Files(dict[str, Stream]):
    """What the call has written to each file. One written twice may hold any of its `streams`."""

    def __init__(self) -> None:
        self.streams: dict[str, list[Stream]] = {}

    def __setitem__(self, path: str, stream: Stream) -> None:
        self.streams.setdefault(path, []).append(stream)
        super().__setitem__(path, Stream() if path in self else stream)


def as_lines(text: str) -> Unknown:
    """Any line of the text."""
    if isinstance(text, Unknown):
        return text if text.outline == "\0" else text.vague()
    lines = text.split() if len(text) < _LONGEST_LISTING else []
    if lines and all(line.isdigit() for line in lines):
        return unknown("?", NUMBER)
    if not lines or len(lines) > 64 or any(line[0] == "-" or "\\" in line or "*" in line for line in lines):
        return unknown("?")
    if any(mark in text for mark in "'\"?[("):
        return unknown("?")
    from layerperm.analysis.walk import Reach

    return unknown("?", PATH, places=[(line, Reach()) for line in {*lines, *text.splitlines()} if line])


def _printed(use: Invocation, stages: int) -> str:
    use.shell.spend(0, 32 + len(use.source))
    if use.printed is not None:
        return use.printed
    output = unknown("?", sources=[use])
    if stages > _MOST_STAGES or not use.words:
        return output
    if not use.facts:
        from layerperm.analysis.shell.printing import printed_by_builtin

        return printed_by_builtin(use) or output
    kind = use.facts.get("output")
    fed = use.stdin if use.stdin and not use.action.carrier else None
    if use.name == "cat" and fed and len(use.words) == 1:
        return fed.text(stages + 1)
    if use.name == "tee" and use.stdin and use.known and not any("/dev/" in word for word in use.words):
        return use.stdin.text(stages + 1)
    if use.noisy or use.loose or use.action.risk != "read_only":
        return output
    if kind == "paths" and not use.places and not fed:
        from layerperm.analysis.walk import Reach

        reach = Reach(hidden=use.facts.get("hidden", True), ignored=use.facts.get("ignored", True))
        return output.but(shape=PATH, places=[(".", reach)])
    if kind == "paths" and use.places:
        return output.but(shape=PATH, places=use.places)
    if kind == "word" and not any(_could_be_echoed(word) for word in use.words[1:]):
        return output.but(shape=WORD)
    if kind == "lines" and fed:
        return as_lines(fed.text(stages + 1)).but(sources=[use])
    if use.inner and kind is None and use.name != "find":
        return as_lines(Stream(use.inner).text(stages + 1)).but(sources=[use])  # type: ignore[arg-type]
    return output


def _could_be_echoed(word: str) -> bool:
    """Some programs print an argument back, which could smuggle in an option or a subscript."""
    if isinstance(word, Unknown):
        return word.shape == TEXT
    return "$(" in word or "`" in word or " -" in word or "+-" in word or "=-" in word or word == "--"


def upstream(use: Invocation, *values: str) -> Iterator[Invocation]:
    """Every command whose output may have gone into these values."""
    pending = [source for value in values if isinstance(value, Unknown) for source in value.sources]
    seen = {use}
    while pending:
        source = pending.pop()
        if source not in seen:
            seen.add(source)
            use.shell.spend(0, 16 + len(source.words))
            yield source
            pending += source.inner  # type: ignore[arg-type]
            for word in (*source.words, source.stdin.content if source.stdin else None):
                pending += word.sources if isinstance(word, Unknown) else ()
            pending += source.stdin.commands if source.stdin else ()


def flag_origin(use: Invocation, code: str) -> bool:
    """Flag code that was downloaded or decoded, and say whether it was."""
    for source in upstream(use, code):
        if source.fetches or "query" in source.facts:
            use.flag("download-and-run")
            return True
        if source.facts.get("output") == "decoded":
            use.flag("decode-and-run")
            return True
    return False


def flag_secret_flow(use: Invocation) -> None:
    """Flag a secret that this command would print or send."""
    values = [word for word in use.words if isinstance(word, Unknown)]
    if use.stdin and (use.fetches or use.stdin.content is not None):
        values.append(made_from("?", [use.stdin.content or "", unknown("?", sources=use.stdin.commands)]))
    variable = next((value.secret for value in values if value.secret), "")
    use.shell.secret_in_use = variable or use.shell.secret_in_use
    # What these are given ends up on a forge, or in history.
    publishes = use.name in ("gh", "glab", "git") and use.action.risk != "read_only" and bool(variable)
    if use.fetches or publishes:
        if variable or use.reveals or any(source.reveals for source in upstream(use, *values)):
            use.flag("secret-sent", subject=variable)
    elif variable and use.action.risk == "read_only" and not use.inner:
        if use.name in _KEEP_QUIET and "note trace" not in use.state.variables:
            return
        hint = f'To see whether it is set, use [ -n "${variable}" ].'
        use.flag("secret", f"prints the secret variable {variable}", hint, variable)


_KEEP_QUIET = _SILENT | {"export", "local", "declare", "typeset", "readonly"}
