"""The built-in tools of the agent clients, and the way from any call to its actions."""

from __future__ import annotations

from layerperm import limits
from layerperm.analysis.call import Analysis
from layerperm.analysis.findings import finding
from layerperm.limits import LimitExceeded
from layerperm.model import HOLE, SEVERITY, Action

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from layerperm.analysis.scope import Scope
    from layerperm.model import Call, Risk, Target

_WHOLE = (0, 0)
_PATH_KEYS = ("file_path", "path", "notebook_path", "filePath", "absolute_path", "dir_path", "target_file")


class _BadCall(Exception):
    """The arguments are not what the tool takes."""


def analyse(tool: object, args: object, cwd: str, scope: Scope) -> Call:
    """The actions of a call. Whatever goes wrong becomes an action that is never allowed."""
    call = Analysis(tool if isinstance(tool, str) else "", {}, cwd, scope)
    try:
        if not call.tool.strip():
            raise _BadCall("the tool's name must be a string that is not empty")
        if args is not None and not hasattr(args, "items"):
            raise _BadCall(f"the arguments must be an object, not {type(args).__name__}")
        call.args = args or {}  # type: ignore[assignment]
        name = call.tool.strip().lower()
        if name in BUILT_IN:
            handler, call.purpose, family = BUILT_IN[name]
            call.names = (name, family)
            handler(call)
        else:
            _declared(call, scope.tools.get(name, ()))
    except _BadCall as error:
        call.refuse("bad-call", f"is not a well-formed call: {error}")
    except LimitExceeded as error:
        call.refuse("limit", f"is past a size limit: {error}")
    except RecursionError:
        call.refuse("limit", "is past a size limit: it nests too deeply")
    return call


def main_argument(tool: str) -> str:
    """The name of the argument that matters most, for people who type only its value."""
    name = tool.lower()
    handler = BUILT_IN[name][0] if name in BUILT_IN else None
    if handler in (_bash, _powershell, _monitor, _patch):
        return "command"
    if handler in (_read, _write, _delete):
        return "notebook_path" if name == "notebookedit" else "path" if "_" in name else "file_path"
    named = {"glob": "pattern", "webfetch": "url", "web_fetch": "url", "skill": "skill"}
    if BUILT_IN.get(name, ("", "", ""))[2] == "agent":
        return "subagent_type"
    return named.get(name, "path" if handler in (_grep, _list) else "query" if "search" in name else "")


def _strings(call: Analysis, keys: Sequence[str], required: bool = True) -> list[str]:
    """The value of every one of these keys that is given, so that a second spelling hides nothing."""
    values = []
    for key in keys:
        value = call.args.get(key)
        if value is None:
            continue
        if not isinstance(value, str):
            raise _BadCall(f"`{key}` must be a string, not {type(value).__name__}")
        if HOLE in value:
            raise _BadCall(f"`{key}` holds a NUL byte")
        if not value.isascii():
            try:
                value.encode()
            except UnicodeError:
                raise _BadCall(f"`{key}` is not valid Unicode") from None
        if value.strip():
            values.append(str(value))
    if required and not values:
        raise _BadCall(f"`{keys[0]}` is missing or empty")
    return values


def _locate(call: Analysis, path: str) -> list[Target]:
    """Clients differ on whether they trim a path or expand `~`, so each reading counts."""
    home = call.scope.home
    readings = {path, path.strip()}
    if path.strip() == "~" or path.strip().startswith("~/"):
        readings = {home + path.strip()[1:]}
    return [call.disk.locate(reading, call.folder) for reading in readings]


def _paths(call: Analysis, keys: Sequence[str] = _PATH_KEYS, default: str = "") -> list[Target]:
    given = _strings(call, keys, required=not default) or [default]
    return [target for path in given for target in _locate(call, path)]


def _bash(call: Analysis, keys: Sequence[str] = ("command", "cmd")) -> None:
    from layerperm.analysis.shell.evaluate import evaluate

    call.shell = call.shell or "bash"
    args = call.args
    words = args.get(keys[0])
    if (
        isinstance(words, list)
        and words
        and all(isinstance(word, str) for word in words)
        and call.names[0] != "bash"
    ):
        import shlex

        call.args = {**args, keys[0]: shlex.join(words)}
    if isinstance(words, str) and len(words) > limits.COMMAND_CHARS:
        raise LimitExceeded(f"the command is longer than {limits.COMMAND_CHARS:,} characters")
    texts = _strings(call, keys)
    call.args, call.text = args, texts[0]
    folders = [call.folder]
    if len(args) > 1:
        folders = _paths(call, ("dir_path", "workdir", "directory", "cwd"), default=".")
    for text in texts:
        for folder in folders:
            evaluate(text, call, folder)
    if not call.actions:
        call.add(Action("run", "read_only", None, _WHOLE)).detail = "runs nothing"


def _powershell(call: Analysis) -> None:
    """Read as bash so that denies reach it, but never taken for harmless."""
    call.shell = "powershell"
    _bash(call)
    for action in call.actions:
        if action.kind == "run":
            action.raise_risk("write")
    if any(mark in call.text for mark in "$`(){}@<#") or not call.text.isascii():
        call.refuse("hidden-code", "is PowerShell that cannot be read")


def _monitor(call: Analysis) -> None:
    socket = call.args.get("ws")
    if socket is not None:
        from layerperm.analysis.hosts import host_of

        url = socket.get("url") if isinstance(socket, dict) else None
        call.fetch(host_of(url) if isinstance(url, str) else HOLE, None, _WHOLE)
    if socket is None or call.args.get("command") is not None:
        _bash(call)


def _read(call: Analysis) -> None:
    for target in _paths(call):
        call.read(target, None, _WHOLE)


def _write(call: Analysis) -> None:
    for target in _paths(call):
        call.change("write", target, None, _WHOLE)


def _delete(call: Analysis) -> None:
    from layerperm.analysis.walk import Reach

    for target in _paths(call):
        tree = call.tree(target, Reach(), thorough=True)
        call.change("delete", tree, None, _WHOLE, wipes=tree.recursive).add(finding("delete"))


def _list(call: Analysis) -> None:
    for target in _paths(call, default="."):
        call.read(target, None, _WHOLE, shown=False)


def _glob(call: Analysis, keys: Sequence[str] = ("pattern",), shown: bool = False) -> None:
    from layerperm.analysis.walk import Reach

    folders = _paths(call, default=".")
    for pattern in _strings(call, keys):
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


def _read_many(call: Analysis) -> None:
    patterns = call.args.get("include", call.args.get("paths"))
    if not isinstance(patterns, list) or not patterns:
        raise _BadCall("`include` must be a list of paths")
    args = call.args
    for pattern in patterns:
        call.args = {"pattern": pattern}
        _glob(call, shown=True)
    call.args = args


def _grep(call: Analysis) -> None:
    from layerperm.analysis.walk import Reach

    globs = [
        glob
        for text in _strings(call, ("glob", "include", "include_pattern"), required=False)
        for word in text.split()
        for glob in ([word] if "{" in word else word.split(","))
    ]
    includes = [glob for glob in globs if not glob.startswith("!")]
    reach = Reach(includes, ignored=bool(call.args.get("no_ignore")))
    # Claude's tool prints only the names of files unless it is asked for more.
    shown = call.args.get("output_mode", "content" if call.names[0] != "grep" else "") == "content"
    for target in _paths(call, default="."):
        call.read(call.tree(target, reach), None, _WHOLE, shown or not call.tree(target, reach).recursive)


def _fetch(call: Analysis) -> None:
    from layerperm.analysis.hosts import host_of

    urls = _strings(call, ("url",), required=call.names[0] == "webfetch")
    if not urls:  # Gemini's tool finds its addresses in the prompt
        words = [word for text in _strings(call, ("prompt",)) for word in text.split()]
        urls = [word[max(word.lower().find("http"), 0) :] for word in words if "://" in word]
    for url in urls or [HOLE]:
        call.fetch(HOLE if url.lower().startswith("file:") else host_of(url), None, _WHOLE)


def _patch(call: Analysis) -> None:
    """Codex's `apply_patch`: each file that the patch names."""
    for patch in _strings(call, ("command", "input", "patch")):
        files = patched_files(patch)
        if not files:
            raise _BadCall("the patch names no file")
        for verb, path in files:
            for target in _locate(call, path):
                if verb == "move":
                    call.read(target, None, _WHOLE)
                action = call.change("write" if verb == "write" else "delete", target, None, _WHOLE)
                if verb == "delete":
                    action.add(finding("delete"))


def patched_files(patch: str) -> list[tuple[str, str]]:
    """Each file of a patch with `write`, `delete` or `move`."""
    files = []
    for line in patch.split("\n"):
        header, colon, path = line.strip().partition(":")
        if colon and header.startswith("***") and path.strip():
            verb = header[3:].strip().lower()
            if verb == "move to" and files:
                files[-1] = ("move", files[-1][1])
            if verb in ("add file", "update file", "move to", "delete file"):
                files.append(("delete" if verb == "delete file" else "write", path.strip()))
    return files


def _plain(risk: Risk, confirm: bool = False) -> Callable[[Analysis], None]:
    def handler(call: Analysis) -> None:
        action = call.add(Action("call", risk, None, _WHOLE))
        if confirm:
            action.add(finding("confirm"))

    return handler


def _send_files(call: Analysis) -> None:
    _plain("read_only")(call)
    files = call.args.get("files")
    for path in files if isinstance(files, list) else _strings(call, _PATH_KEYS, required=False):
        if not isinstance(path, str) or HOLE in path:
            raise _BadCall("`files` must be a list of paths")
        for target in _locate(call, path):
            call.read(target, None, _WHOLE)


def _declared(call: Analysis, declarations: Sequence[tuple[int, Mapping[str, Any]]]) -> None:
    """A tool that is not built in. The highest declaration sets its risk; lower ones can raise it."""
    action = call.add(Action("call", "read_only" if declarations else "write", None, _WHOLE))
    call.purpose = "is declared" if declarations else "is not declared"
    action.declared = tuple((rank, declaration["risk"]) for rank, declaration in declarations)
    for _, risk in action.declared:
        action.raise_risk(risk)
    if SEVERITY[action.risk] == SEVERITY["destructive"]:
        action.add(finding("destroy", "is declared destructive"))
    args = call.args
    for _, declaration in declarations:
        for role in ("read", "write", "delete", "url", "command"):
            for key in declaration.get(role, ()):
                given = args.get(key)
                for value in given if isinstance(given, list) and role != "command" else [given]:
                    if value is not None:
                        call.args = {
                            "url" if role == "url" else "command" if role == "command" else "path": value
                        }
                        _BY_ROLE[role](call)
    call.args = args


_BY_ROLE: dict[str, Callable[[Analysis], None]] = {
    "read": _read,
    "write": _write,
    "delete": _delete,
    "url": _fetch,
    "command": _bash,
}

#: (the tools' names, handler, what they do, the tool whose rules hold for all of them)
_GROUPS: tuple[tuple[str, Callable[[Analysis], None], str, str], ...] = (
    (
        "bash run_command run_shell_command shell exec_command shell_command",
        _bash,
        "runs a shell command",
        "bash",
    ),
    ("monitor", _monitor, "runs a shell command", "bash"),
    ("powershell", _powershell, "runs a PowerShell command", "powershell"),
    ("read read_file view view_image notebookread lsp", _read, "reads a file", "read"),
    ("read_many_files", _read_many, "reads files", "read"),
    ("write edit multiedit notebookedit write_file edit_file replace", _write, "writes a file", "edit"),
    ("apply_patch", _patch, "changes files", "edit"),
    ("delete", _delete, "deletes a file", "delete"),
    ("ls list_directory list_dir", _list, "lists a folder", "ls"),
    ("glob", _glob, "lists files", "glob"),
    ("grep grep_search search_file_content grep_files", _grep, "searches files", "grep"),
    ("webfetch web_fetch", _fetch, "fetches a page", "webfetch"),
    ("websearch web_search google_web_search", _plain("read_only", True), "searches the web", "websearch"),
    ("agent task invoke_agent spawn_agent", _plain("read_only"), "starts a subagent", "agent"),
    ("skill activate_skill", _plain("read_only", True), "loads a skill", "skill"),
    ("exitplanmode exit_plan_mode", _plain("read_only", True), "presents a plan", "exitplanmode"),
    ("senduserfile", _send_files, "shows files to the user", "senduserfile"),
    (
        "artifact enterworktree shareonboardingguide workflow save_memory write_stdin",
        _plain("write"),
        "acts",
        "",
    ),
    (
        """askuserquestion croncreate crondelete cronlist endconversation enterplanmode exitworktree listagents
        listmcpresourcestool pushnotification readmcpresourcetool remotetrigger reportfindings schedulewakeup
        sendmessage taskcreate taskget tasklist taskoutput taskstop taskupdate todowrite todoread toolsearch
        waitformcpservers bashoutput killshell update_plan request_user_input send_input wait_agent close_agent
        list_mcp_resources list_mcp_resource_templates read_mcp_resource write_todos ask_user enter_plan_mode
        get_internal_docs""",
        _plain("read_only"),
        "is the client's own bookkeeping",
        "",
    ),
)
BUILT_IN = {
    name: (handler, purpose, family or name)
    for names, handler, purpose, family in _GROUPS
    for name in names.split()
}
