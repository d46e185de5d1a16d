"""The real clients, in their most permissive modes. Opt in with LAYERPERM_CLIENTS; see docs/hooks.md."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from layerperm.hosts.wiring import Wiring
from tests.hosts.model import Model, gemini_api, messages_api, responses_api

CLIENTS = os.environ.get("LAYERPERM_CLIENTS")
pytestmark = pytest.mark.skipif(not CLIENTS, reason="LAYERPERM_CLIENTS does not name the installed clients")

AGENT = """
import asyncio, sys
import claude_agent_sdk as sdk
from layerperm import Engine, Guard
from layerperm.hosts.sdk.claude_agent import guard_options

async def main(home, system_root, answer, *allowed):
    guard = Guard(Engine.load(home=home, system_root=system_root), lambda request: answer == "yes")
    options = guard_options(guard, sdk.ClaudeAgentOptions(allowed_tools=[*allowed]))
    async with sdk.ClaudeSDKClient(options) as agent:
        await agent.query("Go.")
        async for _ in agent.receive_response():
            pass

asyncio.run(main(*sys.argv[1:]))
"""


def run(world, host, command, *agent):
    """What the model was told. The command really runs if nothing stops it."""
    model = Model({"codex": responses_api, "gemini": gemini_api}.get(host, messages_api), command)
    program = f"{CLIENTS}/node_modules/.bin/{host}"
    provider = f'model_providers.own={{name="own", base_url="{model.url}/v1", env_key="GEMINI_API_KEY"}}'
    codex = ["-c", provider, "-c", 'model_provider="own"', "-c", "features.plugins=false", "-m", "gpt-5.5"]
    codex += ["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"]
    arguments = {
        "claude": [program, "-p", "Go.", "--allowedTools", "Bash"],
        "codex": [program, "exec", "Go.", "--skip-git-repo-check", *codex],
        "gemini": [program, "-p", "Go.", "--approval-mode", "yolo", "-m", "gemini-2.5-pro"],
        "sdk": [sys.executable, "-c", AGENT, world.home, world.system, *agent],
    }[host]
    env = {"HOME": str(world.home), "PATH": os.environ["PATH"], "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    env |= dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), model.url)
    env |= dict.fromkeys(
        ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1"
    )
    subprocess.run(arguments, cwd=world.project, env=env, input=b"", capture_output=True, timeout=90)
    model.shutdown()
    return model.heard


@pytest.fixture(autouse=True)
def policy(world):
    rule = '[[rule]]\neffect = "deny"\nwrite = "denied"\nreason = "Reason one."'
    world.policy("enterprise", f'ask = ["Edit(asked)"]\n{rule}')
    world.write("quiet", "what the file holds")


@pytest.fixture(params=["claude", "codex", "gemini"])
def host(world, request):
    login = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    world.write(world.home / ".gemini/settings.json", json.dumps(login))
    assert world.cli("install", request.param).returncode == 0
    return request.param


def test_deny_ask_and_allow(world, host):
    assert "Reason one." in run(world, host, "touch denied")
    assert "layerperm" in run(world, host, "touch asked")
    assert "what the file holds" in run(world, host, "cat quiet")
    run(world, host, "touch plain")
    assert [name for name in ("denied", "asked", "plain") if (world.project / name).exists()] == ["plain"]


@pytest.mark.parametrize("failure", ["policy", "removed", "error", "garbage", "stall"])
def test_each_failure_blocks(world, host, failure):
    file = Path(Wiring(host, "user", world.engine().policy.place).path)
    os.mkfifo(pipe := world.root / "pipe")
    old, new, said = {
        "policy": ("", "", "enterprise.toml"),
        "removed": (sys.executable, "/gone/python", "remove its entry"),
        "error": (" --home", " --no-such-option --home", "could not be checked"),
        "garbage": ("/usr/bin/env", "echo garbage | /usr/bin/env", "cannot be read"),
        "stall": (" ||", f" 0<>{pipe} ||", "no decision within"),
    }[failure]
    file.write_text(file.read_text().replace(old, new))
    if failure == "policy":
        world.policy("enterprise", "denny = []")
    assert said in run(world, host, "touch plain")
    assert not (world.project / "plain").exists()


@pytest.mark.parametrize(
    ("name", "answer", "allowed", "runs"),
    [("denied", "yes", ["Bash"], False), ("asked", "no", ["Bash"], False), ("asked", "yes", ["Bash"], True)]
    + [("plain", "no", ["Bash"], True), ("plain", "no", [], False), ("plain", "yes", [], True)],
)
def test_the_agent_sdk(world, name, answer, allowed, runs):
    assert ("Denied (layerperm)" in run(world, "sdk", f"touch {name}", answer, *allowed)) != runs
    assert (world.project / name).exists() == runs
