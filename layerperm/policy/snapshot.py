"""Keeps compiled files, so that a load needs neither pydantic nor pathspec. A snapshot is only a cache."""

from __future__ import annotations

import os

from layerperm import __version__
from layerperm.files import digest, read_cache, write_cache
from layerperm.policy.watch import Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from layerperm.policy.watch import Watch

    #: What `compiler.builder.Builder.finish` returns.
    Compiled = dict[str, Any]

#: Raise it whenever the compiler's output changes.
FORMAT = 4


def path_of(folder: str, file: str, admin: bool) -> str:
    name = digest(f"{FORMAT} {__version__} {admin} {file}".encode(errors="surrogateescape"))
    return os.path.join(folder, name[:32])


def compiled(
    file: str, data: bytes, admin: bool, watch: Watch, kept_at: str = "", keep: bool = True
) -> Compiled:
    """The file's compiled form: the one kept at that path if all that it was made from is unchanged."""
    kept = read_cache(kept_at) if kept_at else None
    if isinstance(kept, dict) and _is_fresh(kept["inputs"], file, data, watch):
        return kept
    from layerperm.policy.compiler.sources import compile_file

    made = compile_file(data, file, admin)
    if not _is_fresh(made["inputs"], file, data, watch) or any(broken for *_, broken in made["problems"]):
        watch.expire()  # a file that it extends changed meanwhile, or may be missing
    elif kept_at and keep:
        write_cache(kept_at, made)
    return made


def of_session(compiler: str, arguments: tuple[Any, ...], folder: str) -> Compiled:
    """What that function of `compiler.sources` makes of the flags, which a hook gets on every call."""
    kept_at = path_of(folder, repr((compiler, arguments)), admin=False) if folder else ""
    made: Compiled | None = read_cache(kept_at) if kept_at else None
    if not isinstance(made, dict):
        from layerperm.policy.compiler import sources

        made = getattr(sources, compiler)(*arguments)
        if kept_at:
            write_cache(kept_at, made)
    return made


def _is_fresh(inputs: dict[str, str], file: str, data: bytes, watch: Watch) -> bool:
    try:
        return file in inputs and all(
            digest(data if path == file else watch.read(path)) == old for path, old in inputs.items()
        )
    except Unreadable:
        return False


def failed(file: str, message: str, line: int = 0) -> Compiled:
    """The compiled form of a source that cannot be used at all."""
    return {"problems": [(file, line, message, True)], "meaning": "broken"}
