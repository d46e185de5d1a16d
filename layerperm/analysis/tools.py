"""The built-in tools of the agent clients, and the way from any call to its actions."""

from __future__ import annotations

from layerperm.analysis import handlers
from layerperm.analysis.call import Analysis
from layerperm.analysis.handlers import BadCall, plain
from layerperm.analysis.handlers import patched_files as patched_files
from layerperm.limits import LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.handlers import Handler
    from layerperm.analysis.scope import Scope
    from layerperm.model import Call

_BOOKKEEPING = """
    askuserquestion croncreate crondelete cronlist endconversation enterplanmode listagents
    listmcpresourcestool pushnotification readmcpresourcetool remotetrigger reportfindings schedulewakeup
    sendmessage taskcreate taskget tasklist taskoutput taskstop taskupdate todowrite todoread toolsearch
    waitformcpservers bashoutput killshell update_plan request_user_input send_input wait_agent close_agent
    list_mcp_resources list_mcp_resource_templates read_mcp_resource write_todos ask_user enter_plan_mode
    get_internal_docs"""
_SHELLS = "bash run_command run_shell_command shell exec_command shell_command"
_WRITERS = "write edit multiedit notebookedit write_file edit_file replace"
_ACTORS = "artifact enterworktree shareonboardingguide workflow save_memory write_stdin"
_CONFIRMED = plain("read_only", confirm=True)

#: (the tools' names, handler, what they do, the tool whose rules hold for all of them, main argument)
_GROUPS: tuple[tuple[str, Handler, str, str, str], ...] = (
    (_SHELLS, handlers.bash, "runs a shell command", "bash", "command"),
    ("monitor", handlers.monitor, "runs a shell command", "bash", "command"),
    ("powershell", handlers.powershell, "runs a PowerShell command", "powershell", "command"),
    ("read read_file view view_image notebookread lsp", handlers.read, "reads a file", "read", "file_path"),
    ("read_many_files", handlers.read_many, "reads files", "read", "include"),
    (_WRITERS, handlers.write, "writes a file", "edit", "file_path"),
    ("apply_patch", handlers.patch, "changes files", "edit", "command"),
    ("delete", handlers.delete, "deletes a file", "delete", "file_path"),
    ("ls list_directory list_dir", handlers.list_folder, "lists a folder", "ls", "path"),
    ("glob", handlers.glob, "lists files", "glob", "pattern"),
    ("grep grep_search search_file_content grep_files", handlers.grep, "searches files", "grep", "path"),
    ("webfetch web_fetch", handlers.fetch, "fetches a page", "webfetch", "url"),
    ("websearch web_search google_web_search", _CONFIRMED, "searches the web", "websearch", "query"),
    (
        "agent task invoke_agent spawn_agent",
        plain("read_only"),
        "starts a subagent",
        "agent",
        "subagent_type",
    ),
    ("skill activate_skill", _CONFIRMED, "loads a skill", "skill", "skill"),
    ("exitplanmode exit_plan_mode", _CONFIRMED, "presents a plan", "exitplanmode", ""),
    ("exitworktree", handlers.leave_worktree, "leaves a worktree", "", ""),
    ("senduserfile", handlers.send_files, "shows files to the user", "", "files"),
    (_ACTORS, plain("write"), "acts", "", ""),
    (_BOOKKEEPING, plain("read_only"), "is the client's own bookkeeping", "", ""),
)
#: The tools whose main argument has another name than in the rest of their group.
_OWN_ARGUMENTS = {
    **dict.fromkeys(("read_file", "write_file", "edit_file", "view", "view_image"), "path"),
    **dict.fromkeys(("notebookedit", "notebookread"), "notebook_path"),
    **dict.fromkeys(("list_directory", "list_dir", "grep_search"), "dir_path"),
    "invoke_agent": "agent_name",
    "spawn_agent": "agent_type",
    "activate_skill": "name",
    "toolsearch": "query",
}
BUILT_IN = {
    name: (handler, purpose, family or name)
    for names, handler, purpose, family, _ in _GROUPS
    for name in names.split()
}


def analyse(tool: object, args: object, cwd: str, scope: Scope) -> Call:
    """The actions of a call. One that is malformed or too large becomes an action that is never allowed."""
    call = Analysis(tool if isinstance(tool, str) else "", {}, cwd, scope)
    try:
        name = call.tool.strip().lower()
        if not name:
            raise BadCall("the tool's name must be a string that is not empty")
        if args is not None and not hasattr(args, "items"):
            raise BadCall(f"the arguments must be an object, not {type(args).__name__}")
        call.args = args or {}  # type: ignore[assignment]
        if name in BUILT_IN:
            handler, call.purpose, family = BUILT_IN[name]
            call.names = (name, family)
            handler(call, call.args)
        else:
            declarations = scope.tools.get(name, ())
            call.names, call.purpose = (name,), "is declared" if declarations else "is not declared"
            handlers.declared(call, call.args, declarations)
    except BadCall as error:
        call.refuse(error.finding, f"is not a well-formed call: {error}")
    except LimitExceeded as error:
        call.refuse("limit", f"is past a size limit: {error}")
    except RecursionError:
        call.refuse("limit", "is past a size limit: it nests too deeply")
    return call


def main_argument(tool: str) -> str:
    """The name of the argument that matters most, for people who type only its value."""
    name = tool.strip().lower()
    usual = next((main for names, *_, main in _GROUPS if name in names.split()), "")
    return _OWN_ARGUMENTS.get(name) or usual or ("query" if "search" in name else "")
