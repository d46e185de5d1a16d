"""`layerperm approve`: answer a call that waits."""

from __future__ import annotations

import json
import sys
import time
from typing import Annotated, Any

import typer

from layerperm.cli import display
from layerperm.cli.failure import fail
from layerperm.cli.options import AsJson, Setup, with_setup
from layerperm.guard.pending import ANSWER_SECONDS, Queue
from layerperm.guard.terminal import panel
from layerperm.hosts.verdict import account_name
from layerperm.reasons import printable


@with_setup("home", "project", "system_root")
def approve(
    setup: Setup,
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help="Without one, list what waits.")] = None,
    deny: Annotated[bool, typer.Option("--deny", help="Refuse the call.")] = False,
    reason: Annotated[str, typer.Option(help="Why; the model is told.")] = "",
    revoke: Annotated[bool, typer.Option("--revoke", help="Take back an answer not yet used.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List what waits.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even at a terminal.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let one waiting call pass, once."""
    queue = Queue(setup.for_person().place().home)
    records = queue.records()
    if name is None and (deny or revoke):
        fail("give the ID; `layerperm approve` lists them")
    if name is None or listing:
        print(
            json.dumps(records, indent=2) if as_json else "\n".join(map(_line, records)) or "Nothing waits."
        )
        return
    record = next((each for each in records if each["id"] == name.strip("` .").lower()), None)
    if record is None:
        fail(f"no request {name} waits; it may have expired or been used. `layerperm approve` lists them", 1)
    if revoke:
        queue.withdraw(record["key"])
        print("Revoked.")
        return
    if "allow" in record:
        fail(f"{name} has its answer; `layerperm approve {name} --revoke` takes it back", 1)
    for call in record["calls"]:
        display.console().print(panel(call))
    # The ID came from a model, which may have misreported the call.
    if not deny and not yes and sys.stdin.isatty() and not typer.confirm("Allow it?"):
        fail("nothing was approved", 1)
    if not queue.answer(record, not deny, account_name(), reason):
        fail(f"{name} no longer waits", 1)
    print("Refused." if deny else f"Approved. That call passes once, within {ANSWER_SECONDS // 60} minutes.")


def _line(record: dict[str, Any]) -> str:
    state = {None: "waiting", True: "approved", False: "refused"}[record.get("allow")]
    call, more = record["calls"][0], len(record["calls"]) - 1
    what = printable(f"{call['tool']} {' '.join(map(str, call['args'].values()))}", 80)
    minutes = max(round((record["expires"] - time.time()) / 60), 1)
    return f"{record['id']}  {state:8}  {minutes:2} min left  {what}" + f" and {more} more" * bool(more)
