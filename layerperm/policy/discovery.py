"""Finds the files of layers 3 and 4: the project's, and the user's own."""

from __future__ import annotations

import os

from layerperm.policy import snapshot
from layerperm.policy.source import Source
from layerperm.policy.watch import Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from layerperm.model import Layer
    from layerperm.policy.place import Place

LOCAL_SETTINGS = ".claude/settings.local.json"


def user_policy(home: str) -> str:
    return os.path.join(home, ".claude", "layerperm.toml")


def read_source(
    layer: Layer, file: str, place: Place, here: str, slash: str = "", cache: bool = True
) -> Source:
    """A file as a source. The user's snapshots are never used for an admin layer."""
    admin = layer in ("enterprise", "org")
    kept_at = snapshot.path_of(place.cache, file, admin) if cache and place.cache and not admin else ""
    try:
        compiled = snapshot.compiled(file, place.watch.read(file), admin, place.watch, kept_at)
    except Unreadable as error:
        compiled = snapshot.failed(file, str(error))
    return Source(layer, file, compiled, here, slash)


def repository_sources(place: Place) -> list[Source]:
    sources: dict[str, Source] = {}
    for folder in dict.fromkeys([place.project, place.start]):
        for source in _in_folder(folder, place):
            source.trust_folder = folder
            sources[source.path] = source
    local = f"{place.checkout}/{LOCAL_SETTINGS}"
    if local not in sources and place.checkout != place.project and place.watch.exists(local):
        sources[local] = read_source("claude", local, place, place.start)
        sources[local].trust_folder = place.project
    # Otherwise `git init` in a subfolder would shed the rules around it.
    for folder in place.enclosing:
        for source in _in_folder(folder, place):
            source.silenced = "belongs to an enclosing project"
            sources.setdefault(source.path, source)
    return list(sources.values())


def _in_folder(folder: str, place: Place) -> Iterator[Source]:
    exists, top = place.watch.exists, folder.rstrip("/")
    if exists(f"{top}/layerperm.toml"):
        yield read_source("project", f"{top}/layerperm.toml", place, folder)
    if not exists(f"{top}/.claude"):
        return
    if not os.path.isdir(f"{top}/.claude"):
        yield read_source("claude", f"{top}/.claude", place, folder)
        return
    # In the home folder these two are the user's own.
    for name in ("settings.json", "layerperm.toml") if folder != place.home else ():
        if exists(f"{top}/.claude/{name}"):
            yield read_source("claude", f"{top}/.claude/{name}", place, folder)
    if exists(f"{top}/{LOCAL_SETTINGS}"):
        yield read_source(
            "claude", f"{top}/{LOCAL_SETTINGS}", place, place.start if folder == place.project else folder
        )


def user_sources(place: Place, from_environment: bool) -> list[Source]:
    """The user's files. Those that only the environment points to can restrict, but not grant."""
    own = os.path.dirname(user_policy(place.home))
    folders = {own: ""}
    named = {"CLAUDE_CONFIG_DIR": "", "HOME": "/.claude"} if from_environment else {"CLAUDE_CONFIG_DIR": ""}
    for variable, below in named.items():
        if value := os.environ.get(variable):
            folders.setdefault(os.path.realpath(value) + below, f"is named only by ${variable}")
    sources = []
    for folder, silenced in folders.items():
        for name, here, slash in (
            ("settings.json", place.start, folder),
            ("layerperm.toml", place.project, ""),
        ):
            if place.watch.exists(f"{folder}/{name}"):
                sources.append(read_source("claude", f"{folder}/{name}", place, here, slash))
                sources[-1].silenced = silenced
    return sources
