"""Each selector, alone and with others, just inside and just outside what it matches."""

import json
import tomllib

import pytest

from layerperm import wildcard

# A rule's selectors, and under it calls with their effects: a command, or a tool and its arguments.
ALLOWS = r"""
tool = "Read"
    allow Read /etc/hosts
    ask Edit a
tool = "Rea*"
    ask Read /etc/hosts
tool = ["Edit", "zz*"]
    allow Edit /elsewhere/a
    ask zz
    ask Edit loop
tool = "Bash"
    allow zz; LD_PRELOAD=x zz
    ask cat /etc/hosts
tool = "Web*"
    allow WebSearch words
tool = ["pay", "other"]
    allow pay {}
tool = "p*"
    ask pay {}
tool = "pay", risk = "write"
    ask pay {}
risk = "write"
    allow zz
    allow lowered {}
    ask raised {}
    ask curl https://a.com
    ask rm a
args = { to = "a*" }
    allow send {"to": ["ab", "ac"]}
    ask send {"to": ["ab", "b"]}
    ask send {}
    allow WebFetch {"url": "https://a.com", "to": "a"}
command = "zz *", tool = "run_command"
    ask zz a
    allow run_command {"command": "zz a"}
command = "zz *", args = { timeout = 5 }
    ask zz a
    allow Bash {"command": "zz a", "timeout": 5.0}
    ask Bash {"command": "zz a", "timeout": 5.5}
command = ["yy *", "zz *"]
    allow zz a
    ask zz a > out
    ask PowerShell {"command": "zz a"}
    ask send {}
command = "git *", branch = "t*"
    allow git push origin t1
    ask git push origin t1 main
    ask git push origin "t$X"
    ask git gc
host = ["a.com", "*.b.com"]
    allow curl https://a.com https://x.b.com
    ask curl https://c.com
    ask curl "https://$X.b.com"
    ask curl -d x https://a.com
command = "curl *", host = "a.com"
    allow curl -d x https://a.com
    ask curl -d x https://a.com https://c.com
    ask curl -d x
    ask curl -d x https://a.com --unheard-of
    ask curl -d x https://a.com $X
    ask curl https://a.com > out
command = "cp *", write = "out/**"
    allow cp a out/b
    ask cp a other/b
    ask cp /etc/hosts out/b
command = "sort *", read = "//etc/**"
    allow sort /etc/hosts
    allow sort -o out /etc/hosts
    ask sort -o /elsewhere/out /etc/hosts
    ask sort /etc/hosts > out
write = ["one/**", "two/**", "//elsewhere/**"]
    allow Edit two/a
    allow Read /elsewhere/a
    ask Edit ../app2/two/a
    ask Edit ../web/two/a
    ask touch "$F"
    ask zz two/a
read = "**"
    ask Edit a
read = [".env", "**"]
    allow Read .env
    ask Read a.pem
risk = "read_only"
    ask mild {}
args = { urgent = true }
    allow send {"urgent": true}
command = "git *", branch = "*"
    ask git push origin "a$((X))"
command = "zz ../../lib/*"
    allow zz ../../lib/a
command = "zz *"
    allow zz a/../b
command = "zz a > out"
    ask zz a > other
command = ["git *", "git reset --hard *"]
    ask git checkout .
command = "if ("
    allow if (
    ask if (x
    ask PowerShell {"command": "if ("}
command = "if *"
    ask if (
command = "zz a | zz b"
    allow zz a | zz b
    ask zz b
command = "zz * | yy"
    ask yy
command = "uv run *"
    allow uv run zz
command = "timeout *"
    ask timeout 5 zz
command = "zz src/*"
    allow zz src/a
    ask zz src/../../a
command = "zz ../lib/*"
    allow zz ../lib/a
command = "zz * 2>&1"
    ask zz a
command = "zz $X"
    allow zz $X; ls
    ask X=other; zz $X
    ask X=$(cat held/a); zz $X
"""
DENIES = r"""
tool = ["send", "Edit"]
    deny Edit a
    allow zz
tool = "Bash"
    deny PowerShell {"command": "zz"}
    allow Read a
command = "zz *", tool = ["run_command", "yy"]
    allow zz a
    deny run_command {"command": "zz a"}
command = "zz *", risk = "destructive"
    allow zz a
risk = "read_only"
    deny ls
    allow zz
    allow mkdir a
risk = "destructive"
    deny raised {}
    allow lowered {}
args = { to = "a*", urgent = true }
    deny send {"to": ["b", " Ab"], "urgent": true}
    allow send {"to": "ab", "urgent": false}
    ask send {"to": {"name": "ab"}, "urgent": true}
    allow send {"to": null, "urgent": true}
args = { "a.b" = "x" }
    deny send {"a": [1, {"b": "x"}]}
    allow send {"a": "b"}
tool = "Agent", args = { subagent_type = "x" }
    deny invoke_agent {"agent_name": "x"}
command = "zz *", args = { timeout = 5 }
    allow zz a
    allow yy zz a
branch = ["main", "x"]
    deny git push origin a MAIN
    allow git push origin a
    ask git push origin "$B"
    ask $GIT push
    allow zz "$X"
command = "git push *", branch = "main"
    ask git $VERB
    ask $GIT push
    allow git push origin a "b$((1))":c
    allow zz git push origin a
    ask zz git push origin main
command = "git *", unless = [{ command = ["git log *", "git show *"] }, { command = "git add *", tool = "y" }]
    deny git add a
    allow git show
    allow zz git show
    ask zz git add a
tool = "Bash", unless = { risk = "read_only" }
    deny zz
    allow echo a
tool = "Edit", unless = { write = "out/**" }
    allow Edit out/a
    deny Edit a
host = ["a.com", "*.b.com"], unless = { host = "ok.b.com" }
    deny curl https://x.b.com
    allow curl https://ok.b.com https://b.com
    ask curl "$URL"
    ask zz https://x.b.com
    allow zz https://ok.b.com https://b.com
host = "*"
    deny curl "https://$HOST"
host = "*", unless = { host = "a.com" }
    ask curl "https://$HOST"
command = "curl *", write = "out/**"
    deny curl -o out/a https://a.com
    allow curl -o a https://a.com
    allow touch out/a
    allow zz curl x
write = "held/**", unless = { write = "held/free*" }
    allow cat held/a
    allow cat "$F"; true
    allow Edit held/free
    ask touch "$F"
    ask zz held/a
    allow zz held/free
    allow Edit heldover/a
read = "held/a", unless = { command = "wc *" }
    allow wc "$F"; true
    deny Edit held/a
    ask grep -r x .
    deny cp -r held copy
read = "*.db"
    allow grep -r x .
    allow zz held/a
command = "zz a"
    ask $X
    ask if (
    ask Bash {}
    deny /opt/zz a
command = "git commit --amend *"
    ask git commit $X
    allow git commit -m "$X"
command = "git commit -m wip* *"
    deny git commit -a --message=wip2
    ask git commit -m "$X"
    allow git commit -m done
command = "zz --force *"
    ask zz a $X
    ask zz --quiet --forc
    allow zz --f
    deny zz --quiet --force=yes
command = "zz --level=9 *"
    deny zz a --quiet --level=9
    allow zz a --other=9
command = "sudo rm -rf *"
    deny sudo -u me rm a -fr
    allow sudo rm a
    allow sudo ls -rf
command = "sudo -u me rm *"
    allow sudo -u you rm a
command = "./tools/zz *"
    deny tools/zz a
command = "$X *"
    deny $X a
command = "X=1 zz *"
    deny X=1 zz a
    allow zz a
command = "* --force"
    deny zz a --force
    deny zz --force a
    allow zz --forced
command = "z* a"
    deny /opt/zz a
    allow yy a
command = "tools/z* a"
    allow other/zz a
command = "yy * | zz *"
    deny yy a | cat | zz b
    deny yy a | yy$X | zz b
    allow yy a; zz b
    allow yy a; ls | zz b
    allow zz b
    ask $X a | zz b
command = "xx && yy && zz"
    deny xx && yy && ls && zz
    allow ww && yy && zz
    allow xx; yy; zz
"""


def cases(text):
    for line in text.strip().split("\n"):
        if not line.startswith(" "):
            selectors = line
        else:
            yield pytest.param(selectors, *line.strip().split(" ", 1), id=f"{selectors}: {line.strip()}")


def decide(world, text, rules):
    for name in ("held/a", "held/free"):
        world.write(name)
    (world.project / "loop").symlink_to("loop")
    tools = {"pay": {"risk": "destructive"}, "lowered": {"risk": "write"}, "raised": {"risk": "write"}}
    tools["mild"] = {"risk": "read_only"}
    engine = world.engine(
        policy={"rule": rules, "tool": tools},
        tools={"lowered": "read_only", "raised": "destructive", "mild": "write"},
    )
    assert not engine.problems
    tool, _, rest = text.partition(" ")
    if rest.startswith("{"):
        return engine.resolve(tool, json.loads(rest))
    key = {"Read": "file_path", "Edit": "file_path", "WebSearch": "query"}.get(tool)
    return engine.resolve(tool, {key: rest}) if key else engine.resolve("Bash", {"command": text})


def rule(effect, selectors):
    return {"effect": effect, **tomllib.loads(f"rule = {{ {selectors} }}")["rule"]}


@pytest.mark.parametrize(("selectors", "effect", "call"), list(cases(ALLOWS)))
def test_allow(world, selectors, effect, call):
    assert decide(world, call, [rule("allow", selectors)]).effect == effect


@pytest.mark.parametrize(("selectors", "effect", "call"), list(cases(DENIES)))
def test_deny(world, selectors, effect, call):
    """Here `allow` stands for a call on which the rule has no vote."""
    decision = decide(world, call, [rule("deny", selectors)])
    assert (decision.effect if decision.rule else "allow") == effect


def test_an_ask_on_reading_leaves_writing_alone(world):
    assert not decide(world, "Edit a", [rule("ask", 'read = "a"')]).rule


@pytest.mark.parametrize(
    ("command", "trusted", "effect"),
    [("make a", True, "ask"), ("make a", False, "deny"), ("make $X", True, "deny")],
)
def test_an_ask_displaces_a_default_of_deny_only_if_it_surely_matches_and_may_grant(
    world, command, trusted, effect
):
    world.policy("project", 'ask = ["Bash(make a)"]\n[defaults]\nwrite = "deny"')
    assert world.bash(command, trust_project=trusted).effect == effect


def test_a_final_allow_that_is_outvoted_or_only_reported_silences_nothing(world):
    final = '[[rule]]\neffect = "allow"\ncommand = "zz *"\nfinal = true'
    world.policy("project", 'deny = ["Bash(zz *)"]')
    for text in (f'ask = ["Bash(zz *)"]\n{final}', f"{final}\nreport_only = true"):
        world.policy("org", text)
        assert world.bash("zz a").effect == "deny"


@pytest.mark.parametrize(
    ("layer", "locked", "effect"), [("org", True, "deny"), ("org", False, "ask"), ("project", True, "ask")]
)
def test_only_an_admins_deny_holds_where_it_might_match(world, layer, locked, effect):
    world.policy("enterprise", f"[lock]\ndeny_possible = {json.dumps(locked)}")
    world.policy(layer, 'deny = ["Bash(git push *)"]')
    assert world.bash("git $VERB").effect == effect


def test_a_pipeline_too_long_to_look_back_through_might_match(world):
    assert (
        decide(world, "yy a | " + "cat | " * 250 + "zz b", [rule("deny", 'command = "yy * | zz *"')]).effect
        == "ask"
    )


def test_a_walk_that_is_cut_short_might_reach_a_denied_file(world, monkeypatch):
    monkeypatch.setattr("layerperm.limits.WALKED_FILES", 1)
    assert decide(world, "grep -rl x .", [rule("deny", 'read = "*.db"')]).vote.cause == "possible"


def test_powershell_rules_ignore_case_and_keep_to_powershell(world):
    engine = world.engine(policy={"allow": ["PowerShell(get-thing *)"], "deny": ["PowerShell(set-thing x*)"]})
    calls = [("PowerShell", "Get-Thing A"), ("PowerShell", "Set-Thing X1"), ("Bash", "set-thing x1")]
    assert [engine.resolve(tool, {"command": text}).effect for tool, text in calls] == [
        "allow",
        "deny",
        "ask",
    ]


def test_accepted_edits_reach_added_folders_and_no_further(world):
    engine = world.engine(policy={"folders": ["../lib"]}, mode="acceptEdits")
    assert [bool(engine.resolve("Edit", {"file_path": f"../{name}/a"})) for name in ("lib", "lib2")] == [1, 0]


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [("a*b", "ab", True), ("ab", "a*c", False), ("a*", "ab*", True), ("ab*", "a*", True), ("a*", "b*", False)]
    + [
        ("*a", "*ba", True),
        ("*ba", "*a", True),
        ("*a", "*b", False),
        ("ab", "ab*b", False),
        ("a*a", "a", False),
    ],
)
def test_wildcards_overlap(one, other, overlap):
    assert wildcard.overlap(one.split("*"), other.split("*")) == overlap


@pytest.mark.parametrize("glob", ["a?", "[a]b", "[[:alpha:]]b", "[^b]*", "*a*b"])
def test_shell_globs(glob):
    assert wildcard.glob_fits(glob, "ab") and not wildcard.glob_fits(glob, "bbb")
