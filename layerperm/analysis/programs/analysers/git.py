"""What git does that its facts cannot say. The rarer parts are in the `git_*` modules beside this one."""

from __future__ import annotations

import os

from layerperm.analysis.programs.analysers.git_repository import Repository, in_bare_repository
from layerperm.analysis.values import PATH, Unknown, join_words, outline, unknown
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_FOREIGN = "uses a repository whose settings may run code"
_PATH_ROLES = ("revision", "read", "list", "stat", "write")
_MOVES_BRANCH = ("commit", "merge", "reset", "cherry-pick", "revert", "am", "pull", "filter-branch")
_REMOTE_COMMANDS = ("fetch", "pull", "push", "clone", "ls-remote", "remote", "submodule", "archive")
_FORMAT_KINDS = ("", "format:", "tformat:")
_CHOOSES_COMMITS = frozenset(
    """--format -n --skip --since --until --author --grep --all --reverse --follow --first-parent --merges
    --no-merges --diff-filter -S -G -i""".split()  # noqa: SIM905
)


def analyse(use: Invocation) -> None:
    command = use.subcommands[0] if use.subcommands else ""
    _enter_folder(use)
    if command in ("", "config", "clone") or use.has("-c", "--config-env"):
        from layerperm.analysis.programs.analysers import git_config

        git_config.analyse(use, command)
    if command in _MOVES_BRANCH:
        use.touched_branches = Repository(use).checked_out()
    if command in _REMOTE_COMMANDS:
        _check_transports(use)
    if command in ("push", "fetch", "pull", "branch", "rebase", "update-ref", "symbolic-ref"):
        from layerperm.analysis.programs.analysers import git_refs

        git_refs.ANALYSERS[command](use)
    elif command in _ANALYSERS:
        _ANALYSERS[command](use)
    if use.operands:
        _read_pathspecs(use)


def _enter_folder(use: Invocation) -> None:
    """Follow `-C` and `--work-tree` now, as the repository is looked for from there."""
    if use.global_options:
        use.roles = [(role, value) for role, value in use.roles if role != "cwd"]
        for name, value in use.options[: use.global_options]:
            if name == "-C" and value:
                use.state = use.state.moved(use.locate(value))
        for name, value in use.options[: use.global_options]:
            if name == "--git-dir":
                for target in use.locate(value):
                    use.apply("stat", target.path or value)
            # Any folder of a project can be dressed up as a repository; only `.git` is protected.
            if name == "--bare" or (name == "--git-dir" and os.path.basename(value.rstrip("/")) != ".git"):
                use.raise_risk("write", _FOREIGN)
    if in_bare_repository(use):
        use.raise_risk("write", _FOREIGN)
    for folder in use.values("--work-tree")[-1:]:
        use.state = use.state.moved(use.locate(folder))


def _check_transports(use: Invocation) -> None:
    """`helper::address` runs a program, and `ext::` runs the command that follows."""
    for word in (*use.operands, *use.values("--remote", "--repo")):
        helper, found, address = outline(word).partition("::")
        if found and helper.replace("-", "").isalnum():
            use.raise_risk("write", f"runs the remote helper {helper}")
            if helper == "ext":
                use.run_shell(word if isinstance(word, Unknown) else _ext_command(address))


def _ext_command(address: str) -> str:
    import shlex

    words = address.replace("% ", HOLE).split(" ")
    return shlex.join(word.replace(HOLE, " ") for word in words if word)


def _read_pathspecs(use: Invocation) -> None:
    """Give roles to operands that git does not take as plain paths."""
    expected = use.facts.get("operands", ())
    if not expected or expected[-1][1] != "*" or expected[-1][0][0] not in _PATH_ROLES:
        return
    roles, words = use.operand_roles()[-1]
    if roles != expected[-1][0]:
        return
    start = len(use.operands) - len(words)
    for place, word in enumerate(words, start):
        after_separator = use.separator is not None and place >= use.separator
        if roles[0] != "revision" or after_separator or not _names_a_revision(word):
            use.operands[place] = _as_path(use, word, roles[0])
    # With nothing but exclusions, all the rest is meant.
    if "" in use.operands[start:] and not any(_is_path(use, word) for word in use.operands[start:]):
        use.operands[use.operands.index("", start)] = _as_path(use, ".", roles[0])


def _names_a_revision(word: str) -> bool:
    text = outline(word)
    return "{" in text or (":" in text and text != ":/" and not text.startswith((":(", ":!", ":^")))


def _is_path(use: Invocation, word: str) -> bool:
    return word.shape == PATH if isinstance(word, Unknown) else bool(word) and use.exists(word)


def _as_path(use: Invocation, pathspec: str, role: str) -> str:
    """The path that a pathspec means, what it might reach if it is a pattern, or "" for an exclusion."""
    if isinstance(pathspec, Unknown):
        return pathspec
    path, magic = pathspec, []
    if pathspec.startswith(":("):
        words, _, path = pathspec[2:].partition(")")
        magic = words.split(",")
    elif pathspec.startswith(":"):
        path = pathspec[1:].lstrip("/!^")
        signs = pathspec[: len(pathspec) - len(path)]
        magic = ["top" if sign == "/" else "exclude" for sign in signs[1:]]
        path = path.removeprefix(":")
    if "exclude" in magic:
        return ""
    root = (Repository(use).root or use.shell.call.scope.project) + "/" if "top" in magic else ""
    wild = min([path.index(sign) for sign in "*?[\\" if sign in path], default=-1)
    if "icase" in magic or use.has("--icase-pathspecs"):
        return _under(root + ("/".join(name for name in path.split("/") if name == "..") or "."), path)
    if wild >= 0 and ("*" in path or not use.exists(root + path)):
        return _under(root + (path[: path.rfind("/", 0, wild) + 1] or "."), path)
    path = root + path or "."
    # Git writes only the files that differ, so it might change any file in a folder, but not surely.
    if (
        role == "write"
        and use.subcommands != ("rm",)
        and any(os.path.isdir(t.real) for t in use.locate(path))
    ):
        return _under(path, "")
    return path


def _under(folder: str, pattern: str) -> Unknown:
    from layerperm.analysis.walk import Reach

    # Git's `*` crosses slashes, so only a plain ending narrows the search.
    ending = pattern.rpartition("*")[2]
    narrows = "*" in pattern and ending.startswith(".") and not any(sign in ending for sign in "/?[]\\")
    reach = Reach(includes=["*" + ending] if narrows else [], ignored=False)
    return unknown(pattern or folder, PATH, places=[(folder, reach)])


def _discard(use: Invocation, paths: list[str]) -> None:
    use.change(finding="lost-work", risk="destructive", does="discards uncommitted changes to files")
    if use.has("--pathspec-from-file"):
        paths = [*paths, "."]
    for path in paths:
        use.apply("write", _as_path(use, path, "write") or _under(".", ""))


def _checkout(use: Invocation) -> None:
    operands, separator = use.operands, use.separator
    if separator is not None and operands[separator:]:
        _discard(use, operands[separator:])
    elif use.has("-b", "-B", "--orphan") or separator is not None:
        _switch(use)
    elif len(operands) > 1:
        _discard(use, operands[0 if _is_path(use, operands[0]) else 1 :])
    elif use.has("-2", "-3", "-p", "--pathspec-from-file"):
        _discard(use, operands or ["."])
    elif operands:
        _checkout_one(use, operands[0])
    else:
        _switch(use)


def _checkout_one(use: Invocation, word: str) -> None:
    """A branch wins over a file of the same name."""
    repository = Repository(use)
    if isinstance(word, Unknown):
        is_path = word.shape == PATH
    elif repository.has_branch(word):
        is_path = False
    else:
        is_path = use.exists(word) or word.startswith(":") or any(sign in word for sign in "*?[")
        if not is_path and repository.may_track(word):
            # A file that was deleted comes back, and the branch stays as it is.
            use.apply("write", word)
            repository.check_out(HOLE)
            return
    if is_path:
        _discard(use, [word])
    else:
        _switch(use)


def _switch(use: Invocation) -> None:
    own = use.options[use.global_options :]
    made = [value for name, value in own if name in ("-b", "-B", "-c", "-C", "--orphan")]
    target = (made or use.operands or ["HEAD"])[0]
    if made:
        use.touched_branches = [HOLE if isinstance(target, Unknown) else target]
        resets = any(name in ("-B", "-C") for name, _ in own)
        if resets and (isinstance(target, Unknown) or Repository(use).has_branch(target)):
            use.flag("lost-work", "moves a branch that exists away from its commits", "Use a new name.")
    elif use.has("-d"):
        target = ""
    elif target in ("HEAD", "@"):
        return
    elif use.has("-t", "--no-track") and not isinstance(target, Unknown):
        target = target.removeprefix("refs/").removeprefix("remotes/").partition("/")[2] or HOLE
    Repository(use).check_out(HOLE if target == "-" or "@{" in target else target)


def _restore(use: Invocation) -> None:
    if use.has("-W") or not use.has("-S"):
        _discard(use, use.operands)


def _remove(use: Invocation) -> None:
    if use.has("-f") and not use.has("--cached", "-n"):
        use.flag("lost-work", "deletes files even if they have uncommitted changes", "Leave out `--force`.")


def _grep(use: Invocation) -> None:
    """With only revisions, it searches the whole folder."""
    searched = use.operands if use.has("-e", "-f") else use.operands[1:]
    limited = use.separator is not None and use.separator < len(use.operands) and searched
    if searched and not limited and not any(_is_path(use, word) or ":" in word for word in searched):
        use.apply("read", ".")


def _log(use: Invocation) -> None:
    """`-L RANGE:FILE` prints lines of the file, and `--format=%H` only revisions."""
    for lines in use.values("-L"):
        use.apply("read", lines if isinstance(lines, Unknown) else lines.rpartition(":")[2])
    formats = use.values("--format")
    if formats and formats[-1].rpartition(":")[2] in ("%H", "%h") and use.subcommands == ("log",):
        others = [name for name, _ in use.options[use.global_options :] if not name[1:].isdigit()]
        if _CHOOSES_COMMITS.issuperset([*others, *use.unlisted]) and formats[-1][:-2] in _FORMAT_KINDS:
            use.change(output="word")


def _rev_parse(use: Invocation) -> None:
    if use.unlisted or use.separator is not None:
        use.change(output="text")  # it echoes what it does not know, options included
    elif list(use.words[-2:]) == ["rev-parse", "--show-toplevel"] and (root := Repository(use).root):
        use.printed = root + "\n"
    elif list(use.words[-3:]) == ["rev-parse", "--abbrev-ref", "HEAD"]:
        Repository(use).print_branch()


def _stash(use: Invocation) -> None:
    if use.subcommands[-1] == "branch" and use.operands:
        Repository(use).check_out(use.operands[0])


def _submodule(use: Invocation) -> None:
    if use.subcommands[-1] == "foreach" and use.operands:
        from layerperm.model import Target

        use.run_shell(join_words(use.operands), state=use.state.moved([Target("", "")]))


def _apply(use: Invocation) -> None:
    if use.facts["risk"] != "read_only" and not use.has("--cached"):
        from layerperm.analysis.programs.analysers.git_patches import record_changed_files

        record_changed_files(use)


_ANALYSERS = {
    "checkout": _checkout,
    "switch": _switch,
    "restore": _restore,
    "rm": _remove,
    "grep": _grep,
    "log": _log,
    "show": _log,
    "rev-parse": _rev_parse,
    "stash": _stash,
    "submodule": _submodule,
    "apply": _apply,
    "am": _apply,
}
