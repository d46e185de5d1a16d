"""The examples, tables and links in the docs are true."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from layerperm.review.examples import check_examples, run_tests

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = rf"(?<!<!-- not run -->\n)^```{language}\n(.*?)^```"
    return {page: re.findall(pattern, page.read_text(), re.DOTALL | re.MULTILINE) for page in PAGES}


def each(found):
    return [pytest.param(text, id=f"{page.name}-{n}") for page in found for n, text in enumerate(found[page])]


POLICIES = {page: [text for text in found if "version = 1" in text] for page, found in blocks("toml").items()}
POLICIES |= {path: [path.read_text()] for path in sorted(ROOT.glob("policies/*.toml"))}


@pytest.mark.parametrize("text", each(POLICIES))
def test_a_policy_loads_and_its_examples_hold(world, text):
    world.write(world.system / "etc/layerperm/enterprise.toml", text)
    engine = world.engine()
    assert not engine.problems
    assert not check_examples(engine.policy.sources[0], engine.policy.place)
    assert not run_tests(engine)


@pytest.mark.parametrize("code", each(blocks("python")))
def test_python_runs(world, code):
    own_home = (
        f"import layerperm.policy.loading as loading\nloading.account_home = lambda: {str(world.home)!r}\n"
    )
    arguments = [sys.executable, "-c", own_home + code]
    result = subprocess.run(
        arguments, cwd=world.project, input="", capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "line",
    sorted(
        {
            line
            for found in blocks("sh").values()
            for text in found
            for line in text.splitlines()
            if line.startswith("layerperm explain")
        }
    ),
)
def test_explain_commands_run(world, line):
    assert "layer" in world.cli(*shlex.split(line, comments=True)[1:]).stdout.splitlines()[0]


@pytest.mark.parametrize(("heading", "first"), [("Allow", "allow"), ("Deny", "deny")])
def test_the_tables_of_the_laws(world, heading, first):
    rows = re.search(rf"\| {heading} \|.*\n.*\n((?:\|.*\n)+)", (ROOT / "docs/layers.md").read_text())[1]
    for row in rows.splitlines():
        (rule,), *columns = [re.findall("`(.*?)`", cell) for cell in row.strip("|").split("|")]
        policy = {first: [rule]} if first == "allow" else {"allow": ["Bash"], "deny": [rule]}
        for commands, effect in zip(columns, (first, "ask"), strict=True):
            assert [world.bash(command, policy=policy).effect for command in commands] == [effect] * len(
                commands
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
