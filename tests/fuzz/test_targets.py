"""The fuzz targets hold on their seeds, and on what fuzzing has found."""

import pytest

from tests.fuzz.targets import SEEDS, Targets


@pytest.mark.parametrize(("name", "text"), [(name, text) for name in SEEDS for text in SEEDS[name]])
def test_target(tmp_path, name, text):
    getattr(Targets(tmp_path), name)(text)


def test_a_link_that_vanishes_during_a_walk_is_no_error(world, monkeypatch):
    (world.project / "link").symlink_to("gone")
    engine = world.engine()
    monkeypatch.setattr("os.readlink", lambda path: open(world.project / "gone"))  # noqa: SIM115
    assert engine.resolve("Bash", {"command": "grep -R x ."})
