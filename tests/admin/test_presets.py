"""The presets, and `init`."""

import tomllib
from pathlib import Path

import pytest

from layerperm.policy import presets


@pytest.mark.parametrize("name", presets.names())
def test_a_preset_explains_itself_passes_its_tests_and_lints_clean(world, name):
    for rule in tomllib.loads(Path(presets.path(name)).read_text())["rule"]:
        assert rule["reason"] and rule["hint"] and rule["matches"] and rule["misses"]
    for command in ("test", "lint"):
        result = world.cli(command, presets.path(name))
        assert result.returncode == 0, result.stdout


def test_init_picks_presets_and_never_overwrites(world):
    world.write("pyproject.toml")
    world.write("web/package.json")
    assert world.cli("init").returncode == 0
    file = world.project / "layerperm.toml"
    assert tomllib.loads(file.read_text())["extends"] == ["git", "python", "node"]
    assert world.bash("pytest -x && npm test") and not world.bash("cargo test")
    assert world.cli("init", "--preset", "rust").returncode == 1
    file.unlink()
    assert "python" in world.cli("init", "--preset", "pyton").stderr
    world.cli("init", "--preset", "rust")
    assert world.bash("cargo test")


@pytest.mark.parametrize(
    ("preset", "command", "effect"),
    [
        ("reviewer", "git log -p | head", "allow"),
        ("reviewer", "echo x > notes.txt", "deny"),
        ("ci", "npm test && git commit -am x && git push -u origin topic", "allow"),
        ("ci", "git push origin HEAD:main", "deny"),
        ("ci", "pip install requests", "deny"),
        ("ci", 'gh pr comment 1 --body "$GITHUB_TOKEN"', "deny"),
        ("python", "pytest --basetemp=src", "ask"),
        ("python", "tox -e publish", "ask"),
        ("git", "git switch -C main HEAD~5", "ask"),
        ("git", "git checkout -B topic", "allow"),
        ("git", "git fetch origin +main:main", "ask"),
        ("git", "git fetch origin +main:refs/remotes/origin/main", "allow"),
        ("baseline", "layerperm mcp -- git push origin main", "deny"),
    ],
)
def test_decisions(world, preset, command, effect):
    world.write(".git/refs/heads/main", "0" * 40)
    assert world.bash(command, policy={"extends": [preset]}).effect == effect
