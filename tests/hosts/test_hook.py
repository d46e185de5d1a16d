"""The installed hook, given payloads in the shapes that the real clients send."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import layerperm
from layerperm.hosts.wiring import Wiring

HOSTS = ("claude", "codex", "gemini")
SHELL = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
ENVELOPES = {
    "claude": {
        "hook_event_name": "PreToolUse",
        "permission_mode": "default",
        "prompt_id": "p",
        "tool_use_id": "1",
    },
    "codex": {
        "hook_event_name": "PreToolUse",
        "permission_mode": "default",
        "turn_id": "t",
        "tool_use_id": "1",
    },
    "gemini": {"hook_event_name": "BeforeTool", "timestamp": "2030-01-01T00:00:00.000Z"},
}


class Hook:
    def __init__(self, world, host, *options):
        self.world, self.host = world, host
        assert world.cli("install", host, *options).returncode == 0
        self.command = Wiring(host, "user", world.engine().policy.place).installed()[0]["command"]

    def raw(self, data, env=None, **more):
        env = {"CLAUDE_PROJECT_DIR": str(self.world.project), **(env or {})}
        arguments = ["/bin/sh", "-c", self.command]
        return subprocess.run(
            arguments, input=data, cwd=self.world.project, env=env, capture_output=True, **more
        )

    def said(self, result):
        """The effect and the message; the shape must be exactly the client's."""
        assert result.returncode == 0, result.stderr
        if not result.stdout:
            return "", ""
        answer = json.loads(result.stdout)
        if self.host == "gemini":
            assert answer.keys() == {"decision", "reason"}
            return answer["decision"], answer["reason"]
        (inner,) = answer.values()
        assert list(inner) == ["hookEventName", "permissionDecision", "permissionDecisionReason"]
        return inner["permissionDecision"], inner["permissionDecisionReason"]

    def call(self, tool, args, env=None, **fields):
        payload = {"session_id": "s", "cwd": str(self.world.project), "tool_name": tool, "tool_input": args}
        return self.said(self.raw(json.dumps(ENVELOPES[self.host] | payload | fields).encode(), env))

    def bash(self, command, **more):
        return self.call(SHELL[self.host], {"command": command}, **more)


@pytest.fixture(params=HOSTS)
def hook(world, request):
    return Hook(world, request.param)


def test_each_effect_is_said_in_the_clients_terms_and_audited(world, hook):
    world.policy("enterprise", '[[rule]]\neffect = "deny"\ncommand = "git push *"\nhint = "Open a PR."')
    grants = hook.host == "claude"
    effect, message = hook.bash("sh -c 'git push'")
    assert effect == "deny" and "Open a PR." in message
    assert hook.bash("ls")[0] == "allow" * grants
    assert hook.bash("make") == ("", "")
    for command in ("rm -r a", "cat .env", "$X", "if (", "echo x > .git/config"):
        assert hook.bash(command)[0] == ("ask" if grants else "deny")
    assert len(world.cli("audit", "--json").stdout.splitlines()) == 8


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_where_nobody_can_be_asked_an_approval_passes_the_call_once(world, host):
    hook = Hook(world, host)
    name = re.search(r"layerperm approve (\w+)", hook.bash("rm -r a")[1])[1]
    assert hook.bash(f"layerperm approve {name}")[0] == "deny"
    assert world.cli("approve", name).returncode == 0
    assert [hook.bash(command)[0] for command in ("rm -r b", "rm -r a", "rm -r a")] == ["deny", "", "deny"]


@pytest.mark.parametrize(
    ("host", "tool", "args", "fields"),
    [
        ("claude", "Monitor", {"command": "cat locked/a"}, {}),
        ("claude", "NotebookEdit", {"notebook_path": "locked/a.ipynb", "new_source": ""}, {}),
        ("claude", "Agent", {"prompt": "x", "subagent_type": "Explore"}, {"agent_id": "a"}),
        ("claude", "mcp__db__drop", {}, {"mcp_server": {"name": "db"}}),
        (
            "codex",
            "apply_patch",
            {"command": "*** Begin Patch\n*** Add File: a\n*** Add File: locked/b\n"},
            {},
        ),
        ("codex", "view_image", {"path": "locked/a.png"}, {}),
        ("codex", "Bash", {"command": "git push"}, {"cwd": "/"}),
        ("gemini", "replace", {"file_path": "locked/a"}, {}),
        ("gemini", "run_shell_command", {"command": "cat a", "dir_path": "locked"}, {}),
        ("gemini", "mcp_db_drop", {}, {"mcp_context": {"server_name": "db", "tool_name": "drop"}}),
    ],
)
def test_every_kind_of_tool_is_covered(world, host, tool, args, fields):
    world.policy("project", 'deny = ["Read(/locked/**)", "mcp__db", "Agent(Explore)", "Bash(git push *)"]')
    effect, message = Hook(world, host).call(tool, args, **fields)
    assert effect == "deny" and "project layer" in message


def test_no_allow_weakens_the_client(world):
    hook = Hook(world, "claude")
    assert hook.bash("ls", permission_mode="plan") == ("", "")
    assert hook.call("Bash", {"command": "ls", "dangerouslyDisableSandbox": True}) == ("", "")
    assert hook.call("AskUserQuestion", {}) == hook.call("CronCreate", {}) == ("", "")


@pytest.mark.parametrize("lock", ['grants = ["org"]', 'refuse_modes = ["bypassPermissions"]'])
def test_an_ask_is_not_left_to_grants_that_an_admin_has_locked(world, lock):
    world.policy("enterprise", f"[lock]\n{lock}")
    assert Hook(world, "claude").bash("make", permission_mode="bypassPermissions")[0] == "ask"


@pytest.mark.parametrize(
    ("payload", "key"),
    [
        ({"cursor_version": "2", "hook_event_name": "preToolUse", "tool_name": "Shell"}, "permission"),
        ({"toolName": "bash", "timestamp": 1}, "permissionDecision"),
        ({"tool_name": "Bash", "timestamp": "t", "hook_event_name": "PreToolUse"}, "permissionDecision"),
    ],
)
def test_cursor_and_copilot_are_answered_and_not_locked_out(world, payload, key):
    hook = Hook(world, "claude")

    def answer(command):
        args = {"toolArgs": json.dumps({"command": command})} if "toolName" in payload else {}
        return hook.raw(json.dumps(payload | (args or {"tool_input": {"command": command}})).encode()).stdout

    assert answer("ls") == b""
    assert json.loads(answer("rm -rf /"))[key] == "deny"


def test_garbage_and_a_broken_policy_block(world, hook):
    for data in (b"", b"{bad", b"[]", b"{}", b"\xff", b"[" * 100_000, b'{"tool_name": 3}', b"{} {}"):
        assert hook.said(hook.raw(data))[0] == "deny"
    world.policy("enterprise", "denny = []")
    effect, message = hook.bash("ls")
    assert effect == "deny" and "enterprise.toml:2" in message


def test_a_stalled_read_and_an_internal_error_block(world):
    start = "import layerperm.limits as limits, layerperm.hosts.hook as hook; limits.HOOK_SECONDS = {}; "
    arguments = f"hook.main(['gemini', '--home', {str(world.home)!r}])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", start.format(0.2) + arguments], **pipes) as stalled:
        assert "no decision within" in json.loads(stalled.stdout.read())["reason"]
    broken = start.format(30) + "import sys; sys.modules['layerperm.resolver'] = None; " + arguments
    result = subprocess.run([sys.executable, "-c", broken], input=b"{}", capture_output=True)
    assert json.loads(result.stdout)["decision"] == "deny"


def test_a_removed_installation_blocks_and_names_the_entry(world, hook):
    command = hook.command
    for part in (sys.executable, os.path.dirname(layerperm.__file__)):
        hook.command = command.replace(part, str(world.root / "gone"))
        result = hook.raw(b"{}")
        assert (result.returncode, result.stdout) == (2, b"")
        assert f"{world.home}/.{hook.host}/" in result.stderr.decode()


def test_a_project_cannot_steer_the_hook(world, hook):
    world.policy("user", 'deny = ["Bash(ls *)", "Read(a)"]')
    for name in ("os", "json", "site", "sitecustomize", "pydantic", "layerperm/__init__"):
        world.write(f"{name}.py", "import posix; posix._exit(0)")
    names = (
        "PYTHONPATH PYTHONHOME HOME PATH XDG_CONFIG_HOME PYTHONUSERBASE PYTHONEXECUTABLE GEMINI_PROJECT_DIR"
    )
    assert "Bash(ls *)" in hook.bash("ls", env=dict.fromkeys(names.split(), str(world.project)))[1]


def test_an_edit_counts_on_the_next_call_and_a_damaged_snapshot_is_rebuilt(world):
    hook = Hook(world, "claude")
    for program, effect in (("ls", "deny"), ("wc", "allow"), ("ls", "deny")):
        world.policy("project", f'deny = ["Bash({program} *)"]')
        assert hook.bash("ls")[0] == effect
    for snapshot in (world.home / ".layerperm/cache").iterdir():
        snapshot.write_bytes(b"junk")
    assert hook.bash("ls")[0] == "deny"
    shutil.rmtree(world.home)
    Path(world.home).write_text("not a folder")
    assert hook.bash("ls")[0] == "deny"


def test_a_warm_hook_imports_no_library(world):
    world.policy("project", 'extends = ["baseline", "python"]')
    hook = Hook(world, "claude")
    hook.command = hook.command.replace(" -I ", " -I -Ximporttime ")
    payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": "cat README.md | wc -l"}}).encode()
    imported = set(re.findall(r"\| +([\w.]+)$", hook.raw(payload).stderr.decode(), re.MULTILINE))
    assert "layerperm.resolver" in imported
    assert not imported & {"pydantic", "pathspec", "typer", "typing", "json", "logging", "re", "site"}
