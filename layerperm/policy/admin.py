"""Loads the admin files of layers 1 and 2, and checks that only their owner can change them (law 14)."""

from __future__ import annotations

import os
import stat
import sys

from layerperm.model import is_within
from layerperm.policy import presets, snapshot
from layerperm.policy.source import Source
from layerperm.policy.watch import Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from layerperm.model import Layer
    from layerperm.policy.place import Place
    from layerperm.policy.snapshot import Compiled

ADMIN_LAYERS: tuple[Layer, ...] = ("enterprise", "org")


def own_folder(system_root: str) -> str:
    name = "Library/Application Support/layerperm" if sys.platform == "darwin" else "etc/layerperm"
    return os.path.join(system_root, name)


def claude_folder(system_root: str) -> str:
    name = "Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "etc/claude-code"
    return os.path.join(system_root, name)


def snapshot_folder(system_root: str) -> str:
    return os.path.join(own_folder(system_root), "compiled")


def admin_sources(place: Place) -> list[Source]:
    own, claude = own_folder(place.system_root), claude_folder(place.system_root)
    sources: list[Source] = []
    if place.watch.exists(own):
        for layer in ADMIN_LAYERS:
            sources += _layer(place, layer, f"{own}/{layer}")
        # Whoever can write the folder can take files out of it.
        if not sources and (fault := unsafe(own, place)):
            sources.append(Source("enterprise", own, snapshot.failed(own, fault), place.project))
    if place.watch.exists(claude):
        sources += _family(place, "enterprise", f"{claude}/managed-settings", ".json")
    return sources


def _layer(place: Place, layer: Layer, stem: str) -> list[Source]:
    """A layer's files, held against its manifest. A fault seen while `lock` swaps them is no fault."""
    manifest = stem + ".lock"
    while True:
        recorded = _manifest_text(manifest, place)
        sources = list(_family(place, layer, stem, ".toml"))
        if recorded is not None:
            from layerperm.policy.locking.manifest import breach

            main = next((source.compiled for source in sources if source.path == stem + ".toml"), None)
            file, fault = manifest, unsafe(manifest, place)
            if not fault:
                file, fault = breach(recorded, stem, main)
            if fault:
                sources.insert(0, Source(layer, file, snapshot.failed(file, fault), place.project))
        if not any(source.problems for source in sources) or _manifest_text(manifest, place) == recorded:
            return sources
        place.watch.expire()


def _manifest_text(path: str, place: Place) -> bytes | None:
    try:
        return place.watch.read(path) if place.watch.exists(path) else None
    except Unreadable:
        return b""


def _family(place: Place, layer: Layer, stem: str, suffix: str) -> Iterator[Source]:
    """A main file and its drop-ins."""
    files = [stem + suffix] if place.watch.exists(stem + suffix) else []
    drop_ins = f"{stem}.d"
    if place.watch.exists(drop_ins):
        fault = unsafe(drop_ins, place)
        try:
            names = sorted(os.listdir(drop_ins))
            files += [
                f"{drop_ins}/{name}" for name in names if name.lower().endswith(suffix) and name[0] != "."
            ]
        except OSError as error:
            fault = f"it cannot be listed ({error.strerror}); make it a folder that all can read"
        if fault:
            yield Source(layer, drop_ins, snapshot.failed(drop_ins, fault), place.project)
    for file in files:
        yield Source(layer, file, _checked(file, place), place.project)


def _checked(file: str, place: Place) -> Compiled:
    try:
        data = place.watch.read(file)
    except Unreadable as error:
        return snapshot.failed(file, str(error))
    if fault := unsafe(file, place):
        return snapshot.failed(file, fault)
    kept_at = snapshot.path_of(snapshot_folder(place.system_root), file, admin=True)
    believed = os.path.exists(kept_at) and not unsafe(kept_at, place)
    compiled = snapshot.compiled(file, data, True, place.watch, kept_at if believed else "", keep=False)
    for extended in compiled["inputs"]:
        # Presets are trusted as far as the code beside them is.
        if (
            extended != file
            and not is_within(extended, presets.folder())
            and (fault := unsafe(extended, place))
        ):
            return snapshot.failed(extended, fault)
    return compiled


def unsafe(path: str, place: Place) -> str:
    """Why someone other than the system root's owner could change this path; empty if nobody could."""
    root = place.system_root
    try:
        owner = os.stat(root).st_uid
        for step in _steps(path, root):
            place.watch.note(step)
            status = os.stat(step)
            shared = (
                step != path
                and not is_within(step, root.rstrip("/") + "/etc")
                and status.st_mode & stat.S_ISVTX
            )
            it = "it" if step == path else step
            if status.st_uid not in (owner, 0):
                return f"{it} belongs to user {status.st_uid}, not {owner}; run `chown {owner} {step}`"
            if status.st_mode & 0o022 and not shared:
                return f"{it} is writable by group or others; run `chmod go-w {step}`"
    except OSError as error:
        return f"it cannot be checked ({error.strerror}); restore it"
    return ""


def _steps(path: str, root: str) -> list[str]:
    """The path, each folder above it up to the root, and the same for wherever a link among them leads."""
    steps: dict[str, None] = {}
    pending = [path]
    while pending and len(steps) < 256:
        step = pending.pop()
        if step not in steps and not is_within(root, step):
            steps[step] = None
            pending.append(os.path.dirname(step))
            if os.path.islink(step):
                pending.append(
                    os.path.normpath(os.path.join(os.path.realpath(pending[-1]), os.readlink(step)))
                )
    return list(steps)
