"""Users' own program facts work as the built-in ones do."""

import tomllib

import pytest

from layerperm.analysis.programs.schema import Program, compile_programs

FACTS = """
[tickets]
aliases = ["tix"]
inert = ["--version"]

[tickets.sub."show list"]
risk = "read_only"
flags = ["--json"]
options = { "-o --output" = "write" }
operands = ["text*"]

[tickets.sub]
purge = { finding = "dropped-data" }
each = { risk = "read_only", operands = ["command"] }

[cat]
risk = "read_only"
operands = ["text*"]
"""


def declared(text):
    table = compile_programs(
        {name: Program.model_validate(each) for name, each in tomllib.loads(text).items()}
    )
    return {name: [(2, table)] for name in table}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tickets show 1 --json", []),
        ("tix list", []),
        ("tickets --version", []),
        ("tickets show -o a", ["write a"]),
        ("tickets show --unheard-of", ["opaque"]),
        ("tickets close 1", ["run tickets"]),
        ("tickets purge --version", ["run tickets", "opaque", "!dropped-data"]),
        ("tickets each touch a", ["write a"]),
        ("./tickets show 1", ["run tickets"]),
        ("cat .env", ["read .env", "!secret"]),
    ],
)
def test_declared_facts(place, line, expected):
    assert place.bash(line, programs=declared(FACTS)) == set(expected)


def test_the_action_says_which_layer_declared_it(place):
    (action,) = place.call("Bash", {"command": "tickets list"}, programs=declared(FACTS)).actions
    assert action.declared == ((2, "read_only"),)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('analyser = "git.analyse"', "only a built-in program"),
        ('operands = ["read write"]', "is not a role"),
        ('options = { "-o" = "write*" }', "is not a role"),
        ('finding = "unheard-of"', "is not a finding"),
        ('like = "tool"', "leads back to itself"),
        ('sub.again = { like = "tool" }', "without end"),
        ('like = "unheard-of"', "names no program"),
    ],
)
def test_bad_facts_are_refused(line, message):
    with pytest.raises(ValueError, match=message):
        declared(f"[tool]\n{line}")
