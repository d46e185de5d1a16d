"""A repository's files restrict at once, and grant only while they are trusted."""

import subprocess

import pytest

from layerperm.policy import trust

TRUSTED = """allow = ["Bash(make)", "Bash(git *)"]
ask = ["Bash(yy)"]
deny = ["Bash(zz)"]
[defaults]
destructive = "ask"
[[rule]]
effect = "deny"
write = ["a", "b"]
unless = { write = "a/c" }
"""


def pin(world, **options):
    policy = world.engine(**options).policy
    trust.pin(policy.sources, policy.place)


def make(world, **options):
    return world.bash("make", trust_project=False, **options).effect


def git(world, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=world.project, check=True, capture_output=True
    )


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ('"Bash(make)", "Bash(git *)"', '"Bash(git:*)",  # a note\n"Bash(make)"', "allow"),
        (', "Bash(git *)"', "", "allow"),
        ('"Bash(zz)"', '"Bash(zz)", "Bash(xx)"', "allow"),
        ('"Bash(yy)"', '"Bash(yy)", "Bash(xx)"', "allow"),
        ('ask = ["Bash(yy)"]\ndeny = [', 'deny = ["Bash(yy)", ', "allow"),
        ('destructive = "ask"', 'destructive = "deny"', "allow"),
        ('["a", "b"]', '["a", "b", "d"]', "allow"),
        ('unless = { write = "a/c" }', "", "allow"),
        ('"Bash(git *)"', '"Bash(git *)", "Bash(xx)"', "ask"),
        ('"Bash(git *)"', '"Bash(git reset --hard)"', "ask"),
        ('deny = ["Bash(zz)"]', "", "ask"),
        ('"Bash(yy)"]\ndeny = ["Bash(zz)"', '"Bash(yy)", "Bash(zz)"', "ask"),
        ('destructive = "ask"', "", "ask"),
        ('["a", "b"]', '"a"', "ask"),
        ('"a/c"', '"a/**"', "ask"),
        ('effect = "deny"', 'effect = "deny"\nreport_only = true', "ask"),
        ("[defaults]", 'folders = ["/"]\n[defaults]', "ask"),
        ("[defaults]", '[tool.x]\nrisk = "read_only"\n[defaults]', "ask"),
        ("[defaults]", '[program.x]\nrisk = "read_only"\n[defaults]', "ask"),
    ],
)
def test_only_a_change_that_loosens_suspends_the_grants(world, old, new, effect):
    world.policy("project", TRUSTED)
    assert make(world) == "ask"
    pin(world)
    assert make(world) == "allow"
    assert old in TRUSTED
    world.policy("project", TRUSTED.replace(old, new))
    assert not world.engine().problems
    assert make(world) == effect


def test_a_new_ask_loosens_where_the_layer_denies_by_default(world):
    world.policy("user", '[defaults]\nwrite = "deny"')
    world.settings(allow=["Bash(make)"])
    pin(world)
    world.settings(allow=["Bash(make)"], ask=["Bash(zz)"])
    assert world.bash("zz", trust_project=False).effect == "deny"


def test_a_change_in_an_extended_or_a_new_file_counts(world):
    world.policy("project", 'extends = "more.toml"\nallow = ["Bash(make)"]')
    world.write("more.toml", "version = 1")
    pin(world)
    world.write("more.toml", 'version = 1\nallow = ["Bash"]')
    assert make(world) == "ask"
    pin(world)
    world.settings(allow=["Edit"])
    assert make(world) == "ask"


def test_local_settings_are_the_users_own_while_git_does_not_track_them(world):
    git(world, "init")
    world.settings(".claude/settings.local.json", allow=["Bash(zz)"])
    assert world.bash("zz", trust_project=False).effect == "ask"
    pin(world)
    world.settings(".claude/settings.local.json", allow=["Bash(make)"])
    assert make(world) == "allow"
    git(world, "add", "-f", ".claude")
    assert make(world) == "ask"


def test_a_worktree_shares_the_trust_of_its_checkout_but_a_forged_one_does_not(world):
    git(world, "init")
    world.policy("project", 'allow = ["Bash(make)"]')
    git(world, "add", ".")
    git(world, "commit", "-m", "start")
    worktree = world.root / "topic"
    git(world, "worktree", "add", worktree)
    world.settings(".claude/settings.local.json", deny=["Bash(zz)"])
    pin(world)
    assert make(world, project=worktree) == "allow"
    assert world.bash("zz", project=worktree).effect == "deny"
    for name in (".git", "layerperm.toml"):
        world.write(world.root / "forged" / name, (worktree / name).read_text())
    assert make(world, project=world.root / "forged") == "ask"


def test_a_subfolders_settings_need_trust_of_their_own(world):
    world.policy("project", 'allow = ["Bash(make)"]')
    pin(world)
    start = world.settings("sub/.claude/settings.json", allow=["Bash(zz)"]).parents[1]
    assert [world.bash(name, project=start, trust_project=False).effect for name in ("make", "zz")] == [
        "allow",
        "ask",
    ]
    pin(world, project=start)
    assert world.bash("zz", project=start, trust_project=False).effect == "allow"
    assert make(world) == "allow"


@pytest.mark.parametrize(
    "damage", [lambda text: "", lambda text: "[]\n3", lambda text: text.rsplit("\n[", 1)[0]]
)
def test_a_damaged_record_grants_nothing(world, damage):
    world.policy("project", 'allow = ["Bash(make)"]\ndeny = ["Bash(zz)"]')
    pin(world)
    (record,) = (world.home / ".layerperm/trust").iterdir()
    record.write_text(damage(record.read_text()))
    world.policy("project", 'allow = ["Bash(make)"]')
    decision = world.bash("make", trust_project=False)
    assert decision.effect == "ask"
    assert "damaged" in decision.trace[0].votes[0].silenced
