"""Reads a policy file, and those that it extends, as a git revision has them."""

from __future__ import annotations

import os
import subprocess
import tomllib
from pathlib import Path

from layerperm.model import Refused, is_within
from layerperm.policy import presets
from layerperm.policy.compiler.toml_file import extended_path


def is_revision(name: str, folder: str) -> bool:
    return (
        _git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{tree}}") is not None
    )


def check_out(revision: str, file: str, into: str) -> str:
    """The path of the file's copy under that folder. A file that the revision lacks is an empty policy."""
    file = os.path.realpath(file)
    folder = next(parent for parent in Path(file).parents if parent.is_dir())
    top = _git(str(folder), "rev-parse", "--show-toplevel")
    if top is None or not is_revision(revision, str(folder)):
        raise Refused(f"{revision}: it is neither a file nor a git revision; check the name")
    root = os.fsdecode(top).rstrip("\n")
    pending = [file]
    while pending:
        path = pending.pop()
        copy = Path(into + path)
        if copy.exists():
            continue
        inside = is_within(path, root)
        if inside:
            data = _git(root, "cat-file", "blob", f"{revision}:{os.path.relpath(path, root)}")
        else:
            data = Path(path).read_bytes() if os.path.isfile(path) else None
        if data is None and path == file:
            data = b"" if file.endswith(".json") else b"version = 1\n"
        if data is not None:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
            found = [extended_path(name, path) for name in _extends(data)]
            pending += [each for each in found if each and not is_within(each, presets.folder())]
    return into + file


def _extends(data: bytes) -> list[str]:
    try:
        names = tomllib.loads(data.decode("utf-8-sig")).get("extends", [])
    except ValueError:  # loading the copy says what is wrong
        return []
    return [name for name in (names if isinstance(names, list) else [names]) if isinstance(name, str)]


def _git(folder: str, *arguments: str) -> bytes | None:
    result = subprocess.run(["git", "-C", folder, *arguments], capture_output=True)
    return None if result.returncode else result.stdout
