"""The queue on disk of calls that wait for `layerperm approve`.

A call's key names its two files, `KEY.request` and then `KEY.answer`. Whoever removes the answer uses it.
"""

from __future__ import annotations

import os
import time

from layerperm import jsontext
from layerperm.files import make_private_folder, state_folder, write_atomically
from layerperm.guard import arguments
from layerperm.redaction import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from layerperm.decision import Decision

    Record = dict[str, Any]

VERSION = 1
REQUEST_SECONDS = 3600
ANSWER_SECONDS = 600


def _as_text(args: Mapping[str, Any]) -> dict[str, str]:
    return {
        str(name): redact(value if isinstance(value, str) else repr(value)) for name, value in args.items()
    }


def how_to_approve(name: str) -> str:
    return f"Ask the user to run `layerperm approve {name}` in a terminal, then make the same call again."


class Queue:
    def __init__(self, home: str) -> None:
        self._folder = f"{state_folder(home)}/pending"

    def submit(self, key: str, decisions: Sequence[Decision], seconds: float = REQUEST_SECONDS) -> str:
        """Put a request in the queue, unless it is there. Returns the ID by which a person answers it."""
        if waiting := self._read(f"{key}.request"):
            return str(waiting["id"])
        self.records()  # which clears out what has expired
        # The person must see all that they approve, and the file is theirs alone.
        calls = [arguments.for_approval(each, _as_text(each.call.args)) for each in decisions]
        record = {"version": VERSION, "id": os.urandom(4).hex(), "key": key, "calls": calls}
        self._write(f"{key}.request", record | {"expires": time.time() + seconds})
        return str(record["id"])

    def take(self, key: str) -> Record | None:
        """Use up the answer to this call, if there is one: its `allow`, `by` and `reason`."""
        answer = self._read(f"{key}.answer")
        return answer if answer and self._remove(f"{key}.answer") else None

    def records(self) -> list[Record]:
        """The requests that wait, and the answers not yet used, soonest to expire first."""
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        found = [self._read(name) for name in names if name.endswith((".request", ".answer"))]
        return sorted(filter(None, found), key=lambda record: record["expires"])

    def answer(self, request: Record, allow: bool, by: str, reason: str = "") -> bool:
        """False if the request has been answered or withdrawn meanwhile."""
        if not self._remove(f"{request['key']}.request"):
            return False
        said = {"allow": allow, "by": by, "reason": reason, "expires": time.time() + ANSWER_SECONDS}
        self._write(f"{request['key']}.answer", request | said)
        return True

    def withdraw(self, key: str) -> None:
        self._remove(f"{key}.request")
        self._remove(f"{key}.answer")

    def _write(self, name: str, record: Record) -> None:
        make_private_folder(self._folder)
        write_atomically(f"{self._folder}/{name}", jsontext.dumps(record).encode(), durable=False)

    def _read(self, name: str) -> Record | None:
        try:
            with open(os.open(f"{self._folder}/{name}", os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                record: Record = jsontext.loads(file.read())
            if record["expires"] < time.time():
                self._remove(name)
            elif record["version"] == VERSION and record["key"] == name.partition(".")[0]:
                return record
        except (OSError, ValueError, KeyError, TypeError):
            pass
        return None

    def _remove(self, name: str) -> bool:
        try:
            os.unlink(f"{self._folder}/{name}")
        except FileNotFoundError:
            return False
        return True
