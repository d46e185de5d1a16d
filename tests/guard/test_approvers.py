"""The terminal, the webhook and the queue, each with its real counterpart."""

import hashlib
import hmac
import json
import os
import pty
import select
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from layerperm import Guard, QueueApprover, TerminalApprover, WebhookApprover
from layerperm.guard import pending


def prompt(world, command, typed, timeout=20):
    """The decision, and what the terminal showed. With nothing typed the terminal is closed."""
    master, slave = pty.openpty()
    os.write(master, b"y\n")  # typed ahead
    guard = Guard(world.engine(), TerminalApprover(os.ttyname(slave)), timeout=timeout)
    shown = b""
    with ThreadPoolExecutor() as pool:
        decision = pool.submit(guard.check, "Bash", {"command": command})
        while b"Allow?" not in shown and select.select([master], [], [], 20)[0]:
            shown += os.read(master, 65536)
        os.close(master) if typed is None else os.write(master, typed.encode())
        decision.result()
    os.close(slave)
    return decision.result(), shown.decode()


@pytest.mark.parametrize(
    ("command", "typed", "effect"),
    [("make", "y\n", "allow"), ("make", "\n", "deny"), ("make", None, "deny"), ("make", "\x04", "deny")]
    + [("rm -r a", "y\n", "deny"), ("rm -r a", "\n", "deny"), ("rm -r a", "YES\n", "allow")],
)
def test_the_terminal_needs_a_clear_yes(world, command, typed, effect):
    assert prompt(world, command, typed)[0].effect == effect


def test_the_terminal_times_out(world):
    assert "in time" in prompt(world, "make", "", timeout=1)[0].message


def test_the_terminal_shows_the_danger_and_passes_on_the_reason(world):
    world.write("build/a", "12345")
    decision, shown = prompt(world, "rm -r build # \x1b[2K\rls \u202e[red]", "keep it\n")
    assert "DANGER" in shown and "deletes 1 file (5 bytes)" in shown and "runtime" in shown
    assert r"\x1b[2K\rls \u202e[red]" in shown
    assert "keep it" in decision.message


def test_a_webhook_is_signed_and_redacted_and_its_reason_is_kept(world, server):
    server.reply = b'{"allow": false, "reason": "not today", "by": "ops"}'
    guard = Guard(world.engine(), WebhookApprover(server.url, "key"))
    decision = guard.check("Bash", {"command": "API_KEY=hunter2 make"}, tenant="t")
    headers, body = server.requests[0]
    signed = headers["X-Layerperm-Timestamp"].encode() + b"." + body
    assert (
        headers["X-Layerperm-Signature"] == "sha256=" + hmac.new(b"key", signed, hashlib.sha256).hexdigest()
    )
    assert b"hunter2" not in body and json.loads(body)["tenant"] == "t"
    assert not decision and "not today" in decision.message


@pytest.mark.parametrize(
    ("status", "reply", "delay", "allowed"),
    [(200, b'{"allow": true}', 0, True), (200, b'{"allow": "yes"}', 0, False), (200, b"ok", 0, False)]
    + [(500, b'{"allow": true}', 0, False), (302, b"", 0, False), (200, b'{"allow": true}', 2, False)],
)
def test_only_a_webhooks_plain_yes_allows(world, server, status, reply, delay, allowed):
    server.status, server.reply, server.delay = status, reply, delay
    guard = Guard(world.engine(), WebhookApprover(server.url, "key"), timeout=1 if delay else 20)
    assert bool(guard.check("Bash", {"command": "make"})) == allowed
    assert len(server.requests) == 1


def test_a_webhook_in_the_clear_is_refused():
    with pytest.raises(ValueError, match="https"):
        WebhookApprover("http://approvals.invalid/", "key")


@pytest.mark.parametrize(("options", "said"), [([], "approved"), (["--deny", "--reason", "later"], "later")])
def test_the_queue_is_answered_from_another_process(world, options, said):
    guard = Guard(world.engine(), QueueApprover(lambda name: world.cli("approve", name, *options)))
    decision = guard.check("Bash", {"command": "make"})
    assert bool(decision) == (not options) and said in decision.message
    assert world.cli("approve").stdout == "Nothing waits.\n"


def test_an_answer_is_for_one_call_in_one_folder_once_and_for_a_while(world, monkeypatch):
    names = []
    guard = Guard(world.engine(), QueueApprover(names.append, wait=0))

    def check(command="make", **more):
        return bool(guard.check("Bash", {"command": command}, **more))

    assert not check()
    assert names[0] in world.cli("approve").stdout
    assert "make" in world.cli("approve", names[0]).stdout
    assert [check("make x"), check(cwd="src"), check(tenant="t"), check(), check()] == [0, 0, 0, 1, 0]
    world.cli("approve", names[-1])
    world.cli("approve", names[-1], "--revoke")
    assert not check()
    world.cli("approve", names[-1])
    later = time.time() + pending.ANSWER_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not check()
    assert world.cli("approve", "../x").returncode == 1


def test_the_queue_shows_every_argument(world):
    names = []
    guard = Guard(world.engine(), QueueApprover(names.append, wait=0))
    guard.check("run_shell_command", {"command": "rm -r src", "dir_path": "../other"})
    guard.check("mcp__db__run", {"sql": "select 1;" + " " * 3000 + "DROP"})
    assert "../other" in world.cli("approve", names[0], "--deny").stdout
    assert "DROP" in world.cli("approve", names[1], "--deny").stdout
