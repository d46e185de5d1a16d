"""`layerperm trust`: let a repository's files grant."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from layerperm.cli import display, rules
from layerperm.cli.failure import fail
from layerperm.cli.options import Setup, with_setup
from layerperm.policy import trust as records
from layerperm.reasons import printable


@with_setup("project", "home", "system_root")
def trust(
    setup: Setup,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even at a terminal.")] = False,
    show: Annotated[
        bool, typer.Option("--show", help="Only show the grants, and whether they count.")
    ] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop trusting this project.")] = False,
) -> None:
    """Show what this project's files grant, and trust them."""
    policy = setup.for_person().engine(trust_project=not show).policy
    # An installed hook has the home of $HOME, and everything else that of the account.
    places = {each.home: each for each in (setup.place(), policy.place) if each.cache or each is policy.place}
    place, name = policy.place, printable(policy.place.checkout)
    if revoke and not show:
        revoked = [records.revoke(each) for each in places.values()]
        print(f"{name} is no longer trusted." if any(revoked) else f"{name} was not trusted.")
        return
    sources = [source for source in policy.sources if source.trust_folder]
    problems = [problem for source in sources for problem in source.problems]
    # An ask is a grant where it takes the place of a default of deny.
    grants = [
        entry
        for entry in rules.entries(policy, sources)
        if entry["effect"] != "deny"
        and (entry["effect"] != "ask" or entry["layer"] in policy.denying_by_default)
    ]
    print(f"{name} grants:" if grants else f"{name} grants nothing.")
    rules.show(grants, policy)
    display.show_problems(problems, place, display.console())
    if show:
        return
    if any(problem.broken for problem in problems):
        fail("nothing was trusted; mend the broken file first", 1)
    if grants and not yes and sys.stdin.isatty() and not typer.confirm("Trust these?"):
        fail("nothing was trusted", 1)
    for each in places.values():
        records.pin(policy.sources, each)
    print("Trusted. A change that loosens anything will suspend these grants until you trust them again.")
