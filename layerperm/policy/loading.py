"""Gathers the sources that the arguments of `Engine.load` name or imply."""

from __future__ import annotations

import os
import sys

from layerperm.policy import admin, discovery, snapshot
from layerperm.policy.layers import Policy
from layerperm.policy.modes import MODES, mode_named
from layerperm.policy.place import Place, account_home
from layerperm.policy.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from layerperm.model import Layer


def load_policy(**options: Any) -> Policy:
    try:
        return _load(**options)
    except Exception as error:  # the admin layers may not have been read, so everything is denied
        message = (
            f"policy cannot be loaded ({type(error).__name__}: {error}); check the arguments and folders"
        )
        place = Place(os.sep + "nonexistent", os.sep + "nonexistent", os.sep, climb=False)
        place.watch.expire()
        return Policy(place, [_failed("enterprise", "layerperm", message, place)])


def table_source(layer: Layer, name: str, table: Mapping[str, Any], place: Place) -> Source:
    """Policy given as data, in the shape of a policy file."""
    from layerperm.policy.compiler.sources import compile_table

    compiled = compile_table(table, name, layer in admin.ADMIN_LAYERS)
    for extended in compiled["inputs"]:
        place.watch.note(extended)
    return Source(layer, name, compiled, place.project)


def sealing(path: str, place: Place) -> Source:
    """A source that says nothing, but that no call may change this file."""
    return Source("session", "", {"problems": [], "meaning": "", "sealed": [path]}, place.project)


def find_place(project: Any, home: Any, system_root: Any, climb: bool) -> Place:
    """The roots that these arguments of `Engine.load` mean."""
    if sys.platform == "win32":
        raise OSError("layerperm cannot check paths and owners on native Windows; run it under WSL")
    try:
        start = _path(project or os.curdir)
    except FileNotFoundError:
        raise OSError("the current folder has been deleted") from None
    return Place(start, _path(home or account_home()), _path(system_root or "/"), climb)


def _load(
    project: Any,
    home: Any,
    system_root: Any,
    enterprise: Any,
    org: Any,
    allowed_tools: Any,
    disallowed_tools: Any,
    mode: Any,
    tools: Any,
    trust_project: bool,
    policy: Any,
    discover: bool,
    require_admin: bool,
) -> Policy:
    place = find_place(project, home, system_root, climb=discover)
    sources = admin.admin_sources(place)
    own = admin.own_folder(place.system_root)
    if require_admin and not any(source.path.startswith(own + "/") for source in sources):
        sources.append(
            _failed("enterprise", own, "this machine must have admin policy; run `layerperm lock`", place)
        )
    for layer, files in zip(admin.ADMIN_LAYERS, (enterprise, org), strict=True):
        sources += [
            discovery.read_source(layer, _path(file), place, place.project) for file in _listed(files)
        ]
    if not os.path.isdir(place.start):
        message = "there is no such folder; name the project's folder"
        sources.append(_failed("project", _path(project or os.curdir), message, place))
    if discover:
        sources += discovery.repository_sources(place)
        sources += discovery.user_sources(place, from_environment=not home)
    if hasattr(policy, "items"):
        sources.append(table_source("project", "policy", policy, place))
    elif policy is not None:
        sources.append(discovery.read_source("project", _path(policy), place, place.project, cache=discover))
    if not trust_project and any(source.trust_folder for source in sources):
        from layerperm.policy import trust

        trust.apply(sources, place)
    cache = place.cache * discover
    sources += _session(_listed(allowed_tools), _listed(disallowed_tools), mode, tools, place, cache)
    return Policy(place, sources, (mode and mode_named(mode)) or "default")


def _session(
    allowed: list[Any], disallowed: list[Any], mode: Any, tools: Any, place: Place, cache: str
) -> Iterator[Source]:
    if allowed or disallowed:
        flags = snapshot.of_session("compile_flags", (allowed, disallowed), cache)
        yield Source("session", "flags", flags, place.start)
    if mode and (name := mode_named(mode)) is None:
        yield _failed("session", "--mode", f"{mode!r} is not a mode; use one of {', '.join(MODES)}", place)
    elif mode and name and name not in ("default", "auto", "dontAsk"):
        yield Source("session", "--mode", snapshot.of_session("compile_mode", (name,), cache), place.start)
    if tools:
        declared = {key: {"risk": value} if isinstance(value, str) else value for key, value in tools.items()}
        yield table_source("session", "tools", {"tool": declared}, place)


def _failed(layer: Layer, name: str, message: str, place: Place) -> Source:
    return Source(layer, "", snapshot.failed(name, message), place.project)


def _path(value: Any) -> str:
    return os.path.abspath(os.fsdecode(value))


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return [value] if isinstance(value, str | bytes | os.PathLike) else list(value)
