"""`layerperm audit`: read the log, sum it up, and check its chain."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, deque
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from layerperm.cli.failure import fail
from layerperm.cli.options import AsJson, Setup, with_setup
from layerperm.guard import chain, log
from layerperm.guard.recorder import default_log
from layerperm.model import RANK, STRICTNESS
from layerperm.reasons import printable

Entry = dict[str, Any]
Filter = Annotated[str | None, typer.Option(help="Only entries with this value.", show_default=False)]
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@with_setup("home", "project", "system_root")
def audit(
    setup: Setup,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[verify] [FILE]", help="By default, your own log.")
    ] = None,
    effect: Filter = None,
    layer: Filter = None,
    tool: Filter = None,
    session: Filter = None,
    tenant: Filter = None,
    user: Filter = None,
    since: Annotated[str | None, typer.Option(help="A date or time, or a span such as 2h or 7d.")] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="Only the last N.")] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Only what asks most and what was denied.")
    ] = False,
    first: Annotated[int, typer.Option(min=1, help="For verify: the oldest entry that you have kept.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Show the audit log. `audit verify` checks its chain, and exits 1 if that is broken."""
    verifying = bool(words) and words is not None and words[0] == "verify"
    files = (words or [])[verifying:]
    if len(files) > 1:
        fail("give one log; its rotated files are found beside it")
    path = os.path.abspath(Path(files[0])) if files else default_log(setup.for_person().place().state)
    if not os.path.isdir(os.path.dirname(path)) or not chain.files_of(path):
        fail(f"{path}: there is no log here; a hook or a Guard writes one", 1)
    if verifying:
        return _verify(path, first, as_json)
    given = {
        "effect": effect,
        "layer": layer,
        "tool": tool,
        "session": session,
        "tenant": tenant,
        "user": user,
    }
    wanted = {key: value.lower() for key, value in given.items() if value is not None}
    for key, known in (("effect", STRICTNESS), ("layer", RANK)):
        if key in wanted and wanted[key] not in known:
            fail(f"--{key} {given[key]}: use one of {', '.join(known)}")
    start = _moment(since) if since else ""
    entries = (
        entry
        for entry in log.entries(path)
        if str(entry.get("time")) >= start and all(_has(entry, *pair) for pair in wanted.items())
    )
    if as_json and not summary:
        for entry in deque(entries, limit) if limit else entries:
            print(json.dumps(entry))
        return None
    return _sum_up(entries, 0 if summary else limit or 20, as_json)


def _has(entry: Entry, key: str, value: str) -> bool:
    return str(entry.get(key)).lower() == value or (
        (key, value) == ("effect", "ask") and bool(entry.get("asked"))
    )


def _moment(text: str) -> str:
    span = re.fullmatch(r"(\d{1,5}) ?([mhdw])", text.strip().lower())
    try:
        if span:
            moment = datetime.now(UTC) - timedelta(**{_UNITS[span[2]]: int(span[1])})
        else:
            moment = datetime.fromisoformat(text.strip())
        return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S")
    except (ValueError, OverflowError):
        fail(f"--since {text}: write a date such as 2030-01-31, or a span such as 2h or 7d")


def _verify(path: str, first: int, as_json: bool) -> None:
    verdict = log.verify(path, first)
    if as_json:
        print(json.dumps(vars(verdict)))
    elif verdict.fault:
        print(printable(f"BROKEN {verdict.fault}"))
    else:
        torn = f" Lines left unfinished by a killed writer: {verdict.torn}." if verdict.torn else ""
        print(f"The chain holds: {verdict.entries:,} entries, ending in {verdict.last_hash}.{torn}")
    raise typer.Exit(bool(verdict.fault))


def _sum_up(entries: Iterable[Entry], most: int, as_json: bool) -> None:
    last: deque[Entry] = deque(maxlen=most)
    counts: dict[str, Counter[str]] = {name: Counter() for name in ("effects", "asks", "denials", "reported")}
    for entry in entries:
        last.append(entry)
        counts["effects"][str(entry.get("effect"))] += 1
        rule, actor = entry.get("rule"), re.match(r"`(.*?)`", str(entry.get("reason")))
        what = actor[1] if actor else str(entry.get("tool"))
        if entry.get("asked"):
            counts["asks"][what] += 1
        elif entry.get("effect") == "deny":
            counts["denials"][f"{entry.get('layer')}: {rule['text'] if rule else what}"] += 1
        counts["reported"].update(
            f"would {each['effect']}: {each['text']}" for each in entry.get("reported", ())
        )
    if as_json:
        print(json.dumps({name: dict(counted.most_common()) for name, counted in counts.items()}, indent=2))
        return
    for entry in last:
        what = f"{entry.get('tool')} {' '.join(map(str, (entry.get('args') or {}).values()))}"
        when, effect, layer = (str(entry.get(key)) for key in ("time", "effect", "layer"))
        print(printable(f"{when[:19]}  {effect:5}  {layer:10}  {what}", 160))
    totals = ", ".join(f"{count:,} {name}" for name, count in sorted(counts["effects"].items()))
    print("\n" * bool(last) + printable(totals or "No entry fits."))
    for name, heading in (("asks", "Asks most"), ("denials", "Denied"), ("reported", "Report-only")):
        if counts[name]:
            print(f"\n{heading}")
        for text, count in counts[name].most_common(10):
            print(f"{count:8,}  {printable(text, 140)}")
