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


def check_out(revision: str, file: str, folder: str, into: str, required: bool) -> str:
    """The path of the file's copy under `into`. Unless it is required, a missing file is an empty policy.

    A relative path starts at the repository's root or, with `./`, at the folder, as it does for git.
    """
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top is None or not is_revision(revision, folder):
        raise Refused(f"{revision}: it is neither a file nor a git revision; check the name")
    root = os.fsdecode(top).rstrip("\n")
    file = os.path.normpath(os.path.join(folder if file.startswith(("./", "../")) else root, file))
    pending = [file]
    while pending:
        path = pending.pop()
        copy = Path(into + path)
        if copy.exists():
            continue
        if is_within(path, root):
            data = _blob(root, f"{revision}:{os.path.relpath(path, root)}")
        else:
            data = Path(path).read_bytes() if os.path.isfile(path) else None
        if data is None and path == file:
            if required:
                raise Refused(f"{revision} has no file {os.path.relpath(file, root)}; check the path")
            data = empty_policy(file)
        if data is not None:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
            found = [extended_path(name, path) for name in _extends(data)]
            pending += [each for each in found if each and not is_within(each, presets.folder())]
    return into + file


def empty_policy(name: str) -> bytes:
    return b"" if name.endswith(".json") else b"version = 1\n"


def _blob(root: str, name: str) -> bytes | None:
    """Links lead where they did in that revision, which may not be where they do now."""
    reply = _git(root, "cat-file", "--batch", "--follow-symlinks", given=os.fsencode(name) + b"\n") or b""
    header, _, data = reply.partition(b"\n")
    if header.startswith(b"symlink "):
        raise Refused(f"{name}: it is a link out of the repository; compare the files themselves")
    return data[:-1] if header.split()[1:2] == [b"blob"] else None


def _extends(data: bytes) -> list[str]:
    try:
        names = tomllib.loads(data.decode("utf-8-sig")).get("extends", [])
    except ValueError:  # loading the copy says what is wrong
        return []
    return [name for name in (names if isinstance(names, list) else [names]) if isinstance(name, str)]


def _git(folder: str, *arguments: str, given: bytes = b"") -> bytes | None:
    result = subprocess.run(["git", "-C", folder, *arguments], input=given, capture_output=True)
    return None if result.returncode else result.stdout
