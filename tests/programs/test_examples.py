"""Each example in the program facts yields exactly the actions that it lists."""

import tomllib
from pathlib import Path

import pytest

from layerperm.analysis.programs.catalogue import TOPICS, programs
from layerperm.analysis.programs.schema import read_topics
from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse
from tests.programs.notation import describe

TABLES = {
    (path.stem, names): program
    for path in sorted(Path(TOPICS).glob("*.toml"))
    for names, program in read_topics([path]).items()
}


def examples_of(program):
    yield from program.examples.items()
    for subcommand in program.sub.values():
        yield from examples_of(subcommand)


EXAMPLES = [
    pytest.param(line, expected, id=f"{topic}: {line}")
    for (topic, _), program in TABLES.items()
    for line, expected in examples_of(program)
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return str(tmp_path_factory.mktemp("project").resolve())


@pytest.mark.parametrize(("line", "expected"), EXAMPLES)
def test_example(line, expected, project):
    call = analyse("Bash", {"command": line}, project, Scope(project, "/home/dev"))
    assert describe(call, project) == set(expected)


def test_the_examples_in_the_manual_hold(project):
    manual = Path(__file__).parents[2].joinpath("docs/programs.md").read_text()
    tables = tomllib.loads(manual.rpartition("```toml")[2].partition("```")[0])
    assert tables
    for table in tables.values():
        for line, expected in table["examples"].items():
            test_example(line, expected, project)


def test_every_table_has_examples():
    bare = [
        key for key, program in TABLES.items() if not key[1].startswith("_") and not any(examples_of(program))
    ]
    assert not bare


def test_at_least_400_programs_are_described():
    assert len([entry for entry in programs().values() if not isinstance(entry, str)]) >= 400
