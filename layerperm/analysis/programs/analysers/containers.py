"""The paths of this machine that a container is given."""

from __future__ import annotations

from layerperm.analysis.values import Unknown, outline
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def mounts(use: Invocation) -> None:
    for volume in use.values("-v"):
        source, *rest = outline(volume).split(":")
        # Anything else is a named volume, or a folder inside the container.
        if HOLE in source or (rest and source.startswith(("/", ".", "~"))):
            _share(use, source, read_only=len(rest) > 1 and "ro" in rest[-1].split(","))
    for mount in use.values("--mount"):
        fields = {key: value for key, _, value in (part.partition("=") for part in outline(mount).split(","))}
        if fields.get("type", HOLE if isinstance(mount, Unknown) else "") in ("bind", HOLE):
            source = fields.get("source") or fields.get("src") or HOLE
            _share(use, source, read_only=fields.get("readonly", fields.get("ro")) in ("", "true", "1"))


def _share(use: Invocation, source: str, read_only: bool) -> None:
    if source.endswith(("docker.sock", "podman.sock", "containerd.sock")):
        use.flag("privilege", "gives a container control of all containers")
        return
    path = Unknown(source.replace(HOLE, "?")) if HOLE in source else source
    use.apply("read", path)
    if not read_only:
        use.apply("write", path)


def copy(use: Invocation) -> None:
    """One operand is `container:path`, and the other is here."""
    for role, word in zip(("copy", "fill"), use.operands, strict=False):
        container, colon, _ = outline(word).partition(":")
        if (not colon or container.startswith(("/", "."))) and word != "-":
            use.apply(role, word)
