"""`layerperm lint`: the rules that do not do what their author meant."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from layerperm.cli.options import AsJson, FileLayer, Setup, policy_of_files, with_setup
from layerperm.reasons import printable, short_path
from layerperm.review.lint import Remark
from layerperm.review.lint import lint as remarks_on


@with_setup()
def lint(
    setup: Setup,
    files: Annotated[list[Path] | None, typer.Argument(help="By default, every layer's files.")] = None,
    layer: FileLayer = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on notes too.")] = False,
    github: Annotated[bool, typer.Option("--github", help="Print annotations for GitHub Actions.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find mistakes in policy files and Claude's settings. Exits 1 on an error or a warning."""
    remarks = remarks_on(policy_of_files(setup, files, layer))
    if as_json:
        print(json.dumps({"findings": list(map(vars, remarks))}, indent=2))
    else:
        print("\n".join(map(_annotation if github else _line, remarks)) or "Nothing to mend.")
    sys.exit(any(strict or remark.severity != "note" for remark in remarks))


def _line(remark: Remark) -> str:
    where = f"{short_path(remark.file, os.getcwd())}:{remark.line}"
    return printable(f"{where}: {remark.severity} [{remark.code}] {remark.message}. {remark.fix}")


def _annotation(remark: Remark) -> str:
    file = printable(short_path(remark.file, os.getcwd())).translate({37: "%25", 58: "%3A", 44: "%2C"})
    text = printable(f"{remark.message}. {remark.fix}").replace("%", "%25")
    kind = remark.severity.replace("note", "notice")
    return f"::{kind} file={file},line={remark.line or 1},title=layerperm {remark.code}::{text}"
