"""Records the roles that name a path."""

from __future__ import annotations

import os

from layerperm.analysis import hazards
from layerperm.analysis.findings import finding
from layerperm.analysis.shell.streams import Stream
from layerperm.analysis.values import NUMBER, PATH, PIPE, Unknown, outline, unknown
from layerperm.model import HOLE, Target, is_within
from layerperm.secret_names import is_secret_file
from layerperm.wildcard import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.walk import Reach
    from layerperm.model import Kind

    Roles = Sequence[tuple[str, str]]

_READS = frozenset(("read", "pattern-file", "stat", "list", "copy", "move"))
ROLES = _READS | {"into", "write", "folder", "fill", "delete", "revision"}
STREAMS = frozenset(
    (
        "/dev/null",
        "/dev/stdin",
        "/dev/stdout",
        "/dev/stderr",
        "/dev/tty",
        "/dev/fd/0",
        "/dev/fd/1",
        "/dev/fd/2",
    )
)
_SOURCES = frozenset(("/dev/zero", "/dev/random", "/dev/urandom"))


class Entry(str):
    """A name that a lone `*` expanded to; `folder` is where, as written."""

    folder = "."


def record(use: Invocation, role: str, value: str, roles: Roles) -> None:
    """Record one path. `roles` are all those of the command, which may narrow or feed this one."""
    is_no_file = value in STREAMS or (role in _READS and (value == "-" or value in _SOURCES)) or not value
    if is_no_file and role != "delete" and role != "move":
        return
    if type(value) is Unknown and value.shape == PIPE:
        return
    if use.state.remote:
        _record_remote(use, role, value)
    elif role == "revision":
        _record_revision(use, value)
    elif role == "into":
        _record_destination(use, value, roles)
    elif role in _READS:
        _record_read(use, role, value, roles)
        if role == "move":
            _record_change(use, role, value, roles)
    elif value != "-" or role != "write" or use.name in ("tee", "touch"):
        _record_change(use, role, value, roles)


def reach_of(use: Invocation, roles: Roles) -> Reach:
    from layerperm.analysis.walk import Reach

    includes, excludes, folders = [], [], []
    for role, value in roles:
        if role == "include" and not value.startswith("!"):
            includes.append("*" if type(value) is Unknown else value)
        elif type(value) is Unknown:
            continue
        elif role == "include":
            excludes.append(value[1:])
            folders.append(value[1:].removesuffix("/**").rstrip("/"))
        elif role == "exclude":
            excludes.append(value)
        elif role == "exclude-folder":
            folders.append(value)
    facts = use.facts
    return Reach(
        includes or facts.get("only", ()),
        excludes,
        folders,
        facts.get("hidden", True),
        facts.get("ignored", True),
        facts.get("follows", False),
        narrowed="only" in facts,
    )


def _targets(use: Invocation, value: str, reach: Reach | None, thorough: bool, listing: bool) -> list[Target]:
    call = use.shell.call
    if type(value) is not Unknown:
        targets = use.locate(value)
        return [call.tree(target, reach, thorough, listing) for target in targets] if reach else targets

    places = value.places if value.shape == PATH else ()
    if value.shape in (NUMBER, "word") and not value.sources and ".." not in value.outline:
        folder, slash, name = value.outline.rpartition("/")
        if HOLE not in folder and not value.outline.startswith(HOLE + "/"):
            places = [(folder or (slash or "."), _named_like(name))]
    if not places:
        return [Target("", "")]
    # A name from a listing may be a link, and with recursion it may be a folder.
    return [
        call.tree(target, narrowed.opened(reach is not None), False, listing)
        for folder, narrowed in places
        for target in use.locate(folder)
    ]


def _named_like(outline: str) -> Reach:
    """The files that a name with unknown words in it can be. Such a word may hold a slash."""
    from layerperm.analysis.walk import Reach

    pieces = outline.lower().split(HOLE)

    def test(relative: str, is_folder: bool) -> tuple[bool, bool]:
        below = relative[1:].lower()
        return fits(pieces, below), is_folder and below.startswith(pieces[0])

    return Reach(includes=[outline.replace(HOLE, "*")], test=test)


def _record_read(use: Invocation, role: str, value: str, roles: Roles) -> None:
    facts = use.facts
    whole = role == "copy" or role == "move"
    listing = role == "list" or role == "stat"
    reach = reach_of(use, roles) if whole or (facts.get("recursive") and role in ("read", "list")) else None
    shown = not listing and facts.get("prints", True)
    for target in _targets(use, value, reach, whole, listing):
        if use.shell.call.read(target, use, use.action.span, shown).findings:
            use.reveals = True
    use.action.carrier = True
    if facts.get("output") == "paths" and role != "pattern-file":
        from layerperm.analysis.walk import Reach

        if isinstance(value, Unknown):
            found = list(value.places) if value.shape == PATH else [(value, Reach())]
            use.places = [*use.places, *((folder, each.opened(bool(reach))) for folder, each in found)]
        else:
            use.places = [*use.places, (value, reach or Reach())]
            if role == "list" and not reach and any(os.path.isdir(each.real) for each in use.locate(value)):
                use.places = [*use.places, (".", Reach())]  # names are printed without their folder


def _record_change(use: Invocation, role: str, value: str, roles: Roles) -> None:
    call = use.shell.call
    kind: Kind = "delete" if role in ("delete", "move") else "write"
    sweeping = role == "move" or (bool(use.facts.get("recursive")) and role in ("write", "delete"))
    reach = reach_of(use, roles) if sweeping or role == "fill" else None
    if type(value) is Entry and sweeping and role != "move":
        for folder in use.locate(value.folder):
            if folder.real and hazards.is_vital(folder.real, call.scope):
                call.change(kind, folder, use, use.action.span, wipes=True)
    for target in _targets(use, value, reach, sweeping, False):
        if kind == "delete" and target.path != target.real and not value.endswith("/"):
            target = _link_itself(use, target, value)
        target.makes_folder = role in ("folder", "fill")
        everything = target.recursive and not target.reach.narrowed  # type: ignore[attr-defined]
        # Git can bring back what `git rm -r .` takes, and the like: only a real loss is a wipe.
        loses = kind == "write" or role == "move" or use.action.risk == "destructive"
        wipes = everything and (sweeping or kind == "delete") and loses and use.name != "git"
        action = call.change(kind, target, use, use.action.span, wipes)
        if role == "delete":
            for found in use.action.findings:
                if found.risk == "destructive":
                    action.add(found)
        if role == "folder":
            use.shell.made_folders.add(target.real)
        elif role == "write" and target.real:
            use.shell.written[target.real] = Stream([use])
    use.action.carrier = True


def _link_itself(use: Invocation, target: Target, value: str) -> Target:
    """Deleting a link leaves alone what it leads to."""
    folder, slash, name = value.rpartition("/")
    if type(value) is Unknown or name in (".", "..") or len(use.state.cwds) > 1:
        return target
    (parent,) = use.locate(folder + slash or ".")
    real = f"{parent.real.rstrip('/')}/{name}"
    return Target(target.path, real) if os.path.islink(real) else target


def _record_destination(use: Invocation, value: str, roles: Roles) -> None:
    from layerperm.analysis.walk import Reach

    call, span = use.shell.call, use.action.span
    sources = [source for role, source in roles if role in ("copy", "move", "read", "stat", "remote")]
    if type(value) is Unknown:
        _record_change(use, "write", value, roles)
        return
    for folder in use.locate(value):
        is_folder = os.path.isdir(folder.real) or folder.real in use.shell.made_folders
        surely_folder = is_folder or value.endswith("/") or len(sources) > 1
        # With -T and its like an existing folder is itself the copy.
        replaced = use.has("-T", "--no-target-directory") or not surely_folder or not sources
        names = ["."] if replaced else []
        for source in sources if surely_folder else ():
            name = outline(source).rstrip("/").rpartition("/")[2].rpartition(":")[2]
            names.append("." if use.name == "rsync" and source.endswith("/") else name or ".")
        for name in dict.fromkeys(names):
            if HOLE in name:
                call.change("write", call.tree(folder, Reach()), use, span)
                continue
            target = call.disk.locate(name, folder)
            if os.path.isdir(target.real):
                target = call.tree(target, Reach())
            else:
                target.makes_folder = any(os.path.isdir(t.real) for each in sources for t in use.locate(each))
            call.change("write", target, use, span)
    use.action.carrier = True


def _record_revision(use: Invocation, value: str) -> None:
    text = outline(value)
    is_path = use.separator is not None and value in use.operands[use.separator :]
    revision, colon, path = text.partition(":")
    if colon and not is_path and not revision.count("{") > revision.count("}"):
        if not revision and path[:2] in ("0:", "1:", "2:", "3:"):
            path = path[2:]
        if path and (revision or path[0] not in "/!^("):
            # Such a path starts at the repository's root, unless it says otherwise.
            root = "" if path.startswith(("./", "../")) else use.shell.call.scope.project + "/"
            if HOLE in path:
                _record_read(use, "read", _anywhere_in(root or "."), ())
            else:
                _record_read(use, "read", root + path, ())
    elif type(value) is Unknown:
        if value.shape == PATH or (is_path and value.shape != "word"):
            _record_read(use, "read", value if value.shape == PATH else _anywhere_in("."), ())
    elif (is_path or use.exists(value)) and not value.startswith(":"):
        _record_read(use, "read", value, ())


def _anywhere_in(folder: str) -> Unknown:
    from layerperm.analysis.walk import Reach

    return unknown("?", PATH, places=[(folder, Reach(ignored=False))])


def _record_remote(use: Invocation, role: str, value: str) -> None:
    """A path on another machine is none of ours, but a secret is a secret anywhere."""
    use.mention(value)
    if role not in _READS or role == "move":
        use.raise_risk("write")
    elif role in ("read", "copy") and is_secret_file("/" + value, "/~"):
        use.flag("secret", f"reads the secret file {value}", subject=value)


def work_in_folder(use: Invocation) -> None:
    """A program that works on its folder reads it, which matters once that is not the project's root."""
    call = use.shell.call
    for folder in use.state.cwds:
        if folder.real != call.scope.project and not use.state.remote:
            call.read(folder, use, use.action.span, shown=False)


def _grants(use: Invocation) -> bool:
    return use.facts.get("finding") in ("tamper", "protected")


def check_mention(use: Invocation, word: str) -> None:
    """A program that is handed a secret or layerperm's own files may do anything with them."""
    scope = use.shell.call.scope
    if use.state.remote or type(word) is Unknown:
        return
    if word.rpartition("/")[2].partition("@")[0] == "layerperm" and word in use.words[1:-1]:
        after = use.words[use.words.index(word, 1) + 1 :]
        if after[0] in use.imagine(["layerperm"]).facts["sub"] and _grants(
            use.imagine(["layerperm", *after])
        ):
            use.flag("protected", f"might run layerperm {after[0]}")
    if "layerperm" in word or ".claude/settings" in word:
        for target in use.paths_in([word]):
            real = target.real.lower()
            if real in scope.protected or any(is_within(real, each) for each in scope.sealed):
                use.action.add(finding("protected", f"might change {target.path}", target.real))
                break
        else:
            if "/.layerperm" in word:
                use.flag("protected", "might change layerperm's own state")
    elif len(word) < 256 and word[:1] != "-" and is_secret_file("/" + word, scope.home) and use.exists(word):
        use.flag("secret", f"is handed the secret file {word}", subject=use.locate(word)[0].real)
