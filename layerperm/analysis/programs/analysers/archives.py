"""Which files archivers and compressors read and write."""

from __future__ import annotations

from layerperm.analysis.programs.reader import Arguments
from layerperm.analysis.values import Unknown, concatenate, outline, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_UNZIP_READS = frozenset("lvtpczZ")


def tar(use: Invocation) -> None:
    """The archive's role depends on the mode, and `-C` holds for the names after it."""
    words = _with_dashes(use)
    if words is not None:
        use.reread(words)
    packs = use.has("-c", "-r", "-u")
    for archive in use.values("-f"):
        before, colon, _ = outline(archive).partition(":")
        if colon and "/" not in before:
            use.apply("host", archive)
        else:
            use.apply("write" if packs else "read", archive)
    if packs:
        use.operands = _packed_names(use, words or list(use.words[1:]))
    elif use.has("-x") and not use.has("-O"):
        folder = ""
        for step in use.values("-C") or ["."]:
            folder = _joined(folder, step)
            use.apply("fill", folder)
    elif use.has("-x") and not use.has("-I", "--to-command", "-F", "--rsh-command", "--remove-files"):
        use.change(risk="read_only")


def _with_dashes(use: Invocation) -> list[str] | None:
    """The old style, `cfC out dir`, as `-c -f out -C dir`."""
    if len(use.words) < 2 or use.words[1].startswith("-"):
        return None
    if type(use.words[1]) is Unknown:
        use.opaque("has a mode that is not known")
        return None
    rest = iter(use.words[2:])
    words = []
    for letter in use.words[1]:
        words.append("-" + letter)
        option = use.facts["options"].get(words[-1])
        if option and option[1]:
            words.append(next(rest, ""))
    return [*words, *rest]


def _packed_names(use: Invocation, words: list[str]) -> list[str]:
    starts = [place for place, word in enumerate(words) if word.startswith(("-C", "--directory"))]
    if len(starts) != len(use.values("-C")) or (starts and use.separator is not None):
        return [unknown(name) for name in use.operands]
    names, folder = [], ""
    for start, end in zip([0, *starts], [*starts, len(words)], strict=True):
        part = Arguments()
        part.read(use.facts, words[start:end])
        for step in part.values("-C"):
            folder = _joined(folder, step)
        # BSD's `@archive` takes in the members of another archive.
        others = [name[1:] for name in part.operands if name.startswith("@")]
        names += [_joined(folder, name) for name in (*part.operands, *others)]
    return names


def _joined(folder: str, path: str) -> str:
    if not folder or type(path) is Unknown or path.startswith("/"):
        return path.vague() if folder and isinstance(path, Unknown) else path
    return concatenate([folder, "/", path])


def extract(use: Invocation) -> None:
    """Without a destination, files land in the current folder."""
    if all(role != "fill" for role, _ in use.roles):
        use.apply("fill", ".")


def unzip(use: Invocation) -> None:
    """After the archive, `-l` and its like are the names of members, and it extracts."""
    if not use.operands:
        return
    before = Arguments()
    before.read(use.facts, use.words[1 : use.words.index(use.operands[0], 1)])
    if not any(name[1] in _UNZIP_READS for name, _ in before.options):
        use.change(risk="write")
        extract(use)


def compressor(use: Invocation) -> None:
    """Unpacking `name.gz` writes `name`."""
    if use.has("-c") or not use.operands:
        return
    # In xz and bzip2 the last mode wins, so `-t -d` unpacks.
    if use.has("-d") or (use.facts.get("output") == "decoded" and not use.has("-t", "-l")):
        use.change(risk="write", operands=[(("read", "write"), "*")])
        for name in use.operands:
            if type(name) is Unknown or use.has("-N", "--suffix"):
                use.apply("write", unknown(name))
            elif "." in name.rpartition("/")[2][1:]:
                use.apply("write", name.rpartition(".")[0])
