"""The spellings under which a path is matched."""

from __future__ import annotations

import os

from layerperm.model import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.model import Target


def composed(path: str) -> str:
    if path.isascii():
        return path
    import unicodedata

    return unicodedata.normalize("NFC", path)


def folded(path: str) -> str:
    return path.lower() if path.isascii() else composed(path).lower()


def restricted_spellings(target: Target, links: Sequence[tuple[str, str]]) -> list[str]:
    """Every spelling of a path that a deny is tried on, in lower case."""
    real = folded(target.real)
    found = [real] if target.path == target.real else [folded(target.path), real]
    if "\\" in target.path:
        found.append(os.path.normpath(found[0].replace("\\", "/")))
    for link, destination in links:
        if is_within(real, destination):
            found.append(link + real[len(destination.rstrip("/")) :])
    return found
