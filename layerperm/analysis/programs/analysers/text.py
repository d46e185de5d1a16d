"""The arguments of sed, cut, awk and yq. Their programs are read in `languages`."""

from __future__ import annotations

import os

from layerperm.analysis.values import NUMBER, Unknown, concatenate, outline, unknown
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_YQ_COMMANDS = ("e", "eval", "ea", "eval-all")
_YQ_FILES = (".yaml", ".yml", ".json", ".toml", ".xml")


def sed(use: Invocation) -> None:
    """Editing in place: BSD's separate suffix, and the backups."""
    if not use.has("-i"):
        return
    words = list(use.words[1:])
    for place, word in enumerate(words[:-1]):
        is_switch = word[:1] == "-" and word[1:].lstrip("nErsuza") in ("i", "I")
        suffix = words[place + 1]
        if is_switch and (not suffix or _is_suffix(suffix)):
            # No script starts with a dot, but with `-e` GNU takes such a word for a file.
            as_file = [suffix] if suffix and use.has("-e", "-f") else []
            use.reread([*words[:place], word + suffix, *words[place + 2 :], *as_file])
            break
    files = use.operands if use.has("-e", "-f") else use.operands[1:]
    for suffix in filter(None, use.values("-i")[-1:]):
        for file in files:
            # GNU puts the file's name in place of `*`.
            use.apply("write", unknown(suffix) if "*" in suffix else concatenate([file, suffix]))


def _is_suffix(word: str) -> bool:
    return type(word) is not Unknown and word[0] == "." and word[1:].isalnum()


def cut(use: Invocation) -> None:
    """`grep -n PATTERN FILE | head -1 | cut -d: -f1` prints line numbers."""
    if sorted(use.options) != [("-d", ":"), ("-f", "1")] or use.operands or use.unlisted or use.noisy:
        return
    stream = use.stdin
    while stream and stream.exact and stream.content is None and len(stream.commands) == 1:
        (source,) = stream.commands
        if source.name == "grep" and source.has("-n"):
            from layerperm.analysis.programs.analysers.search import prints_bare_numbers

            if prints_bare_numbers(source):
                use.printed = unknown("?", NUMBER, sources=[use])
            return
        if source.name not in ("head", "tail") or source.facts.get("output") != "lines":
            return
        stream = None if source.operands or source.unlisted or source.noisy or source.loose else source.stdin


def awk(use: Invocation) -> None:
    """After the program, `name=value` sets a variable and is no file."""
    first = 0 if use.has("-e", "-f") else 1
    if any(outline(word).startswith(("ARGC", "ARGV", HOLE)) for word in use.values("-v")) or any(
        word.startswith(("ARGC=", "ARGV=")) for word in use.operands[first:]
    ):
        use.opaque("may change which files it reads")
    use.operands[first:] = [word for word in use.operands[first:] if not _is_assignment(word)]


def _is_assignment(word: str) -> bool:
    name, equals, _ = outline(word).partition("=")
    splits = isinstance(word, Unknown) and word.splits
    return bool(equals) and name.isascii() and name.isidentifier() and not splits


def yq(use: Invocation) -> None:
    """The subcommand and the expression are both optional."""
    if use.operands and use.operands[0] in _YQ_COMMANDS:
        del use.operands[0]
    if not use.operands or type(first := use.operands[0]) is Unknown:
        return
    is_file = any(os.path.isfile(target.real) for target in use.locate(first))
    if is_file or (first.endswith(_YQ_FILES) and first[0] != "."):
        # The other yq takes it for an expression all the same, unless it is plainly a path.
        is_plain = first.endswith(_YQ_FILES) and all(each.isalnum() or each in "./_-" for each in first)
        use.operands.insert(0, "." if is_plain else first)
