"""`explain`, `check`, `rules` and `trust`, run as people run them."""

import json
import shutil
from pathlib import Path

import pytest
from rich.console import Console

import layerperm
from layerperm.cli.explanation import render

EXAMPLES = Path(__file__).parents[2] / "policies"
PUSH = "make test && git push origin HEAD:main"


@pytest.fixture
def machine(world):
    for layer in ("enterprise", "org", "project", "claude"):
        shutil.copyfile(EXAMPLES / f"{layer}.toml", world.policy(layer, ""))
    return world


def test_explain_shows_the_action_each_layer_and_the_way_forward(machine):
    result = machine.cli("explain", "Bash", PUSH, "--trust-project")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.returncode == 0 and " \n" not in result.stdout
    assert lines[0] == "DENY by the enterprise layer"
    assert f"\n{' ' * 15}{'^' * 25} pushes to main" in result.stdout
    assert lines[5].endswith("enterprise.toml:5 ← decides")
    assert lines[7] == "3 project allow Bash(git *) layerperm.toml:5 cannot loosen layer 1"
    assert "Next Push a topic branch and open a pull request." in lines
    assert lines[-1] == "make test: allowed by the project layer (layerperm.toml:5)"


@pytest.mark.parametrize("width", [30, 60, 200])
@pytest.mark.parametrize(
    "command", [PUSH, "echo \u6f22\u5b57 " * 60 + "; rm -r a", "ls\n\trm \x1b[2J '[red]a\u202e'", "(("]
)
def test_explain_fits_the_terminal_and_keeps_text_as_text(machine, width, command):
    engine = machine.engine()
    console = Console(width=width, color_system=None, markup=False)
    with console.capture() as captured:
        console.print(render(engine.resolve("Bash", {"command": command}), engine, every=True))
    lines = captured.get().splitlines()
    assert all(len(line) <= width and line.isprintable() for line in lines)
    assert any("^" in line for line in lines)


def test_explain_says_why_an_allow_does_not_count(machine):
    assert "layerperm trust" in machine.cli("explain", "Edit", "tests/a.py").stdout


def test_json_has_the_fields_of_a_decision(machine):
    record = json.loads(machine.cli("explain", "Read", "--args", '{"file_path": "a.db"}', "--json").stdout)
    assert (record["effect"], record["layer"], record["risk"], record["rule"]["line"]) == (
        "deny",
        "org",
        "read_only",
        5,
    )
    assert record["trace"][0]["votes"][0]["layer"] == "org"
    assert record["reason"] in record["message"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["Bash", "ls"], 0),
        (["Bash", PUSH], 1),
        (["Bash", "make"], 3),
        (["Bash", "make", "--allowedTools", "Bash"], 0),
    ]
    + [([], 2), (["Bash", "--args", "{"], 2), (["pay", "x"], 2), (["Bash", "ls", "--mode", "x"], 2)]
    + [(["--batch", "none.jsonl"], 2)],
)
def test_check_exits_with_the_decision(machine, arguments, status):
    result = machine.cli("check", *arguments)
    assert result.returncode == status
    assert "Traceback" not in result.stderr


def test_a_bad_line_in_a_batch_is_reported_and_the_rest_go_on(machine):
    call = json.dumps({"tool": "Bash", "args": {"command": "ls"}})
    machine.write("calls.jsonl", f'\ufeff{call}\r\n\r\n{{oops\r\n[]\r\n{{"tool": "Edit"}}\r\n{call}')
    result = machine.cli("check", "--batch", "calls.jsonl")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [record["line"] for record in records] == [1, 3, 4, 5, 6]
    assert [record["effect"] == "allow" for record in records] == [True, False, False, False, True]
    assert "calls.jsonl:3" in result.stderr
    assert result.returncode == 2


def test_trust_shows_the_grants_then_pins_and_can_be_revoked(machine):
    assert "Bash(make test)" in machine.cli("trust", "--show").stdout
    assert machine.cli("check", "Bash", "make test").returncode == 3
    assert "write tests/**" in machine.cli("trust").stdout
    assert machine.cli("check", "Bash", "make test").returncode == 0
    machine.cli("trust", "--revoke")
    assert machine.cli("check", "Bash", "make test").returncode == 3


def test_trust_refuses_a_broken_file(world):
    world.policy("project", "alow = []")
    result = world.cli("trust")
    assert result.returncode == 1
    assert "layerperm.toml:2" in result.stdout


def test_rules_lists_every_layer_in_order(machine):
    listed = json.loads(machine.cli("rules", "--json", "--disallowed-tools", "WebSearch").stdout)["rules"]
    assert [rule["layer"] for rule in listed] == ["enterprise", "org", *["project"] * 3, "claude", "session"]
    assert [bool(rule["silenced"]) for rule in listed] == [rule["effect"] == "allow" for rule in listed]
    assert "write migrations/**" in machine.cli("rules").stdout


def test_version_help_and_completion(world):
    assert world.cli("--version", options=[]).stdout == f"layerperm {layerperm.__version__}\n"
    assert "explain" in world.cli("--help", options=[]).stdout
    asked = {"_LAYERPERM_COMPLETE": "complete_bash", "COMP_WORDS": "layerperm expl", "COMP_CWORD": "1"}
    assert world.cli(env=asked, options=[]).stdout.split() == ["explain"]
