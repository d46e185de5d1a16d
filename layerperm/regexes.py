"""The fixed regular expressions of the deciding modules. A hook gets them ready-made, and so spares `re`."""

from __future__ import annotations

import _sre  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern
    from typing import Any

#: The arguments of `_sre.compile` for each pattern, from the start-up file.
READY: dict[str, tuple[Any, ...]] = {}
COMPILED: dict[str, Pattern[str]] = {}


def regex(pattern: str) -> Pattern[str]:
    if pattern not in COMPILED:
        if pattern in READY:
            COMPILED[pattern] = _sre.compile(*READY[pattern])
        else:
            import re

            COMPILED[pattern] = re.compile(pattern)
    return COMPILED[pattern]
