"""Ends a command with a message and no traceback."""

from __future__ import annotations

import sys
from typing import NoReturn

from layerperm.reasons import printable

USAGE = 2


def warn(message: str) -> None:
    print(f"layerperm: {printable(message)}", file=sys.stderr)


def fail(message: str, status: int = USAGE) -> NoReturn:
    warn(message)
    sys.exit(status)
