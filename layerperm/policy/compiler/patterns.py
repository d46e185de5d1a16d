"""Compiles the patterns of commands, paths, hosts and tools into plain data.

In a compiled pattern `HOLE` is the wildcard, so that a literal `*` stays one.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from layerperm.analysis.hosts import host_of, normal_host
from layerperm.analysis.programs.catalogue import look_up, programs
from layerperm.analysis.programs.invocation import program_name
from layerperm.model import HOLE

#: (as written, its words, its program, the commands before it each with the operator after it, shell)
CommandData = tuple[str, tuple[str, ...], str, tuple[tuple[Any, str], ...], str]
#: (gitignore pattern, anchor, folders up from the anchor, regular expression)
PathData = tuple[str, str, int, str]

ANY_PATH: PathData = ("**", "root", 0, ".")
WORKSPACE: PathData = ("**", "workspace", 0, ".")

_SHELL_TOKEN = re.compile(r"""\|\||&&|\|&?|;|(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^\s|;&]|&(?!&))++""", re.S)
_QUOTING = re.compile(r"""'([^']*+)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.S)
_OPERATORS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", ";": ";"}


class BadPattern(ValueError):
    """The message says what is wrong, and how to write it."""


def wildcards(text: str) -> str:
    r"""The text with `HOLE` for each `*`. `\*`, `\(`, `\)` and `\\` are those characters themselves."""
    if HOLE in text:
        raise BadPattern("it holds a NUL character; remove it")
    return re.sub(r"\\([*()\\])|\*+", lambda found: found[1] or HOLE, text)


def literal(text: str) -> str:
    """The command, branch or argument pattern that matches just this text."""
    return text.replace("\\", "\\\\").replace("*", "\\*")


def command(text: str, shell: str = "bash") -> CommandData:
    written = wildcards(text.strip().lower() if shell == "powershell" else text.strip())
    if written.endswith(":" + HOLE):
        before = written[:-2].rstrip()
        # After a slash or a quote there is no word to end.
        written = before + (
            HOLE if before.endswith(("/", "'", '"', "=")) and _is_open(before) else " " + HOLE
        )
    if not written.strip():
        raise BadPattern('the command is empty; write one, such as "git push *"')
    written = written.strip()
    stages: list[list[str]] = [[]]
    operators = []
    for token in _SHELL_TOKEN.findall(written):
        if token in _OPERATORS:
            operators.append(_OPERATORS[token])
            stages.append([])
        else:
            stages[-1].append(token)
    if not all(stages):
        return _stage(written, written.split(), (), shell)
    before_it = [_stage(" ".join(tokens), tokens, (), shell) for tokens in stages[:-1]]
    return _stage(written, stages[-1], tuple(zip(before_it, operators, strict=True)), shell)


def _is_open(text: str) -> bool:
    return text[-1] in "/=" or text.count(text[-1]) % 2 == 1


def _stage(written: str, tokens: list[str], before: tuple[tuple[Any, str], ...], shell: str) -> CommandData:
    words = tuple(_QUOTING.sub(lambda found: "".join(found.groups("")), token) for token in tokens)
    first = next((word for word in words if not re.match(r"\w+=", word)), HOLE)
    if HOLE not in first and "$" not in first:
        name = look_up(programs(), program_name(first))[0]
    else:
        # A wildcard may span words, so only what stands before it is surely the program's.
        name = HOLE if "/" in first or "$" in first else first.partition(HOLE)[0].lower() + HOLE
    return written, words, name, before, shell


def path(text: str, restricts: bool, claude: bool) -> PathData:
    """A gitignore pattern under its anchor: `//` the root, `~/` home, `/` the file's own, or none."""
    glob = unicodedata.normalize("NFC", text.strip())
    if HOLE in glob or not glob:
        raise BadPattern('the path is empty or holds a NUL character; write one, such as "src/**"')
    # A backslash before a letter escapes nothing: it is a Windows separator.
    glob = re.sub(r"\\\\|\\(?=[\w.]|\*\*|$)", "/", glob) if re.search(r"\\[\w.]|\\\*\*", glob) else glob
    glob = re.sub(r"^([A-Za-z]):/", lambda found: f"//{found[1].lower()}/", glob)
    glob = re.sub(r"^\$(HOME|\{HOME\})(?=/|$)", "~", glob)
    anchor, glob = _anchor(glob)
    pinned = anchor != "here" or (glob.startswith("./") and not claude)
    names: list[str] = []
    ups = 0
    for name in glob.split("/"):
        if name == ".." and names:
            names.pop()
        elif name == "..":
            ups, pinned = ups + 1, True
        elif name not in ("", "."):
            names.append(name)
    glob = ("/".join(names) + "/" * glob.endswith("/")) if names else "**"
    if not pinned and restricts:
        if claude and len(names) == 2 and names[1] == "**":
            glob = f"**/{glob}"
        elif not claude and (len(names) == 1 or glob.startswith("**/")) and names:
            anchor = "anywhere"
    glob = "/" + glob if pinned else re.sub(r"^[#!]", r"\\\g<0>", glob)
    regex = _regex(glob)
    if regex is None and claude and restricts:  # Claude Code guards the literal path
        glob = literal_path(glob)
        regex = _regex(glob)
    if regex is None:
        raise BadPattern(f"{text!r} is not a gitignore pattern; put a backslash before a literal [ or \\")
    return glob, anchor, ups, f"(?s{'i' * restricts}){regex}"


def literal_path(text: str) -> str:
    """The gitignore pattern that matches just this path."""
    return re.sub(r"[*?\[\]\\]| $", r"\\\g<0>", text)


def _anchor(glob: str) -> tuple[str, str]:
    if glob.startswith("//"):
        return "root", glob[2:]
    if glob == "~" or glob.startswith("~/"):
        return "home", glob[2:]
    return ("slash", glob[1:]) if glob.startswith("/") else ("here", glob)


def _regex(glob: str) -> str | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex(glob)
        if "[" in glob and isinstance(regex, str):
            re.compile(regex)
    except (ValueError, re.error):
        return None
    if not isinstance(regex, str):
        return None
    # A folder that matches takes its contents along, which pathspec leaves to its own matcher.
    regex = regex.replace("(?P<ps_d>/)", "/")
    if regex.endswith("/?$"):
        regex = regex[: -len("/?$")] + "(?:/|$)"
    return _without_backtracking(re.sub(r"\$\)$", r"\\Z)", regex))


def _without_backtracking(regex: str) -> str:
    """Each `*` or `**` with another after it takes the first place that fits, which is always the best."""
    first, *rest = regex.split("[^/]*")
    for place, chunk in enumerate(rest, 1):
        same_name = place < len(rest) and "/" not in chunk.replace("[^/]", "")
        first += f"(?>[^/]*?{chunk})" if same_name else f"[^/]*{chunk}"
    first, *rest = re.split(r"(\(\?:\.\+/\)\?|\(\?:/\.\+\)\?)", first)
    gaps = list(zip(rest[::2], rest[1::2], strict=True))
    for gap, chunk in gaps[:-1]:
        first += f"(?>{gap.replace('+', '+?')}?{chunk}(?=/))"
    return first + "".join(gaps[-1]) if gaps else first


def host(text: str, restricts: bool) -> str:
    pattern = wildcards(text.strip().lower())
    mark = "wild0card"
    plain = pattern.replace(HOLE, mark)
    if plain.count(":") > 1 and "/" not in plain:
        name = host_of(f"[{plain.strip('[]')}]")
    else:
        # A port or a path would narrow an allow, and only the host is known of a fetch.
        name = host_of(plain) if restricts else normal_host(plain)
    if name == HOLE:
        if restricts and re.fullmatch(r"[\d.\0]+", pattern):
            return pattern
        raise BadPattern(f'{text!r} is not a host; write the name alone, such as "*.example.com"')
    return name.replace(mark, HOLE)


def tools(text: str) -> list[str]:
    name = wildcards(text.strip().lower())
    if not name or re.search(r"[\s()]", name):
        raise BadPattern(f'{text!r} is not the name of a tool; write one such as "Bash" or "mcp__server__*"')
    if name.startswith("mcp__") and name.count("__") == 1 and HOLE not in name:
        return [name, f"{name}__{HOLE}"]
    return ["agent" if name == "task" else name]
