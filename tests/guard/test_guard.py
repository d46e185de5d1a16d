"""Asking, and remembering the answer."""

import asyncio
import multiprocessing
import time
import tomllib

import pytest

from layerperm import Answer, Guard

MAKE = ("Bash", {"command": "make test"})


def bash(command):
    return "Bash", {"command": command}


class Person:
    def __init__(self, answer=True):
        self.answer, self.requests = answer, []

    def __call__(self, request):
        self.requests.append(request)
        return self.answer


def test_the_approver_is_asked_only_for_an_ask_and_cannot_lift_a_deny(world):
    person = Person()
    guard = Guard(world.engine(policy={"deny": ["Bash(git push *)"]}), person)
    effects = [guard.check(*bash(text)).effect for text in ("ls", "git push", "make")]
    assert effects == ["allow", "deny", "allow"]
    assert [request.args["command"] for request in person.requests] == ["make"]


async def slow_yes(request):
    await asyncio.sleep(5)
    return True


async def quick_yes(request):
    return True


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    ("approver", "effect"),
    [
        (None, "deny"),
        (lambda request: 1 / 0, "deny"),
        (lambda request: exit(0), "deny"),
        (lambda request: "no", "deny"),
        (lambda request: Answer("no"), "deny"),
        (lambda request: time.sleep(5) or True, "deny"),
        (slow_yes, "deny"),
        (quick_yes, "allow"),
        (lambda request: True, "allow"),
    ],
)
def test_only_a_timely_yes_allows(world, approver, effect, asynchronous):
    guard = Guard(world.engine(), approver, timeout=0.3 if effect == "deny" else 30)
    decision = asyncio.run(guard.acheck(*MAKE)) if asynchronous else guard.check(*MAKE)
    assert (decision.effect, bool(decision)) == (effect, effect == "allow")


def test_a_reason_for_refusing_reaches_the_model(world):
    assert "use tox" in Guard(world.engine(), Person(Answer(False, "use tox"))).check(*MAKE).message


def test_twenty_writes_take_one_answer_and_nothing_else_is_covered(world):
    person = Person(Answer(True, remember="pattern"))
    guard = Guard(world.engine(), person)
    assert all(guard.check("Edit", {"file_path": f"src/m{n}/a.py"}, session="s") for n in range(20))
    assert len(person.requests) == 1
    assert person.requests[0].choices["pattern"] == 'write = "/src/**"'
    person.answer = False
    for path in ("lib/a.py", "src/.env", "src/.git/config"):
        assert not guard.check("Edit", {"file_path": path}, session="s")
    assert not guard.check(*bash("rm src/a.py"), session="s")
    for other in ({"session": "t"}, {"session": "s", "tenant": "b"}, {"session": "s", "user": "c"}, {}):
        assert not guard.check("Edit", {"file_path": "src/a.py"}, **other)
    guard.end_session("s")
    assert not guard.check("Edit", {"file_path": "src/a.py"}, session="s")


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("npm test -- -u", "npm test *"),
        ("npm run lint", "npm run lint *"),
        ("make docs", "make docs *"),
        ("python tools/gen.py 1", "python tools/gen.py *"),
        ("uv run pytest -x", "uv run pytest *"),
        ("git commit -m x", "git commit *"),
        ("python -c 'import os; os.fork()'", None),
        ("python3 -m", None),
        ("uv run --with pytest pytest a", "uv run --with pytest pytest *"),
        ("npm install left-pad", "npm install left-pad *"),
        ("pip install -r a.txt", None),
        ("mytool --json list", None),
        ("mytool exec a", None),
        ("mytool list a", "mytool list *"),
        ("./tools/gen.sh 1", "./tools/gen.sh *"),
        ("npx vitest run", "npx vitest *"),
        ("git push origin topic", None),
        ("curl -X POST https://example.com", None),
        ("python -m timeit 1", None),
        ("python -m pip install a", "python -m pip install a *"),
        ("yarn node a.js", "yarn node a.js *"),
        ("npx concurrently a b", None),
        ("php artisan tinker", None),
        ("gdb ./a", None),
        ("rm -r build", None),
        ("sudo make", None),
        ("cat .env", None),
    ],
)
def test_the_pattern_offered_is_narrow(world, command, pattern):
    person = Person(False)
    Guard(world.engine(), person).check(*bash(command))
    assert person.requests[0].choices.get("pattern") == (pattern and f'command = "{pattern}"')


@pytest.mark.parametrize("remember", ["call", "pattern", "always"])
def test_memory_keeps_clear_of_other_destructive_calls_and_of_admins(world, remember):
    world.policy("org", 'ask = ["Bash(make *)"]')
    person = Person(Answer(True, remember=remember))
    guard = Guard(world.engine(), person)
    assert guard.check(*MAKE) and guard.check(*bash("rm -r a")) and guard.check(*bash("git reset HEAD~"))
    person.answer = False
    assert not guard.check(*MAKE)
    assert not guard.check(*bash("rm -r b"))
    assert not guard.check(*bash("git reset --hard"))
    assert not guard.check(*bash("rm -r a"), cwd="src")
    assert bool(guard.check(*bash("rm -r a"))) == (remember == "call")


def test_a_session_that_ends_while_a_person_thinks_remembers_nothing(world):
    guard = Guard(world.engine(), lambda request: guard.end_session("s") or Answer(True, remember="call"))
    assert guard.check(*MAKE, session="s")
    guard.approver = None
    assert not guard.check(*MAKE, session="s")


def test_a_plan_takes_one_answer_and_each_call_passes_once(world):
    person = Person()
    guard = Guard(world.engine(policy={"deny": ["Bash(git push *)"]}), person)
    assert not guard.approve_plan([MAKE, bash("git push")])
    assert guard.approve_plan([MAKE, bash("ls"), bash("rm -r a")])
    assert [len(request.decisions) for request in person.requests] == [2]
    person.answer = False
    assert [bool(guard.check(*call)) for call in (MAKE, bash("rm -r a"), MAKE)] == [True, True, False]


def test_always_saves_a_rule_for_this_project_and_keeps_the_file(world):
    old = b"\xef\xbb\xbfversion = 1\r\n# mine\r\n[defaults]\r\ndestructive = 'deny'"
    path = world.write(world.home / ".claude/layerperm.toml", old)
    command = "node -e 'console.log(2*3)'"
    assert Guard(world.engine(), Person(Answer(True, remember="always"))).check(*bash(command))
    assert path.read_bytes().startswith(old)
    assert world.bash(command)
    assert not world.bash(command.replace("*", "+evil()+"))
    assert not world.bash(command, project=world.write(world.root / "other/a").parent)


@pytest.mark.parametrize(
    ("lock", "context", "command"),
    [
        ("[lock]\nsave_approvals = false", {}, "make a"),
        ("", {"tenant": "t"}, "make a"),
        ("", {}, "API_TOKEN=abc123 make a"),
    ],
)
def test_always_is_not_offered_where_it_must_not_be(world, lock, context, command):
    world.policy("org", lock)
    assert Guard(world.engine(), Person(Answer(True, remember="always"))).check(*bash(command), **context)
    assert not (world.home / ".claude").exists()


def _save(world, number):
    guard = Guard(world.engine(), Person(Answer(True, remember="always")))
    for each in range(5):
        assert guard.check(*bash(f"make t{number}-{each}"))


def test_processes_that_save_at_once_lose_nothing(world):
    savers = [multiprocessing.get_context("fork").Process(target=_save, args=(world, n)) for n in range(4)]
    for step in ("start", "join"):
        for saver in savers:
            getattr(saver, step)()
    assert len(tomllib.loads((world.home / ".claude/layerperm.toml").read_text())["rule"]) == 20
