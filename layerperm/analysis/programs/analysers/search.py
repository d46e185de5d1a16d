"""What the facts of grep, rg, tree and fd cannot say."""

from __future__ import annotations

from layerperm.analysis.values import NUMBER, PATH, Unknown, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_FD_RUNS = ("-x", "--exec", "-X", "--exec-batch")
_FD_PLACEHOLDERS = ("{}", "{/}", "{//}", "{.}", "{/.}")
_PLAIN_GREP = ("-c", "-n", "-e", "-f", "-E", "-F", "-P", "-i", "-v", "-w", "-x", "-s", "-h", "-a", "-m")
_RG_TYPES = {
    "go": "*.go",
    "rust": "*.rs",
    "py": "*.py *.pyi",
    "ts": "*.ts *.tsx *.cts *.mts",
    "js": "*.js *.jsx *.cjs *.mjs *.vue",
}


def grep(use: Invocation) -> None:
    """Options whose meaning depends on the others."""
    if use.has("-l", "-L") and not use.has("-c", "--label"):
        use.change(output="paths")
    filters = [name for name, _ in use.options if name in ("--include", "--exclude", "--exclude-from")]
    if "--include" in filters and filters[0] != "--include":
        # Unless the first filter includes, a file that no filter names is searched too.
        use.apply("include", "*")
    if use.has("-c") and prints_bare_numbers(use):
        use.printed = unknown("?", NUMBER, sources=[use])


def prints_bare_numbers(use: Invocation) -> bool:
    """Whether each line of this grep starts with its count or line number, and not with a file's name."""
    files = use.operands if use.has("-e", "-f") else use.operands[1:]
    return (
        use.known
        and not (use.noisy or use.unlisted or use.facts.get("recursive") or use.action.risk != "read_only")
        and len(files) < 2
        and all(sign.isalnum() or sign in "./_-" for sign in "".join(files))  # it is named if it is binary
        and all(name in _PLAIN_GREP for name, _ in use.options)
    )


def rg(use: Invocation) -> None:
    """A search for the commonest types of source file reaches no others."""
    types = use.values("-t")
    if types and not use.has("--type-add", "-T") and all(name in _RG_TYPES for name in types):
        use.roles += [("include", glob) for name in types for glob in _RG_TYPES[name].split()]


def tree(use: Invocation) -> None:
    """Inside a bundle a letter takes the next word, not the rest: `-Lo 1 out` writes `out`."""
    for word in use.words[1:]:
        if (
            word[:1] == "-"
            and word[:2] != "--"
            and not set("LPIo").isdisjoint(word.rstrip("0123456789")[:-1])
        ):
            use.opaque("has bundled options that take values")
            return


def fd(use: Invocation) -> None:
    """The commands after `-x`, each up to a `;`."""
    if not use.unlisted:
        return
    own: list[str] = []
    commands: list[list[str]] = []
    current = own
    for word in use.words[1:]:
        if current is own and word in _FD_RUNS:
            commands.append(current := [])
        elif current is not own and word == ";":
            current = own
        else:
            current.append(word)
    if not commands:
        return
    use.reread(own)
    use.change(output="text")
    found = _found_by_fd(use)
    for command in filter(None, commands):
        words = [_filled_in(word, found) for word in command]
        use.run(words if any(map(_has_placeholder, command)) else [*words, found])


def _found_by_fd(use: Invocation) -> Unknown:
    from layerperm.analysis.walk import Reach

    if use.has("--base-directory"):
        use.opaque("runs a command in another folder")
    facts = use.facts
    reach = Reach(hidden=facts["hidden"], ignored=facts["ignored"], follows=use.has("-L"), narrowed=True)
    folders = [*use.operands[1:], *use.values("--search-path")] or ["."]
    return unknown("{}", PATH, places=[(folder, reach) for folder in folders], may_be_empty=False)


def _has_placeholder(word: str) -> bool:
    return any(placeholder in word for placeholder in _FD_PLACEHOLDERS)


def _filled_in(word: str, found: Unknown) -> str:
    if word == "{}":
        return found
    return unknown(word) if _has_placeholder(word) else word
