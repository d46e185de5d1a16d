"""Finds out which program a command names, and has its facts applied."""

from __future__ import annotations

from layerperm.analysis.programs import effects, paths
from layerperm.analysis.programs.catalogue import look_up
from layerperm.analysis.programs.invocation import UNKNOWN_PROGRAM, Invocation, program_name
from layerperm.analysis.shell.streams import Stream, flag_origin
from layerperm.analysis.values import Unknown, made_from, outline
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_TRUSTED_FOLDERS = frozenset(
    ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/")
)
#: Programs whose name may carry a version or a file system.
_FAMILIES = frozenset(("python", "pip", "perl", "ruby", "php", "lua", "mkfs"))


def run_program(use: Invocation, first: str) -> None:
    name, facts = look_up(use.shell.programs, first)
    genuine = True
    if facts is None:
        name, facts = look_up(use.shell.programs, program_name(first.removeprefix("=")))  # zsh's `=name`
        if facts is None and (family := name.rstrip("0123456789.").partition(".")[0]) in _FAMILIES:
            name, facts = look_up(use.shell.programs, family)
        folder, slash, base = first.rpartition("/")
        genuine = (not slash or folder + slash in _TRUSTED_FOLDERS) and base == base.lower()
        genuine = genuine and not first.startswith("=")
    use.name = name
    if facts is None and name in use.shell.call.scope.programs:
        declarations = use.shell.call.scope.programs[name]
        facts = look_up(declarations[0][1], name)[1]
        for argument in use.words[1:]:
            use.mention(argument)
    else:
        declarations = ()
    use.read(facts or UNKNOWN_PROGRAM, use.words[1:])
    if facts is None or not genuine:
        use.raise_risk("write", "runs a program that is not known")
        use.inert = False
        if "/" in first:
            _run_own_file(use, first)
    if facts is None:
        for argument in use.words[1:]:
            effects.apply_role(use, "mention", argument)
        if use.stdin and use.stdin.content:
            use.mention(use.stdin.content)
        paths.work_in_folder(use)
    else:
        effects.record(use)
    if declarations:
        use.action.declared = ((declarations[0][0], use.action.risk),)
        use.action.carrier = False


def _run_own_file(use: Invocation, path: str) -> None:
    for content in written_content(path, use):
        if not content.startswith("#!") or "sh" in content.split("\n")[0]:
            use.run_shell(content, delegated=True)


def run_unknown(use: Invocation) -> None:
    use.read(UNKNOWN_PROGRAM, use.words[1:])
    if not flag_origin(use, use.words[0]):
        use.flag("unknown-command")
    use.raise_risk("write")
    for word in use.words[1:]:
        use.mention(word)
    name = outline(use.words[0]).rpartition("/")[2]
    if name and HOLE not in name:
        use.shell.run_inner([f"?/{name}", *use.words[1:]], use, use.state, False)


def written_content(path: str, use: Invocation) -> Iterator[str]:
    """What this call itself put into a file, where that is known text or was downloaded."""
    for target in use.locate(path) if use.shell.written else ():
        streams = use.shell.written.streams.get(target.real, ())
        use.shell.spend(len(streams), 0)
        writers = dict.fromkeys(writer for stream in streams for writer in stream.commands)
        contents = [Stream([writer], exact=True).text() for writer in writers]
        known = [content for content in contents if type(content) is not Unknown]
        yield from known
        if len(known) > 1:
            yield "".join(known)
        unseen = [content for content in contents if type(content) is Unknown]
        if unseen and not flag_origin(use, made_from("?", unseen)):
            for content in unseen:
                use.mention(outline(content).replace(HOLE, " "))
            # What a redirect saved is no better known than if it were piped to the shell.
            saved = [stream.text() for stream in streams if stream.exact]
            if use.facts.get("language", "shell") == "shell" and HOLE in map(outline, saved):
                use.flag("hidden-code", "runs text that another command has just made")
