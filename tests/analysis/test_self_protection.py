"""An agent can review layerperm's policy, and cannot change it, however it starts the program."""

import pytest

LAUNCHERS = [
    "layerperm",
    "/usr/local/bin/layerperm",
    ".venv/bin/layerperm",
    "LayerPerm.exe",
    "env A=1 timeout 5 layerperm",
    "python -m layerperm",
    "python3.12 -Imlayerperm",
    "python -m layerperm.__main__",
    "python -m layerperm.cli",
    "python .venv/bin/layerperm",
    "python src/layerperm/__main__.py",
    "uvx layerperm",
    "uvx layerperm@latest",
    "uvx --from layerperm==1.0 layerperm",
    "uvx git+https://example.org/layerperm",
    "uv tool run layerperm",
    "uv run layerperm",
    "uv run --with layerperm -- layerperm",
    "uv run -m layerperm",
    "uv run python -m layerperm",
    "pipx run layerperm",
    "pipx run --spec layerperm layerperm",
    "poetry run layerperm",
]
GRANTS = [
    "trust",
    "approve 1",
    "install claude",
    "uninstall",
    "lock a --layer org",
    "unlock",
    "pull",
    "sign a",
]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_granting_is_found_however_it_is_started(place, launcher):
    for arguments in GRANTS:
        assert "!tamper" in place.bash(f"{launcher} {arguments}")
    for arguments in ("init", "suggest --write"):
        found = place.bash(f"{launcher} {arguments}")
        assert "!protected" in found
        assert "!tamper" not in found


@pytest.mark.parametrize(
    "line",
    [
        "layerperm trust --project --show",
        "layerperm --project . trust",
        'layerperm "$X"',
        "pip uninstall -y layerperm",
        "uv tool uninstall layerperm",
        "pipx uninstall layerperm",
    ],
)
def test_other_tampering(place, line):
    assert "!tamper" in place.bash(line)


@pytest.mark.parametrize(
    "line",
    [
        "unheard-of layerperm trust",
        "uvx --unheard-of value layerperm trust",
        "python -c 'from layerperm.cli import main; main([\"trust\"])'",
    ],
)
def test_what_might_tamper_is_protected(place, line):
    assert "!protected" in place.bash(line)


@pytest.mark.parametrize("launcher", ["layerperm", "python -m layerperm"])
@pytest.mark.parametrize(
    "arguments",
    [
        "explain Bash 'layerperm trust' --json",
        "check --batch calls.jsonl",
        "rules --project .",
        "lint",
        "test",
        "diff a.toml b.toml",
        "doctor",
        "audit",
        "audit verify",
        "trust --show",
        "trust --help",
    ],
)
def test_reviewing_only_reads(place, launcher, arguments):
    assert all(each.startswith("read ") for each in place.bash(f"{launcher} {arguments}"))


@pytest.mark.parametrize(
    "arguments", ["hook claude", "mcp", "doctor --fix", "audit prune", "trust --show -y"]
)
def test_the_rest_does_more_than_read(place, arguments):
    assert place.bash(f"layerperm {arguments}") & {"run layerperm", "opaque"}
