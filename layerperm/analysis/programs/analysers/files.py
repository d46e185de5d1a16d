"""What the facts of chmod, rsync, basename and dirname cannot say."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def chmod(use: Invocation) -> None:
    """A mode such as `-x` or `-644` looks like an option, and then every operand is a path."""
    if use.unlisted or any(name[1:].isdigit() for name, _ in use.options):
        use.change(operands=[(("write",), "*")])


def rsync(use: Invocation) -> None:
    """Mirroring a folder's contents can empty the destination itself."""
    if not use.has("--delete") or use.has("-n", "--exclude", "--exclude-from", "-f") or not use.operands:
        return
    *sources, destination = use.operands
    if ":" not in destination and any(source.endswith(("/", "/.")) or source == "." for source in sources):
        use.change(recursive=True)
        use.apply("delete", destination)


def path_part(use: Invocation) -> None:
    """What `basename` or `dirname` prints for one known path."""
    if use.known and len(use.words) == 2 and len(use.operands) == 1 and not use.inert:
        folder, slash, name = use.operands[0].rstrip("/").rpartition("/")
        if name:
            parent = folder.rstrip("/") or slash or "."
            use.printed = (name if use.name == "basename" else parent) + "\n"
