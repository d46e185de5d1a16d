"""The files that `git apply` and `git am` change, where the patch can be read beforehand."""

from __future__ import annotations

from layerperm.analysis.programs.analysers.git_repository import Repository, read_text
from layerperm.analysis.values import Unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_RENAMES = ("rename from ", "rename to ", "copy to ")


def record_changed_files(use: Invocation) -> None:
    root = Repository(use).root or use.shell.call.scope.project
    depth = [*use.values("-p")[-1:], "1"][0]
    prefix = "".join(f"{folder}/" for folder in use.values("--directory")[-1:])
    for patch in _patches(use):
        if isinstance(patch, Unknown) or not depth.isdecimal():
            use.opaque("applies a patch that is not known")
            continue
        # Paths in git's own format start at the root; those of a plain diff start here.
        base = f"{root}/" if "diff --git " in patch else ""
        for name in dict.fromkeys(_names(patch, int(depth[:4]))):
            # A quoted name has escapes in it.
            use.apply("write", Unknown(name) if name.endswith('"') else base + prefix + name)


def _patches(use: Invocation) -> list[str]:
    files = [name for name in use.operands if name != "-"]
    patches = []
    if use.stdin and (len(files) < len(use.operands) or not files):
        if use.stdin.file:
            files.append(use.stdin.file)
        else:
            patches.append(use.stdin.text())
    for name in files:
        for target in use.locate(name):
            patches.append(read_text(target.real) if target.real else Unknown(name))
            if target.real in use.shell.written:
                patches.append(use.shell.written[target.real].text())
    return patches


def _names(patch: str, depth: int) -> list[str]:
    names = []
    previous = ""
    for line in patch.replace("\r\n", "\n").split("\n"):
        headers = []
        if line.startswith("+++ ") and previous.startswith("--- "):
            headers = [previous[4:], line[4:]]
        elif line.startswith("diff --git "):
            # Only this line names a file that is empty, is binary or changes its mode.
            both = line.removeprefix("diff --git ")
            old, new = both[: len(both) // 2], both[len(both) // 2 + 1 :]
            headers = [new] if old.split("/", depth)[-1] == new.split("/", depth)[-1] else []
        elif line.startswith(_RENAMES):
            names.append(line.split(" ", 2)[2].split("/", max(depth - 1, 0))[-1])
        names += [
            each.partition("\t")[0].split("/", depth)[-1] for each in headers if each[:9] != "/dev/null"
        ]
        previous = line
    return names
