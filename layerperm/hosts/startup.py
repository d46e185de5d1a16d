"""Writes the start-up file, from which an installed hook takes its bytecode and regular expressions.

Finding seventy modules one by one, and importing `re`, would take a third of a hook's time. The file lies
with the bytecode, and is believed as far as that is. `imports.py` reads it.
"""

from __future__ import annotations

import compileall
import importlib
import marshal
import os
from pathlib import Path
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from layerperm import redaction, regexes
from layerperm.files import write_atomically
from layerperm.hosts.imports import STARTUP_FILE
from layerperm.policy.presets import PACKAGE

#: What few calls need, or none.
_LEFT_OUT = """cli review compiler sdk schema __main__ launch imports startup wiring health gate asking
    approvers terminal request memory log store bundle download freezing editing proposals"""


def prepare() -> None:
    """Where the installation cannot be written to, the hook is only slower."""
    compileall.compile_dir(PACKAGE, quiet=2)
    modules, codes = {}, bytearray(4)
    for path in sorted(Path(PACKAGE).rglob("*.py")):
        parts = path.relative_to(Path(PACKAGE).parent).with_suffix("").parts
        if set(parts).isdisjoint(_LEFT_OUT.split()):
            name, status = ".".join(parts).removesuffix(".__init__"), path.stat()
            code = marshal.dumps(compile(path.read_bytes(), str(path), "exec", dont_inherit=True, optimize=2))
            modules[name] = (
                "/".join(parts) + ".py",
                (status.st_ctime_ns, status.st_size),
                len(codes),
                len(code),
            )
            codes += code
            if "analysis" in parts:
                importlib.import_module(name)  # for its patterns
    ready = {pattern: _recipe(pattern) for pattern in (*regexes.COMPILED, *redaction.PATTERNS)}
    if os.access(os.path.dirname(STARTUP_FILE), os.W_OK):
        codes[:4] = len(codes).to_bytes(4)  # where the table of contents starts
        write_atomically(STARTUP_FILE, bytes(codes) + marshal.dumps((modules, ready)), 0o644)


def _recipe(pattern: str) -> tuple[Any, ...]:
    parsed = _parser.parse(pattern)
    code, groups = list(map(int, _compiler._code(parsed, 0))), parsed.state.groups
    return pattern, int(parsed.state.flags), code, groups - 1, {}, (None,) * groups
