"""What an admin policy must pass before it is locked or signed."""

from __future__ import annotations

import tempfile
from pathlib import Path

from layerperm.engine import Engine
from layerperm.model import Layer, Refused
from layerperm.policy.discovery import read_source
from layerperm.policy.layers import Policy
from layerperm.policy.locking.freezing import Files, freeze
from layerperm.policy.place import Place
from layerperm.review.examples import check_examples, run_tests


def vetted(file: str, layer: Layer) -> Files:
    """The policy, frozen, if it loads and its examples hold."""
    if file.lower().endswith(".json"):
        raise Refused(f"{file}: only a policy in TOML can be locked; copy its rules into one")
    if faults := _faults(file, layer):
        raise Refused(faults)
    files = freeze(file, layer)
    vet_frozen(files, layer, file)
    return files


def vet_frozen(files: Files, layer: Layer, name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(exist_ok=True)
            Path(folder, path).write_bytes(text.encode())
        if faults := _faults(f"{folder}/{layer}.toml", layer, within=folder):
            raise Refused(f"{name}: {faults.replace(f'{folder}/', '')}")


def _faults(file: str, layer: Layer, within: str = "") -> str:
    """It is tried alone in an empty project, so that it passes or fails on every machine alike."""
    with tempfile.TemporaryDirectory() as scratch:
        project, home = Path(scratch, "project"), Path(scratch, "home")
        project.mkdir()
        place = Place(str(project), str(home), scratch, climb=False)
        source = read_source(layer, file, place, place.project)
        faults = [str(problem) for problem in source.problems]
        if not faults:
            failed = check_examples(source, place) + run_tests(Engine(Policy(place, [source])))
            faults = [f"{each.file}:{each.line}: {each.failure}: {each.call}" for each in failed]
            faults += [
                f"{path} is not in it" for path in source.compiled["inputs"] if not path.startswith(within)
            ]
    more = f"; and {len(faults) - 5} more" if len(faults) > 5 else ""
    return "; ".join(faults[:5]) + more
