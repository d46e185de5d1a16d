"""What a program does that depends on the files in the project, or on what it is fed."""

import pytest

from layerperm.analysis.findings import CATALOGUE
from layerperm.model import DANGER

PRINTS = "python -c 'import json; print(1)'"


@pytest.mark.parametrize("name", ["json.py", "re.py", "enum/__init__.py", "_json.cpython-312.so", "re.pyc"])
@pytest.mark.parametrize("line", [PRINTS, "python -c 'print(1)'", "python -m json.tool"])
def test_a_file_named_like_any_standard_module_might_run(place, name, line):
    assert place.bash(line) == set()
    place.write(name)
    assert place.bash(line) == {"run python"}
    assert place.bash(line.replace("python", "python -I")) == set()


def test_other_files_are_not_imported(place):
    place.write("app.py", "html/index.html", "json.txt", "src/json.py", "yaml.py")
    assert place.bash(PRINTS) == set()
    assert place.bash("python -c 'import yaml'") == {"run python"}
    assert "run python" in place.bash(f"cd src && {PRINTS}")


def test_a_module_that_the_call_itself_writes_might_run(place):
    assert "run python" in place.bash(f"echo x > re.py; {PRINTS}")


def test_python_expands_the_home_folder(place):
    found = place.bash("python -c 'import os; print(open(os.path.expanduser(\"~/.netrc\")).read())'")
    assert {"read ../home/.netrc", "!secret"} <= found


def test_a_command_run_by_code_has_unknown_input(place):
    found = place.bash('echo ls | python -c \'import subprocess; subprocess.run(["sh"], input=b"x")\'')
    assert "!unknown-command" in found


def test_an_option_value_after_an_operand_may_be_a_file(place):
    place.write("private.txt", "src/a")
    assert place.bash("head a -n private.txt") == {"read a", "read private.txt"}
    assert place.bash("head -n private.txt a") == {"read a"}
    assert place.bash("cut a -d src -f 1") == {"read a"}
    assert place.bash("grep -r x src --exclude .env") == {"read src"}
    assert place.bash('head a -n "$N"') == {"read a", "read ?"}


@pytest.mark.parametrize(
    ("options", "reveals"),
    [
        ("", False),
        ("-g '*.py'", False),
        ("-g '*'", True),
        ("-u", True),
        ("-u -t py", False),
        ("-u -t c", True),
    ],
)
def test_what_a_search_reaches_in_an_ignored_folder(place, options, reveals):
    place.write("build/server.key")
    place.write(".gitignore", text="build/\n")
    assert ("!secret" in place.bash(f"rg x {options}")) == reveals


@pytest.mark.parametrize("stage", ["head -3", "sort -u", "grep -v x", "tail -n 1", "uniq"])
def test_whole_lines_stay_names_under_their_folder(place, stage):
    place.write("src/a")
    assert place.bash(f"find src | {stage} | xargs cat") == {"read src"}


@pytest.mark.parametrize(
    "stage",
    ["head -c 9", "tail -c9", "tail -5c", "grep -o x", "grep -n x", "grep -cH x", "grep -b x", "uniq -c"],
)
def test_parts_of_lines_may_name_anything(place, stage):
    place.write("src/a")
    assert "read ?" in place.bash(f"find src | {stage} | xargs cat")


@pytest.mark.parametrize("line", ["gofmt -w .", "ruff format .", "black .", "eslint --fix .", "rubocop -A ."])
def test_formatting_the_project_is_a_plain_write(place, line):
    place.write("layerperm.toml", ".claude/settings.json", ".git/config", ".env", "a.go", "a.py", "a.js")
    found = place.bash(line, protected=[str(place.project / "layerperm.toml")])
    assert "write ." in found
    assert not any(each.startswith("!") for each in found)


def test_a_formatter_that_reaches_a_protected_file_is_noticed(place):
    place.write(".claude/settings.json")
    assert {each for each in place.bash("prettier --write .") if each[0] == "!"} == {"!protected"}


@pytest.mark.parametrize(
    ("line", "name", "text"),
    [
        ("yarn --version", ".yarnrc.yml", "yarnPath: a.js"),
        ("yarn why a", ".yarnrc", 'yarn-path "a.js"'),
        ("pnpm list", ".pnpmfile.cjs", ""),
    ],
)
def test_a_package_manager_may_start_the_projects_code(place, line, name, text):
    assert place.bash(line) <= {"fetch ?"}
    place.write(name, text=text)
    assert f"run {line.split()[0]}" in place.bash(line)


def test_cargo_only_asks_once_there_is_a_lock_file(place):
    place.write("Cargo.lock")
    assert place.bash("cargo tree") == {"fetch ?"}


@pytest.mark.parametrize(
    ("line", "is_query"),
    [
        ("psql -h localhost -c 'select 1'", True),
        ("psql -h example.org -c 'select 1'", False),
        ("redis-cli -h example.org get a", False),
        ("git ls-remote https://github.com/o/r", True),
        ("git ls-remote https://example.org/r", False),
    ],
)
def test_a_question_to_any_host_is_a_plain_fetch(place, line, is_query):
    actions = place.call("Bash", {"command": line}).actions
    assert [action.query for action in actions if action.kind == "fetch"] == [is_query]


def test_every_finding_that_interrupts_names_a_safer_way():
    assert [name for name, (level, _, _, hint) in CATALOGUE.items() if level >= DANGER and not hint] == []
