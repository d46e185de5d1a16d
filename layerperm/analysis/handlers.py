"""How each kind of tool turns its arguments into actions."""

from __future__ import annotations

from layerperm import limits
from layerperm.analysis.findings import finding
from layerperm.limits import LimitExceeded
from layerperm.model import HOLE, Action

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from layerperm.analysis.call import Analysis
    from layerperm.model import Risk, Target

    Args = Mapping[str, Any]
    Handler = Callable[[Analysis, Args], None]

_WHOLE = (0, 0)
_PATH_KEYS = ("file_path", "path", "notebook_path", "filePath", "absolute_path", "dir_path", "target_file")
_FOLDER_KEYS = ("dir_path", "workdir", "directory", "cwd")


class BadCall(Exception):
    """The arguments are not what the tool takes."""

    #: A deny might have matched what could not be read, so nobody may approve the call.
    finding = "malformed"


class MissingArgument(BadCall):
    finding = "bad-call"


def _strings(args: Args, keys: Sequence[str], required: bool = True) -> list[str]:
    """The value of every one of these keys that is given, so that a second spelling hides nothing."""
    values = []
    for key in keys:
        value = args.get(key)
        if value is None:
            continue
        if not isinstance(value, str):
            raise BadCall(f"`{key}` must be a string, not {type(value).__name__}")
        if HOLE in value:
            raise BadCall(f"`{key}` holds a NUL byte")
        if not value.isascii():
            try:
                value.encode()
            except UnicodeError:
                raise BadCall(f"`{key}` is not valid Unicode") from None
        if value and not value.isspace():
            values.append(str(value))
    if required and not values:
        raise MissingArgument(f"`{keys[0]}` is missing or empty")
    return values


def _listed(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _locate(call: Analysis, path: str) -> list[Target]:
    """Clients differ on whether they trim a path or expand `~`, so each reading counts."""
    trimmed = path.strip()
    if trimmed == "~" or trimmed.startswith("~/"):
        path = trimmed = call.scope.home + trimmed[1:]
    return [call.disk.locate(reading, call.folder) for reading in dict.fromkeys((path, trimmed))]


def _paths(call: Analysis, args: Args, keys: Sequence[str] = _PATH_KEYS, default: str = "") -> list[Target]:
    given = _strings(args, keys, required=not default) or [default]
    return [target for path in given for target in _locate(call, path)]


def bash(call: Analysis, args: Args) -> None:
    from layerperm.analysis.shell.evaluate import evaluate

    call.shell = call.shell or "bash"
    words = args.get("command")
    if isinstance(words, list) and call.names[0] != "bash" and all(isinstance(word, str) for word in words):
        import shlex

        args = {**args, "command": shlex.join(words)}
    texts = _strings(args, ("command", "cmd"))
    if max(map(len, texts)) > limits.COMMAND_CHARS:
        raise LimitExceeded(f"the command is longer than {limits.COMMAND_CHARS:,} characters")
    call.text = texts[0]
    folders = [call.folder]
    if len(args) > 1 and _strings(args, _FOLDER_KEYS, required=False):
        folders = _paths(call, args, _FOLDER_KEYS)
    for text in texts:
        for folder in folders:
            evaluate(text, call, folder)
    if not call.actions:
        call.add(Action("run", "read_only", None, _WHOLE)).detail = "runs nothing"


def powershell(call: Analysis, args: Args) -> None:
    """Read as bash so that denies reach it, but never taken for harmless."""
    call.shell = "powershell"
    bash(call, args)
    for action in call.actions:
        if action.kind == "run":
            action.raise_risk("write")
    if any(mark in call.text for mark in "$`(){}@<#") or not call.text.isascii():
        call.refuse("hidden-code", "is PowerShell that cannot be read")


def monitor(call: Analysis, args: Args) -> None:
    socket = args.get("ws")
    if socket is not None:
        from layerperm.analysis.hosts import host_of

        url = socket.get("url") if isinstance(socket, dict) else socket
        call.fetch(host_of(url) if isinstance(url, str) else HOLE, None, _WHOLE)
    if socket is None or args.get("command") is not None:
        bash(call, args)


def read(call: Analysis, args: Args) -> None:
    for target in _paths(call, args):
        call.read(target, None, _WHOLE)


def write(call: Analysis, args: Args) -> None:
    for target in _paths(call, args):
        call.change("write", target, None, _WHOLE)


def delete(call: Analysis, args: Args) -> None:
    from layerperm.analysis.walk import Reach

    for target in _paths(call, args):
        tree = call.tree(target, Reach(), thorough=True)
        call.change("delete", tree, None, _WHOLE, wipes=tree.recursive).add(finding("delete"))


def list_folder(call: Analysis, args: Args) -> None:
    for target in _paths(call, args, default="."):
        call.read(target, None, _WHOLE, shown=False)


def glob(call: Analysis, args: Args, shown: bool = False) -> None:
    from layerperm.analysis.walk import Reach

    folders = _paths(call, args, default=".")
    for pattern in _strings(args, ("pattern",)):
        steps = pattern.replace("~/", call.scope.home + "/", pattern.startswith("~/")).split("/")
        fixed = next((n for n, step in enumerate(steps) if any(mark in step for mark in "*?[{")), len(steps))
        start = "/".join(steps[:fixed]) or ("/" if fixed else ".")
        rest = steps[fixed:]
        for folder in folders:
            target = call.disk.locate(start, folder)
            if ".." in "/".join(rest) or "{/" in pattern or ",/" in pattern:
                target.path = target.real = ""
            if len(rest) > 1 or "**" in pattern or shown:
                names = rest[-1:] if rest and rest[-1].strip("*") and "{" not in "".join(rest[:-1]) else []
                target = call.tree(target, Reach(names), listing=not shown)
            call.read(target, None, _WHOLE, shown)


def read_many(call: Analysis, args: Args) -> None:
    patterns = [*_listed(args.get("include")), *_listed(args.get("paths"))]
    if not patterns:
        raise BadCall("`include` must be a list of paths")
    for pattern in patterns:
        glob(call, {"pattern": pattern}, shown=True)


def grep(call: Analysis, args: Args) -> None:
    from layerperm.analysis.walk import Reach

    globs = [
        each
        for text in _strings(args, ("glob", "include", "include_pattern"), required=False)
        for word in text.split()
        for each in ([word] if "{" in word else word.split(","))
    ]
    reach = Reach([each for each in globs if not each.startswith("!")], ignored=bool(args.get("no_ignore")))
    # Claude's tool prints only the names of files unless it is asked for more.
    shown = call.names[0] != "grep" or args.get("output_mode") == "content"
    for target in _paths(call, args, default="."):
        tree = call.tree(target, reach)
        call.read(tree, None, _WHOLE, shown or not tree.recursive)


def fetch(call: Analysis, args: Args) -> None:
    from layerperm.analysis.hosts import host_of

    urls = _strings(args, ("url",), required=call.names[0] != "web_fetch")
    if call.names[0] == "web_fetch":  # Gemini's tool finds its addresses in the prompt
        for text in _strings(args, ("prompt",), required=not urls):
            for word in text.split():
                urls += [f"http://{rest}" for rest in word.split("://")[1:]]
    for url in urls or [HOLE]:
        call.fetch(HOLE if url.lower().startswith("file:") else host_of(url), None, _WHOLE)


def patch(call: Analysis, args: Args) -> None:
    """Codex's `apply_patch`: each file that the patch names."""
    for text in _strings(args, ("command", "input", "patch")):
        files = patched_files(text)
        if not files:
            raise BadCall("the patch names no file")
        for verb, path in files:
            for target in _locate(call, path):
                if verb == "move":
                    call.read(target, None, _WHOLE)
                action = call.change("write" if verb == "write" else "delete", target, None, _WHOLE)
                if verb == "delete":
                    action.add(finding("delete"))


def patched_files(patch: str) -> list[tuple[str, str]]:
    """Each file of a patch with `write`, `delete` or `move`."""
    files: list[tuple[str, str]] = []
    for line in patch.split("\n"):
        header, colon, path = line.strip().partition(":")
        if colon and header.startswith("***") and path.strip():
            verb = header[3:].strip().lower()
            if verb == "move to" and files and files[-1][0] == "write":
                files[-1] = ("move", files[-1][1])
            if verb in ("add file", "update file", "move to", "delete file"):
                files.append(("delete" if verb == "delete file" else "write", path.strip()))
    return files


def plain(risk: Risk, confirm: bool = False) -> Handler:
    def handler(call: Analysis, args: Args) -> None:
        action = call.add(Action("call", risk, None, _WHOLE))
        if confirm:
            action.add(finding("confirm"))

    return handler


def leave_worktree(call: Analysis, args: Args) -> None:
    action = call.add(Action("call", "read_only", None, _WHOLE))
    if args.get("discard_changes"):
        action.add(finding("lost-work", "deletes a worktree with its uncommitted changes"))


def send_files(call: Analysis, args: Args) -> None:
    call.add(Action("call", "read_only", None, _WHOLE))
    for path in (*_listed(args.get("files")), *_strings(args, _PATH_KEYS, required=False)):
        read(call, {"path": path})


def declared(call: Analysis, args: Args, declarations: Sequence[tuple[int, Args]]) -> None:
    """A tool that is not built in. The highest declaration sets its risk; lower ones can raise it."""
    action = call.add(Action("call", "read_only" if declarations else "write", None, _WHOLE))
    action.declared = tuple((rank, declaration["risk"]) for rank, declaration in declarations)
    for _, risk in action.declared:
        action.raise_risk(risk)
    if action.risk == "destructive":
        action.add(finding("destroy", "is declared destructive"))
    for _, declaration in declarations:
        for role, (handler, name) in _BY_ROLE.items():
            for key in declaration.get(role, ()):
                given = args.get(key)
                # A list of strings is one command, but many paths.
                for value in [given] if role == "command" and given else _listed(given):
                    try:
                        handler(call, {name: value})
                    except MissingArgument:
                        call.refuse("bad-call", f"is not a well-formed call: `{key}` is empty")
                    except BadCall as error:
                        raise BadCall(str(error).replace(f"`{name}`", f"`{key}`")) from None


#: For each role in a declaration: its handler, and the name under which that takes the value.
_BY_ROLE: dict[str, tuple[Handler, str]] = {
    "read": (read, "file_path"),
    "write": (write, "file_path"),
    "delete": (delete, "file_path"),
    "url": (fetch, "url"),
    "command": (bash, "command"),
}
