"""`replay` and `suggest`."""

import json

import pytest

from layerperm import Guard


def claude(command):
    block = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}}
    return {"type": "assistant", "cwd": "/elsewhere", "message": {"content": [{"type": "text"}, block]}}


def codex(command):
    call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
    return {"type": "response_item", "payload": call}


def history(world, commands, shape=claude):
    lines = [{"type": "user", "message": {"content": "hi"}}, *map(shape, commands)]
    return world.write(
        world.root / "past.jsonl", "\ufeff" + "\r\n".join(map(json.dumps, lines)) + "\r\n{torn"
    )


@pytest.mark.parametrize("shape", [claude, codex])
def test_replay_groups_what_a_candidate_would_change(world, shape):
    world.policy("project", 'deny = ["Bash(tox *)"]')
    world.write("new.toml", 'version = 1\ndeny = ["Bash(git *)"]')
    file = history(world, ["git log", "git status", "tox", "ls"], shape)
    result = world.cli("replay", file, "--candidate", "new.toml", "--json")
    changes = [
        (c["count"], c["before"], c["after"], c["rule"]["text"]) for c in json.loads(result.stdout)["changes"]
    ]
    assert changes == [(2, "allow", "deny", "Bash(git *)"), (1, "deny", "ask", "Bash(tox *)")]
    assert result.returncode == 1 and "past.jsonl:6" in result.stderr


def test_replay_compares_with_what_the_audit_log_recorded(world):
    guard = Guard(world.engine(), lambda request: True)
    for command in ("ls", "make"):
        guard.check("Bash", {"command": command})
    assert "0 of 2 calls" in world.cli("replay").stdout
    world.policy("user", 'allow = ["Bash(make)"]')
    assert "ask → allow" in world.cli("replay").stdout
    assert world.cli("replay", "none").returncode == 2


def test_suggest_proposes_only_what_is_narrow_safe_and_would_count(world):
    world.policy("org", 'ask = ["Bash(tox *)"]')
    unsafe = [
        "rm -r a",
        "cat .env",
        "tox",
        "python -c 'import os; os.fork()'",
        "sudo make",
        "touch ~/a",
        "$X",
    ]
    file = history(
        world, ["go test ./a", "go test ./b", "go test", "go vet", *["npm run lint"] * 2, *unsafe * 5]
    )
    report = json.loads(world.cli("suggest", file, "--json").stdout)
    found = [(each["rule"]["command"], each["count"]) for each in report["suggestions"]]
    assert found == [("go test *", 3), ("npm run lint *", 2)]
    assert '+ command = "go test *"' in world.cli("suggest", file, "--write").stdout
    assert world.bash("go test ./c", trust_project=False)
    (world.project / "layerperm.toml").unlink()
    world.policy("org", "[lock]\ngrants = []")
    assert not json.loads(world.cli("suggest", file, "--json").stdout)["suggestions"]


def test_writing_suggestions_never_trusts_what_the_person_has_not_seen(world):
    world.policy("project", 'allow = ["Bash(./theirs)"]')
    assert "layerperm trust" in world.cli("suggest", history(world, ["go test"] * 2), "--write").stdout
    assert not world.bash("./theirs", trust_project=False)
