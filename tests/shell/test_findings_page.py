"""The table of findings in the manual agrees with the catalogue, and its examples hold."""

import re
from pathlib import Path

import pytest

from layerperm.analysis.findings import CATALOGUE

LEVELS = ("note", "doubt", "danger", "protected", "ruin")
PAGE = (Path(__file__).parents[2] / "docs/analysis.md").read_text(encoding="utf-8")
ROWS = re.findall(r"(?m)^\| `([a-z-]+)` \| (\w+) \| `(\w+)` \| [^|]+ \| (.+) \|$", PAGE)


def test_every_finding_is_listed_with_its_level_and_risk():
    listed = {name: (level, risk) for name, level, risk, _ in ROWS}
    assert listed == {name: (LEVELS[level], risk) for name, (level, risk, _, _) in CATALOGUE.items()}


@pytest.mark.parametrize(("name", "example"), [(row[0], row[3][1:-1]) for row in ROWS if row[3][0] == "`"])
def test_example_carries_its_finding(project, name, example):
    assert name in project.findings(example)
