"""The fuzz targets hold on their seeds, and on what fuzzing has found."""

import pytest

from tests.fuzz.targets import SEEDS, Targets

FINDS = {}


@pytest.mark.parametrize(
    ("name", "text"), [(name, text) for name in SEEDS for text in (*SEEDS[name], *FINDS.get(name, ()))]
)
def test_target(tmp_path, name, text):
    getattr(Targets(tmp_path), name)(text)
