"""What the log holds, and that its chain shows every change."""

import json
import logging
import multiprocessing
import random
import stat
import time

import pytest

from layerperm import Answer, Guard
from layerperm.guard import chain, log
from layerperm.policy.editing import add_rules
from layerperm.redaction import redact

FORK = multiprocessing.get_context("fork")


@pytest.fixture
def path(world):
    return world.root / "logs" / "audit.jsonl"


def fill(world, path, count):
    guard = Guard(world.engine(), audit=path)
    for number in range(count):
        guard.check("Bash", {"command": f"echo {number}"})


def test_every_decision_is_one_private_line_and_is_logged(world, path, caplog):
    world.policy(
        "org", 'deny = ["Bash(git push *)"]\n[[rule]]\neffect="deny"\ncommand="ls *"\nreport_only=true'
    )
    guard = Guard(world.engine(), lambda request: Answer(True, by="ops"), audit=path)
    with caplog.at_level(logging.INFO, "layerperm.audit"):
        for command in ("ls", "make", "git push"):
            guard.check("Bash", {"command": command}, session="s", tenant="t", user="u")
    entries = list(map(json.loads, path.read_text().splitlines()))
    assert [(each["effect"], each["asked"], each["approved_by"]) for each in entries] == [
        ("allow", False, None),
        ("allow", True, "ops"),
        ("deny", False, None),
    ]
    wanted = {
        "tenant": "t",
        "user": "u",
        "session": "s",
        "layer": "org",
        "policy": guard.engine.policy.digest,
    }
    assert wanted.items() <= entries[2].items() and entries[2]["rule"]["line"] == 2
    assert entries[0]["reported"][0]["effect"] == "deny"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert [record.layerperm["effect"] for record in caplog.records] == ["allow", "allow", "deny"]

    summary = json.loads(world.cli("audit", path, "--summary", "--json").stdout)
    assert (summary["asks"], summary["denials"]) == ({"make": 1}, {"org: Bash(git push *)": 1})
    assert (
        len(world.cli("audit", path, "--json", "--effect", "ask", "--since", "1h").stdout.splitlines()) == 1
    )
    assert "git push" in world.cli("audit", path).stdout
    assert guard.check("Edit", {"file_path": str(path)}).effect == "deny"


SECRET = "s3cr3tVALUE99"


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Bash", {"command": text.replace("@@", SECRET)})
        for text in [
            "curl -H 'Authorization: Bearer @@' https://example.com",
            'curl -H "X-Api-Key: @@" https://example.com',
            "curl -sSu me:@@ https://example.com",
            "curl 'https://example.com/?a=1&access_token=@@'",
            """curl -d '{"password": "@@"}' https://example.com""",
            'curl -d "{\\"api_key\\":\\"@@\\"}" https://example.com',
            "git clone https://me:@@@example.com/a.git",
            "psql postgres://app:x@y@@@db/app",
            "export AWS_SECRET_ACCESS_KEY=@@",
            "PGPASSWORD='a @@' psql",
            "DB_PASS=@@ ./run",
            "tool --password @@",
            "DB_PASSWORD='$2b$10$@@' make",
            "API_KEY_PROD=@@ make",
            "tool --pass @@",
            "tool 'Server=a;Pwd=@@'",
            "curl 'https://example.com/?a=1&key=@@'",
            "tool --password \\\n  @@",
            "mysql -u root \\\n  -p@@",
            'tool --password="a\\"b @@"',
            "git clone https://me:ab/@@@example.com/a.git",
            "curl -H 'Cookie: a=1; b=@@' https://example.com",
            "apply_patch <<E\n*** Begin Patch\n*** Add File: a\n+@@\n*** End Patch\nE",
            "git apply <<E\n+@@\nE",
            "bash -c 'cat > a <<E\n@@\nE'",
            "bash <<A\ncat > a <<E\n@@\nE\nA",
            "cat > a <<E\n@@",
            "tool --client-secret=@@",
            "mysql -u root -p@@ app",
            "docker login -u me -p @@",
            "sshpass -p @@ ssh host",
            "aws configure set aws_secret_access_key @@",
            "gh secret set NAME --body @@",
            "echo ghp_@@0123456789abcdef",
            "echo '-----BEGIN RSA PRIVATE KEY-----\n@@\n-----END RSA PRIVATE KEY-----'",
            "cat > notes.txt <<'EOF'\nplain @@\nEOF\nls",
            "tee a <<-EOF\n\t@@ $HOME\n\tEOF",
        ]
    ]
    + [
        ("Write", {"file_path": "a", "content": SECRET}),
        ("MultiEdit", {"file_path": "a", "edits": [{"old_string": SECRET, "new_string": SECRET}]}),
        ("apply_patch", {"command": f"*** Begin Patch\n*** Add File: a\n+{SECRET}\n*** End Patch"}),
        ("mcp__a__b", {"files": [{"path": "a", "content": SECRET}], "headers": {"X-Auth-Token": SECRET}}),
        ("shell", {"command": ["tool", "--token", SECRET]}),
        ("shell", {"command": ["curl", "-u", f"a:{SECRET}"]}),
        (
            "shell",
            {"command": ["apply_patch", f"*** Begin Patch\n*** Add File: a\n+{SECRET}\n*** End Patch"]},
        ),
        ("t", {"env": {"STRIPE_KEY": SECRET}, "headers": [{"name": "Authorization", "value": SECRET}]}),
        ("WebFetch", {"url": f"https://me:{SECRET}@example.com/"}),
    ],
)
def test_secrets_and_contents_stay_out(world, path, tool, args):
    decision = Guard(world.engine(), audit=path).check(tool, args)
    assert SECRET not in path.read_text() + decision.message


@pytest.mark.parametrize(
    "text",
    [
        "git log --author me -p",
        "grep -rn token src",
        "sort -k 2 keys.txt",
        "curl -u $USER https://example.com:8080/a@b",
        "GH_TOKEN=$TOKEN gh pr list --json author",
        "docker run -u 1000:1000 task-runner-for-the-nightly-build",
    ],
)
def test_lookalikes_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "command",
    [
        "echo Cookie: a; rm -rf src",
        "echo '-----BEGIN PRIVATE KEY'; rm -rf src",
        "X_TOKEN=`rm -rf src` make",
        'X_TOKEN="a$(rm -rf src)" make',
        "echo hi > a; bash <<E\nrm -rf src\nE",
    ],
)
def test_redaction_hides_no_command(world, path, command):
    Guard(world.engine(), audit=path).check("Bash", {"command": command})
    assert "rm -rf src" in json.loads(path.read_text())["args"]["command"]


def test_an_entry_is_bounded(world, path):
    Guard(world.engine(), audit=path).check("t", {str(n): ["login " * 1000] * 40 for n in range(500)})
    assert path.stat().st_size < 100_000


def test_an_edit_does_not_pass_for_a_torn_line_once_more_is_written(world, path):
    fill(world, path, 2)
    path.write_text(path.read_text().replace("echo 1", "echo 7"))
    fill(world, path, 1)
    assert "audit.jsonl:2:" in log.verify(str(path)).fault
    assert "echo 7" not in world.cli("audit", path).stdout


def test_odd_arguments_are_logged_all_the_same(world, path):
    loop = {"n": float("nan"), 3: b"x", "big": 10**5000, "set": {1}, "text\ud800": "\ud800"}
    loop["self"] = loop
    guard = Guard(world.engine(), lambda request: Answer(True, remember="call"), audit=path)
    effects = [guard.check(*call).effect for call in (("t", loop), ("t", loop), (None, 3), ("Bash", None))]
    assert effects == ["allow", "allow", "deny", "allow"]
    assert log.verify(str(path)).entries == 4


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (lambda lines: [*lines[:2], lines[2].replace("echo 2", "echo 7"), *lines[3:]], 3),
        (lambda lines: [*lines[:4], lines[4].replace("allow", "deny")], 5),
        (lambda lines: lines[:1] + lines[2:], 2),
        (lambda lines: lines[1:], 1),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], 2),
        (lambda lines: [*lines[:2], "{}\n", *lines[2:]], 3),
        (lambda lines: [*lines[:2], lines[2][:50] + "\n", *lines[3:]], 3),
    ],
)
def test_verify_names_the_first_entry_that_is_wrong(world, path, change, line):
    fill(world, path, 5)
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))
    result = world.cli("audit", "verify", path)
    assert result.returncode == 1
    assert f"audit.jsonl:{line}:" in result.stdout


@pytest.mark.parametrize("cut", [1, 30, 200])
def test_a_torn_line_loses_nothing_else(world, path, cut):
    fill(world, path, 3)
    path.write_bytes(path.read_bytes()[:-cut])
    assert not log.verify(str(path)).fault
    fill(world, path, 2)
    verdict = log.verify(str(path))
    assert (verdict.fault, verdict.entries) == ("", 5 if cut == 1 else 4)


def _append(path, count):
    for _ in range(count):
        chain.append(str(path), {"padding": "x" * 200}, rotate_bytes=3000)


def test_the_chain_goes_on_through_rotation(path):
    writers = [FORK.Process(target=_append, args=(path, 50)) for _ in range(4)]
    [writer.start() for writer in writers]
    [writer.join() for writer in writers]
    files = chain.files_of(str(path))
    assert len(files) > 10
    assert (log.verify(str(path)).fault, log.verify(str(path)).entries) == ("", 200)
    (path.parent / files[0]).unlink()
    assert log.verify(str(path)).fault
    assert not log.verify(str(path), first=int(files[0][-12:]) + 1).fault


def test_eight_processes_leave_one_chain(world, path):
    writers = [FORK.Process(target=fill, args=(world, path, 1000)) for _ in range(8)]
    [writer.start() for writer in writers]
    [writer.join() for writer in writers]
    assert "8,000 entries" in world.cli("audit", "verify", path).stdout


def _write_for_ever(world, path):
    for number in range(10**9):
        _append(path, 5)
        rule = {"effect": "allow", "command": f"make t{number}-{time.time_ns()}"}
        add_rules(str(world.home / ".claude/layerperm.toml"), [rule])


def test_a_killed_writer_leaves_a_log_and_a_policy_that_open(world, path):
    moments = random.Random(1)
    add_rules(str(world.home / ".claude/layerperm.toml"), [{"effect": "allow", "command": "make"}])
    _append(path, 1)
    for _ in range(30):
        writer = FORK.Process(target=_write_for_ever, args=(world, path))
        writer.start()
        time.sleep(moments.uniform(0, 0.04))
        writer.kill()
        writer.join()
        assert not log.verify(str(path)).fault
        assert not world.engine().problems
    assert log.verify(str(path)).entries > 1


@pytest.mark.parametrize(("lock", "effect"), [("", "allow"), ("[lock]\nrequire_audit = true", "deny")])
def test_a_log_that_cannot_be_written_denies_only_where_it_is_required(world, lock, effect):
    world.policy("org", lock)
    decision = Guard(world.engine(), audit=world.write("file") / "log").check("Bash", {"command": "ls"})
    assert decision.effect == effect
    assert ("audit" in decision.message) == (effect == "deny")


def test_an_admins_log_is_written_though_the_user_wants_none(world, path):
    world.policy("org", f'[lock]\nrequire_audit = true\naudit = "{path}"')
    assert Guard(world.engine(), audit=None).check("Bash", {"command": "ls"})
    assert log.verify(str(path)).entries == 1
