"""`layerperm init`: start a project's policy."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from layerperm.cli.failure import fail
from layerperm.cli.options import Setup, with_setup
from layerperm.files import write_atomically
from layerperm.policy import presets
from layerperm.policy.compiler.mistakes import did_you_mean
from layerperm.reasons import printable

_SIGNS = {
    "git": (".git",),
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"),
    "node": ("package.json",),
    "go": ("go.mod", "go.work"),
    "rust": ("Cargo.toml",),
}
_TEMPLATE = """\
# This project's policy for coding agents. Denies hold at once, and allows after `layerperm trust`.
version = 1
{extends}
allow = []  # such as "Bash(make docs)" or "Edit(docs/**)"
deny = []   # such as "Read(/private/**)"

# [[rule]]
# effect = "deny"
# write = ["migrations/**"]
# reason = "An applied migration must never change."
# hint = "Generate a new migration."
# matches = ["migrations/0001_initial.py"]
"""


@with_setup("project", "home", "system_root")
def init(
    setup: Setup,
    preset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A preset to extend, in place of those found.")
    ] = None,
) -> None:
    """Start a layerperm.toml, with the presets that suit this project."""
    project = setup.place().project
    path = os.path.join(project, "layerperm.toml")
    if os.path.lexists(path):
        fail(f"{path} exists, and was left as it is; edit it, or add presets to its `extends`", 1)
    names = [name for given in preset or () for name in given.lower().replace(",", " ").split()]
    for name in names:
        if name not in presets.names():
            fail(f"there is no preset `{name}`; {did_you_mean(name, presets.names())}")
    names = names or _suited(project)
    listed = ", ".join(f'"{name}"' for name in names)
    write_atomically(path, _TEMPLATE.format(extends=f"extends = [{listed}]\n").encode(), 0o644)
    print(f"Wrote {printable(path)}" + (f", extending {', '.join(names)}." if names else "."))
    print("Next: `layerperm trust` turns its allows on, and `layerperm install claude` enforces it.")


def _suited(project: str) -> list[str]:
    """By the files at the root, and one folder down for a project of several parts."""
    with os.scandir(project) as entries:
        parts = [entry.path for entry in entries if entry.is_dir() and entry.name[0] != "."]
    return [
        name
        for name, signs in _SIGNS.items()
        if any(os.path.exists(os.path.join(folder, sign)) for folder in (project, *parts) for sign in signs)
    ]
