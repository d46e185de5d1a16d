"""Which branches a git command changes, from its refspecs and operands."""

from __future__ import annotations

from layerperm.analysis.programs.analysers.git_repository import Repository
from layerperm.analysis.values import Unknown, outline
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

#: The note that an earlier command changed where pushes go.
PUSH_SETTINGS = "push settings"
_OFF = ("false", "no", "off", "0", "")


def _branches(ref: str) -> list[str]:
    """The branch that a ref names; none for a tag or the like."""
    ref = outline(ref)
    if ref.startswith(("refs/tags/", "tags/", "refs/notes/", "refs/remotes/", "refs/for/")):
        return []
    if HOLE in ref or "*" in ref or "@{" in ref or ref in ("HEAD", ""):
        return [HOLE]
    if ref.startswith("refs/") and not ref.startswith("refs/heads/"):
        return []
    return [ref.removeprefix("refs/").removeprefix("heads/")]


def _push(use: Invocation) -> None:
    repository = Repository(use)
    settings = repository.settings()
    refspecs = _without_tags([outline(word) for word in use.operands[1:]])
    configured = [value for key, value in settings if key.startswith("remote.") and key.endswith(".push")]
    everything = use.has("--all", "--mirror")
    branches = [HOLE] if everything or any(_may_split(word) for word in use.operands[:1]) else []
    if len(use.operands) < 2 and not everything and not use.has("--tags"):
        refspecs = ["HEAD", *configured]
        if dict(settings).get("push.default") in ("matching", HOLE):
            branches.append(HOLE)
        for key, value in settings:
            if key.startswith("remote.") and key.endswith(".mirror") and value.lower() not in _OFF:
                refspecs.append("+refs/*:refs/*")
    for refspec in refspecs:
        source, colon, destination = refspec.removeprefix("+").rpartition(":")
        if colon:
            branches += _branches(destination)
            if destination.startswith(("heads/", "tags/")):
                # Where the remote has no such ref, git makes a branch of the whole name.
                branches += _branches(f"refs/heads/{destination}")
        else:
            names = repository.checked_out() if destination in ("HEAD", "@") else _branches(destination)
            branches += names
            for name in names:
                for mapped in _mappings(name, settings, configured):
                    branches += _branches(mapped.rpartition(":")[2])
                    _flag_force(use, mapped)
            if use.recall(PUSH_SETTINGS) is not None:
                branches.append(HOLE)
        _flag_force(use, refspec)
        if colon and destination and not source:
            use.flag("force-push", "deletes a ref on the remote", "Leave the branch for the user to delete.")
    use.touched_branches = list(dict.fromkeys(branches))


def _may_split(word: str) -> bool:
    return isinstance(word, Unknown) and word.splits


def _flag_force(use: Invocation, refspec: str) -> None:
    if refspec.startswith("+") and not any(found.name == "force-push" for found in use.action.findings):
        use.flag("force-push", "overwrites history on the remote")


def _without_tags(refspecs: list[str]) -> list[str]:
    """`tag NAME` is short for a tag's refspec, and `^REF` only leaves something out."""
    words = iter(refspecs)
    return [f"refs/tags/{next(words, '')}" if word == "tag" else word for word in words if word[:1] != "^"]


def _mappings(branch: str, settings: list[tuple[str, str]], configured: list[str]) -> list[str]:
    """The refspecs by which settings send a branch somewhere else."""
    found = []
    for refspec in configured:
        source = _branches(refspec.removeprefix("+").partition(":")[0])
        if source in ([branch], [HOLE]):
            found.append(refspec)
    values = dict(settings)
    if values.get("push.default") in ("upstream", "tracking", HOLE):
        found.append(values.get(f"branch.{branch}.merge".lower(), HOLE))
    return found


def _fetch(use: Invocation) -> None:
    """A refspec with a destination moves a local branch."""
    branches = list(use.touched_branches)
    for refspec in (*use.operands[1:], *use.values("--refmap")):
        _, colon, destination = outline(refspec).rpartition(":")
        if colon and destination:
            branches += _branches(destination)
            if _branches(destination) and (refspec.startswith("+") or use.has("-f")):
                use.flag("lost-work", "overwrites a local branch", "Fetch without `+` or `--force`.")
    use.touched_branches = branches


def _branch(use: Invocation) -> None:
    if use.has("--show-current"):
        Repository(use).print_branch()
    if use.facts["risk"] == "read_only":
        return
    own = {name for name, _ in use.options[use.global_options :]}
    names = [branch for operand in use.operands for branch in _branches(operand)]
    if "-d" in own and "-f" in own and "-D" not in own:
        use.flag("lost-work", "deletes a branch even if it is not merged", "Leave out `--force`.")
    if own & {"-m", "-M"}:
        repository = Repository(use)
        current = repository.checked_out()
        if len(names) == 1:
            names = current + names
        if names and names[:1] == current:
            repository.check_out(names[-1])
    elif own & {"-c", "-C"}:
        names = names[-1:]
    elif own & {"-u", "--unset-upstream", "--edit-description"}:
        names = []
        use.remember(PUSH_SETTINGS, HOLE)
    elif not own & {"-d", "-D"}:
        names = names[:1]
    use.touched_branches = names


def _rebase(use: Invocation) -> None:
    """`git rebase UPSTREAM BRANCH` checks the branch out first."""
    repository = Repository(use)
    named = use.operands[0 if use.has("--root") else 1 :]
    if named and named[0] not in ("HEAD", "@"):
        use.touched_branches = _branches(named[0])
        repository.check_out("".join(use.touched_branches))
    else:
        use.touched_branches = repository.checked_out()


def _update_ref(use: Invocation) -> None:
    ref = use.operands[0] if use.operands else HOLE
    use.touched_branches = Repository(use).checked_out() if ref == "HEAD" else _branches(ref)


def _symbolic_ref(use: Invocation) -> None:
    if len(use.operands) == 1 and not use.has("-d") and not _may_split(use.operands[0]):
        use.change(risk="read_only")
    elif len(use.operands) == 2:
        name, target = use.operands
        if name != "HEAD":
            use.touched_branches = _branches(name) + _branches(target)
        Repository(use).check_out("".join(_branches(target)) if name == "HEAD" else HOLE)


ANALYSERS = {
    "push": _push,
    "fetch": _fetch,
    "pull": _fetch,
    "branch": _branch,
    "rebase": _rebase,
    "update-ref": _update_ref,
    "symbolic-ref": _symbolic_ref,
}
