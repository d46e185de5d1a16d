"""`lint`, `test` and `schema`."""

import json
from pathlib import Path

import pytest

from layerperm.review.lint import lint


@pytest.mark.parametrize(
    ("permissions", "codes"),
    [
        ({"allow": ["Bash(git push origin *)"], "deny": ["Bash(git push *)"]}, ["shadowed"]),
        ({"ask": ["Edit(a/b/**)"], "deny": ["Read(a/**)"]}, ["shadowed"]),
        ({"allow": ["Bash(make:*)", "Bash(make *)"]}, ["duplicate"]),
        ({"allow": ["Bash(git commit *)", "Bash(git *)"]}, ["covered"]),
        ({"allow": ["Bash(git *)", "Bash(git reset --hard *)"], "deny": ["Bash(git push *)"]}, []),
        (
            {"allow": ["Bash(python3.12 *)", "Bash(npx:*)", "Bash(sh -c *)", "Bash(uv run *)"]},
            ["runs-anything"] * 4,
        ),
        (
            {
                "allow": [
                    "Bash(python -m pytest *)",
                    "Bash(npx tsc *)",
                    "Bash(node --version)",
                    "Bash(uv sync *)",
                ]
            },
            [],
        ),
        ({"allow": ["Bash(fi)", "Bash(do echo $f)", "Bash(for f in *)"]}, ["junk"] * 3),
        ({"allow": ["Bash(for f in a b; do make $f; done)", "Bash(docker ps)", "Bash(file *)"]}, []),
        ({"deny": ["Bsah(rm *)", "mcp_db_drop", "send_invoice"]}, ["unknown-tool"] * 2),
        ({"allow": ["Read(/home/me/**)", "Read(/src/**)", "Read(//srv/**)"]}, ["single-slash"]),
        ({"allow": ["Bash(API_TOKEN=hunter2 make)"]}, ["secret"]),
        (
            {"allow": ["Bash(ssh box *)", "Bash(uv run --with a *)", "Bash(timeout 5s *)"]},
            ["runs-anything"] * 3,
        ),
        ({"allow": ["Bash(command -v:*)", "Bash(gh auth:*)", "Edit(a/**)", "Write(a/**)"]}, []),
        ({"deny": ["Read(/private/**)"]}, []),
        ({"allow": ["Bash(make"]}, ["skipped"]),
    ],
)
def test_findings(world, permissions, codes):
    world.settings(**permissions)
    remarks = lint(world.engine().policy)
    assert [remark.code for remark in remarks] == codes
    assert all(each.line > 1 and each.fix and "hunter2" not in each.message for each in remarks)


def test_findings_across_layers_and_the_forms_of_output(world):
    assert world.cli("lint").returncode == 0
    world.policy("org", 'deny = ["Bash(git push *)"]\n[defaults]\nwrite = "ask"')
    world.policy("project", 'allow = ["Bash(git push origin 100%)"]')
    result = world.cli("lint", "--json")
    assert result.returncode == 1
    assert {each["code"] for each in json.loads(result.stdout)["findings"]} == {
        "shadowed",
        "silencing-default",
    }
    assert "::warning file=layerperm.toml,line=2," in world.cli("lint", "--github").stdout
    assert world.cli("lint", "layerperm.toml").returncode == 0
    assert world.cli("lint", "none.toml").returncode == 1


def test_a_failing_test_is_explained_and_untested_rules_are_listed(world):
    rule = '[[rule]]\neffect = "deny"\ncommand = "make *"\nmatches = ["make a"]\nmisses = ["{}"]'
    text = f'allow = ["Bash(tox)"]\n{rule}\n[[test]]\nvalue = "ls"\neffect = "allow"\nlayer = "{{}}"'
    world.policy("project", text.format("ls", "runtime"))
    result = world.cli("test")
    assert result.returncode == 0 and "no test reaches layerperm.toml:2" in result.stdout
    assert world.cli("test", "--strict").returncode == 1
    world.policy("project", text.format("sh -c make", "org"))
    result = world.cli("test")
    assert result.returncode == 1 and result.stdout.count("FAILED") == 2 and "← decides" in result.stdout
    assert json.loads(world.cli("test", "--json").stdout)["passed"] == 1


def test_the_published_schema_has_every_key(world):
    published = json.loads((Path(__file__).parents[2] / "policies/layerperm.schema.json").read_text())
    current = json.loads(world.cli("schema", options=[]).stdout)

    def keys(schema):
        return {
            name: set(each.get("properties", ())) for name, each in (schema["$defs"] | {"": schema}).items()
        }

    assert keys(published) == keys(current)
