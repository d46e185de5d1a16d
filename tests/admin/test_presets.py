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
