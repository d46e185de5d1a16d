"""What analysis is told about the machine and the project. It is data; none of it is policy."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    #: Declarations by name: for each declaring layer, highest first, its rank and what it said.
    Declared = Mapping[str, Sequence[tuple[int, Any]]]


class Scope:
    """The roots, the files that policy came from, and what users have declared."""

    def __init__(
        self,
        project: str,
        home: str,
        aliases: Sequence[tuple[str, str]] = (),
        sealed: Sequence[str] = (),
        protected: Sequence[str] = (),
        tools: Declared | None = None,
        programs: Declared | None = None,
    ) -> None:
        #: Both with their links resolved; `aliases` pairs other spellings of them with the real ones.
        self.project = project
        self.home = home
        self.aliases = aliases
        #: Files and folders, in lower case, that no call may change, and that none may change unasked.
        self.sealed = [path.lower() for path in sealed]
        self.protected = [path.lower() for path in protected]
        self.tools = tools or {}
        self.programs = programs or {}
