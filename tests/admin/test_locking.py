"""The life cycle of admin policy: lock, sign, pull, and what nobody else can do to it."""

import json
import multiprocessing
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from layerperm import limits
from layerperm.policy.locking import store as store_module
from layerperm.policy.locking.bundle import NAMESPACE
from layerperm.policy.locking.store import Store
from layerperm.review.vetting import vetted

FORK = multiprocessing.get_context("fork")
NOBODY = 65534


def draft(world, program):
    """A policy that denies the program and its twin, the second through a file that it extends."""
    world.write(world.root / "drafts/part.toml", f'version = 1\ndeny = ["Bash({program}2)"]')
    text = f'version = 1\n# mine\nextends = ["part.toml", "baseline"]\ndeny = ["Bash({program})"]'
    return world.write(world.root / "drafts/main.toml", text)


def lock(world, program="a"):
    return world.cli("lock", draft(world, program), "--layer", "enterprise")


def in_force(world):
    engine = world.engine()
    assert not engine.problems
    names = ("a", "a2", "b", "b2")
    return [name for name in names if engine.resolve("Bash", {"command": name}).effect == "deny"]


@pytest.fixture
def main(world):
    return world.system / "etc/layerperm/enterprise.toml"


def test_a_locked_policy_stands_alone_and_can_be_listed_and_removed(world, main):
    world.policy("enterprise", "# placed by hand")
    assert "is kept as" in lock(world).stdout
    shutil.rmtree(world.root / "drafts")
    assert in_force(world) == ["a", "a2"]
    assert world.bash("a").rule.line == 4 and "# mine" in main.read_text()
    assert "enterprise: locked" in world.cli("lock", "--list").stdout
    assert "advisory" in world.cli("doctor").stdout and "slow" not in world.cli("doctor").stdout
    assert world.cli("unlock", "--layer", "enterprise").returncode == 0
    assert in_force(world) == []


@pytest.mark.parametrize(
    "text",
    ["denny = []", 'extends = ["none.toml"]', '[[test]]\nvalue = "ls"\neffect = "deny"']
    + ['[[rule]]\neffect = "deny"\ncommand = "b"\nmatches = ["c"]'],
)
def test_a_policy_that_fails_is_refused_and_the_old_one_stays(world, text):
    lock(world)
    result = world.cli("lock", world.write("new.toml", f"version = 1\n{text}"), "--layer", "enterprise")
    assert result.returncode == 1 and "new.toml:2" in result.stderr
    assert in_force(world) == ["a", "a2"]


def replace(path, text):
    path.unlink()
    path.write_text(text)
    path.chmod(0o444)


def part(main):
    return next(main.parent.glob("enterprise.parts/part-*"))


CHANGES = {
    "edit": lambda main: replace(main, "version = 1"),
    "delete": lambda main: main.unlink(),
    "mode": lambda main: main.chmod(0o644),
    "link": lambda main: (main.rename(main.with_name("copy")), main.symlink_to("copy")),
    "edit a part": lambda main: replace(part(main), "version = 1"),
    "delete a part": lambda main: part(main).unlink(),
    "edit the manifest": lambda main: replace(main.with_suffix(".lock"), "{}"),
    "open the folder": lambda main: main.parent.chmod(0o777),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_denies_everything_until_it_is_locked_again(world, main, change):
    lock(world)
    CHANGES[change](main)
    decision = world.bash("ls")
    assert decision.effect == "deny" and "etc/layerperm" in decision.message and "run `" in decision.message
    assert world.cli("doctor").returncode == 1
    main.parent.chmod(0o755)
    assert lock(world).returncode == 0
    assert in_force(world) == ["a", "a2"]


def _try_as_nobody(world, main):
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    attempts = [*CHANGES.values(), lambda main: (main.parent / "enterprise.d").mkdir()]
    attempts += [
        lambda main: next(main.parent.glob("compiled/*")).unlink(),
        lambda main: main.parent.rename("x"),
    ]
    for attempt in attempts:
        with pytest.raises(PermissionError):
            attempt(main)
    with pytest.raises(store_module.Refused), Store(str(world.system)).changing():
        pass
    assert in_force(world) == ["a", "a2"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_an_unprivileged_user_can_read_it_and_change_nothing(world):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        world = type(world)(Path(folder))
        mask = os.umask(0o077)
        lock(world)
        os.umask(mask)
        in_force(world)  # the user may not be able to read the code, so it is all imported now
        user = FORK.Process(
            target=_try_as_nobody, args=(world, world.system / "etc/layerperm/enterprise.toml")
        )
        user.start()
        user.join()
        assert user.exitcode == 0


def _swap(world, versions):
    store = Store(str(world.system))
    for number in range(200):
        with store.changing():
            store.install("enterprise", versions[number % 2])


def small(world, program):
    file = draft(world, program)
    file.write_text(file.read_text().replace(', "baseline"', ""))
    return vetted(str(file), "enterprise")


def test_readers_see_the_old_policy_or_the_new_during_swaps(world):
    versions = [small(world, "b"), small(world, "a")]
    lock(world)
    writer = FORK.Process(target=_swap, args=(world, versions))
    writer.start()
    seen = set()
    while writer.is_alive():
        seen.add(tuple(in_force(world)))
    assert writer.exitcode == 0
    assert seen == {("a", "a2"), ("b", "b2")}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("writes", range(4))
def test_a_swap_that_is_cut_off_leaves_a_whole_policy(world, monkeypatch, writes, first):
    if not first:
        lock(world)
    store, new, left, write = Store(str(world.system)), small(world, "b"), iter(range(writes)), Store.write
    monkeypatch.setattr(Store, "write", lambda *given: write(*given) if next(left, -1) >= 0 else exit(9))
    with pytest.raises(SystemExit), store.changing():
        store.install("enterprise", new)
    assert in_force(world) == (["b", "b2"] if writes == 3 else [] if first else ["a", "a2"])


class Fleet:
    def __init__(self, world, server):
        self.world, self.server = world, server
        for name in ("old", "new"):
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", name, "-f", world.root / name], check=True
            )

    def publish(self, program, serial, *options, key="old", layer="enterprise"):
        world = self.world
        given = ["--layer", layer, "--key", world.root / key, "--serial", serial, "-o", "out", *options]
        result = world.cli("sign", draft(world, program), *given, options=[])
        assert result.returncode == 0, result.stderr
        self.server.reply = (world.project / "out").read_bytes()

    def pull(self, *options):
        return self.world.cli("pull", self.server.url, *options, env={"no_proxy": "*"})


@pytest.fixture
def fleet(world, server):
    if not shutil.which("ssh-keygen"):
        pytest.skip("signatures need ssh-keygen")
    made = Fleet(world, server)
    made.publish("a", 5)
    assert "no signer is pinned" in made.pull().stderr
    assert made.pull("--pin", world.root / "old.pub").returncode == 0
    return made


def test_updates_roll_backs_repairs_and_new_keys(world, fleet, main):
    assert "already" in fleet.pull().stdout
    main.unlink()
    assert fleet.pull().returncode == 0 and in_force(world) == ["a", "a2"]
    both = world.write("both", (world.root / "old.pub").read_text() + (world.root / "new.pub").read_text())
    fleet.publish("b", 6, "--signers", both)
    assert fleet.pull().returncode == 0 and in_force(world) == ["b", "b2"]
    fleet.publish("a", 7, "--signers", world.root / "new.pub", key="new")
    assert fleet.pull().returncode == 0 and in_force(world) == ["a", "a2"]
    fleet.publish("b", 8)
    assert "signer is not known" in fleet.pull().stderr
    (locked,) = json.loads(world.cli("doctor", "--json").stdout)["locked"]
    assert (locked["serial"], locked["signer"], len(locked["digest"])) == (7, "new", 64)
    assert locked["age_seconds"] >= 0
    replace(main, "version = 1 # placed by hand")
    assert "is kept as" in world.cli("unlock", "--layer", "enterprise").stdout
    fleet.publish("b", 6, key="new")
    assert "serial 6 is not above 7" in fleet.pull().stderr
    given = ["--layer", "org", "--key", world.root / "new", "-o", world.root / "drafts/part.toml"]
    assert "is no bundle" in world.cli("sign", draft(world, "a"), *given, options=[]).stderr


def test_each_bad_bundle_is_refused_and_changes_nothing(world, fleet, server):
    def refused(cause):
        result = fleet.pull("--timeout", "1")
        assert result.returncode == 1 and cause in result.stderr, result.stderr
        assert in_force(world) == ["a", "a2"]

    for serial in (4, 5):
        fleet.publish("b", serial)
        refused("serial")
    fleet.publish("b", 9, layer="org")
    refused("for the org layer")
    fleet.publish("b", 9)
    good = server.reply
    line = good.partition(b"\n")[0] + b"\n"
    for reply, cause in (
        (line, "not a signed bundle"),
        (good.replace(b"Bash(b)", b"Bash(c)"), "altered"),
        (good[:-100], "signer"),
        (b"x" * (limits.BUNDLE_BYTES + 1), "larger"),
    ):
        server.reply = reply
        refused(cause)
    for old, new, cause in (
        (b'"version": 1', b'"version": 2', "too new"),
        (b"deny = [", b"later = [", "later"),
    ):
        signing = ["ssh-keygen", "-Y", "sign", "-f", world.root / "old", "-n", NAMESPACE]
        newer = line.replace(old, new, 1)
        server.reply = newer + subprocess.run(signing, input=newer, capture_output=True).stdout
        refused(cause)
    server.reply, server.delay = good, 3
    refused("timed out")
    server.status, server.delay = 404, 0
    refused("404")


def test_openssh_alone_verifies_a_bundle(world, fleet, server):
    line, _, signature = server.reply.partition(b"\n")
    files = ["-f", world.system / "etc/layerperm/enterprise.signers", "-s", world.write("sig", signature)]
    subprocess.run(
        ["ssh-keygen", "-Y", "verify", *files, "-I", "old", "-n", "layerperm"], input=line + b"\n", check=True
    )
