"""The values that analysis, policy and the resolver pass to one another."""

from __future__ import annotations

NOTE, DOUBT, DANGER, PROTECTED, RUIN = range(5)
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Risk = Literal["read_only", "write", "destructive"]


class Finding:
    pass
