"""The paths of this machine that a container is given, and what is shown of it."""

from __future__ import annotations

import os

from layerperm.analysis.hazards import is_vital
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
    scope = use.shell.call.scope
    for folder in use.locate(path):
        if (
            folder.real not in ("", scope.project)
            and is_vital(folder.real, scope)
            and os.path.isdir(folder.real)
        ):
            use.flag(
                "privilege", f"gives a container all of {folder.path}", "Mount only the folder that it needs."
            )
    use.apply("read", path)
    if not read_only:
        use.apply("write", path)


def inspect(use: Invocation) -> None:
    """A container's description holds its variables, unless a template picks other fields."""
    templates = use.values("--format")
    if use.values("--type") not in (["image"], ["network"], ["volume"]) and (
        not templates or any(map(_may_show_variables, templates))
    ):
        hint = "Pick what you need, as with `--format '{{.State.Status}}'`."
        use.flag("secret", "prints a container's variables", hint)


def _may_show_variables(template: str) -> bool:
    if isinstance(template, Unknown) or "{{" not in template:
        return True
    words = "".join(sign if sign.isalnum() or sign in ".$" else " " for sign in template.lower()).split()
    wholes = (".config", ".spec", ".tasktemplate", ".containerspec", ".env", "$")
    return any(word.endswith(wholes) for word in words) or ("." in words and "range" not in words)


def copy(use: Invocation) -> None:
    """One operand is `container:path`, and the other is here."""
    for role, word in zip(("copy", "fill"), use.operands, strict=False):
        container, colon, _ = outline(word).partition(":")
        if (not colon or container.startswith(("/", "."))) and word != "-":
            use.apply(role, word)
