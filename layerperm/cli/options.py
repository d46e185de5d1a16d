"""The options that mirror `Engine.load`, and the arguments that spell a call."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import json
import os
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

from layerperm.analysis.tools import main_argument
from layerperm.cli.failure import fail
from layerperm.engine import Engine
from layerperm.policy.discovery import read_source
from layerperm.policy.layers import Policy
from layerperm.policy.loading import find_place
from layerperm.policy.modes import MODES, mode_named
from layerperm.policy.place import Place
from layerperm.policy.source import Source


def _option(*names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, show_default=False, **more)


@dataclasses.dataclass
class Setup:
    """The arguments of `Engine.load`, as they were given on the command line."""

    project: Annotated[Path | None, _option(help="Where the agent started; by default, here.")] = None
    home: Annotated[Path | None, _option(help="The user's home folder.")] = None
    system_root: Annotated[Path | None, _option(help="The folder that /etc is taken under.")] = None
    enterprise: Annotated[list[Path] | None, _option(metavar="FILE", help="One more file for layer 1.")] = (
        None
    )
    org: Annotated[list[Path] | None, _option(metavar="FILE", help="One more file for layer 2.")] = None
    policy: Annotated[Path | None, _option(help="A file to read as a trusted project layer.")] = None
    allowed_tools: Annotated[
        list[str] | None,
        _option("--allowed-tools", "--allowedTools", metavar="RULES", help="Session allows."),
    ] = None
    disallowed_tools: Annotated[
        list[str] | None,
        _option("--disallowed-tools", "--disallowedTools", metavar="RULES", help="Session denies."),
    ] = None
    mode: Annotated[str | None, _option("--mode", metavar="MODE", help=", ".join(MODES) + ".")] = None
    trust_project: Annotated[bool, _option("--trust-project", help="Let the project's files grant.")] = False
    discover: Annotated[bool, _option(help="Read the project's and the user's files.")] = True

    def for_person(self) -> Setup:
        """With the home folder that this person's clients use, which `install` pins in the hook."""
        return dataclasses.replace(self, home=self.home or Path.home())

    def place(self) -> Place:
        return find_place(self.project, self.home, self.system_root, climb=self.discover)

    def engine(self, **changes: Any) -> Engine:
        return Engine.load(**vars(self) | changes)


def with_setup(*only: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options, or all of them, in place of its first parameter, a `Setup`."""
    hints = get_type_hints(Setup, include_extras=True)
    shared = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Setup, name), annotation=hints[name]
        )
        for name in only or hints
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_options(**given: Any) -> None:
            setup = Setup(**{parameter.name: given.pop(parameter.name) for parameter in shared})
            if setup.mode and not mode_named(setup.mode):
                fail(f"{setup.mode!r} is not a mode; use one of {', '.join(MODES)}")
            if setup.project and not os.path.isdir(setup.project):
                fail(f"--project {setup.project}: there is no such folder")
            command(setup, **given)

        parameters = [*list(inspect.signature(command, eval_str=True).parameters.values())[1:], *shared]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_options

    return decorate


Value = Annotated[
    str | None, typer.Argument(help="Its main argument: the command, path or URL.", show_default=False)
]
Args = Annotated[str | None, typer.Option("--args", metavar="JSON", help="Its arguments, as a JSON object.")]
Cwd = Annotated[Path | None, typer.Option(help="The folder that the call is made in.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def arguments_of(tool: str, value: str | None, args: str | None) -> dict[str, Any]:
    try:
        given = json.loads(args or "{}")
    except (ValueError, RecursionError) as error:
        fail(f"""--args is not JSON ({error}); write an object such as '{{"path": "a.txt"}}'""")
    if not isinstance(given, dict):
        fail("""--args must be a JSON object, such as '{"path": "a.txt"}'""")
    if value is None:
        return given
    if not (key := main_argument(tool)):
        fail(f"{tool} has no main argument that layerperm knows; give its arguments with --args JSON")
    return given | {key: value}


class PolicyLayer(StrEnum):
    enterprise = "enterprise"
    org = "org"
    project = "project"
    claude = "claude"


FileLayer = Annotated[
    PolicyLayer | None,
    typer.Option(
        "--layer", case_sensitive=False, help="The layer to read the files as; by default, by their names."
    ),
]


def source_of_file(file: str, layer: str | None, place: Place) -> Source:
    """A file under review, read as if it were trusted."""
    name: Any = str(layer or usual_layer(file))
    return read_source(name, os.path.abspath(file), place, place.project, cache=False)


def policy_of_files(setup: Setup, files: list[Path] | None, layer: str | None) -> Policy:
    """These files alone; or every layer, with the project trusted, as it will be once it is in use."""
    if not files:
        return setup.engine(trust_project=True).policy
    place = setup.place()
    return Policy(place, [source_of_file(os.fspath(file), layer, place) for file in files])


def usual_layer(path: str) -> str:
    """By its name, such as enterprise.toml or org.d/team.toml."""
    file = Path(path)
    names = {file.stem, file.parent.name.removesuffix(".d") * file.parent.name.endswith(".d")}
    if "managed-settings" in names:
        return "enterprise"
    return next((layer for layer in ("enterprise", "org") if layer in names), "project")
