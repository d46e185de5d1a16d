"""`diff`: its witnesses hold, and its silence is true."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerperm import Engine
from layerperm.model import STRICTNESS
from layerperm.policy.layers import Policy
from layerperm.policy.loading import table_source
from layerperm.policy.place import Place
from layerperm.review.diff import compare

COMMANDS = ["git *", "git push *", "git push", "git push * main", "git push --force *", "git reset --hard *"]
COMMANDS += [
    "make",
    "make *",
    "make t*",
    "rm *",
    "rm -rf *",
    "* --force",
    "sudo *",
    "sudo make *",
    "cat *",
    "*",
]
PATHS = [
    "src/**",
    "src/*.py",
    "src/a/**",
    "*.py",
    "*.env",
    ".env",
    "/a.py",
    "**/a/*",
    "**",
    "s?c/**",
    "~/n/**",
]
HOSTS = ["a.com", "*.a.com", "x.a.com", "*"]
TOOLS = ["Bash", "Edit", "mcp__a", "mcp__a__b", "mcp__*", "WebFetch"]
RISKS = ["read_only", "write", "destructive"]
LINES = """git push|git push origin main|git push -f origin x|git push --force|git reset --hard|git status
    |git commit -m x|make|make test|make all|make > src/a.py|rm a.py|rm -fr src|rm src/a/b|sudo make x|sudo ls
    |cat .env|cat src/a.py|cat ~/n/a|ls|npm i --force|curl https://x.a.com|touch src/a/b.py|./x"""
FILES = "a.py b.txt .env x.env src/a.py src/b.txt src/a/b.py src/.env sec/a lib/a/c ~/n/a /o/a.py"
CALLS = [("Bash", {"command": text.strip()}) for text in LINES.split("|")]
CALLS += [(tool, {"file_path": path}) for tool in ("Read", "Edit") for path in FILES.split()]
CALLS += [("WebFetch", {"url": f"https://{host}/"}) for host in ("a.com", "x.a.com", "y.x.a.com", "b.com")]
CALLS += [("mcp__a__b", {}), ("mcp__a__c", {}), ("mcp__z__c", {})]

EFFECTS = st.sampled_from(["allow", "ask", "deny"])
POOLS = {"command": COMMANDS, "read": PATHS, "write": PATHS, "host": HOSTS, "tool": TOOLS, "risk": RISKS}


@st.composite
def rules(draw):
    kind = draw(st.sampled_from([*POOLS, "command", "write"]))
    patterns = st.lists(st.sampled_from(POOLS[kind]), min_size=1, max_size=2, unique=True)
    rule = {"effect": draw(EFFECTS), kind: draw(patterns)}
    extra = draw(st.sampled_from([None] * 6 + ["unless", "unless", *POOLS]))
    if extra == "unless":
        return rule | {"unless": {kind: draw(patterns)}}
    return rule | {extra: draw(st.sampled_from(POOLS[extra]))} if extra else rule


@st.composite
def pairs(draw):
    shared = draw(st.lists(rules(), max_size=3))
    defaults = st.dictionaries(st.sampled_from(RISKS), EFFECTS, max_size=1)
    usual = draw(defaults)
    return [
        {"rule": shared + draw(st.lists(rules(), max_size=1)), "defaults": draw(st.just(usual) | defaults)}
        for _ in range(2)
    ]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return Place(*(str(tmp_path_factory.mktemp(name)) for name in ("project", "home", "system")))


def compared(place, old, new):
    sources = [table_source("project", "policy", table, place) for table in (old, new)]
    assert not sources[0].problems + sources[1].problems
    return compare(*sources, place), [Engine(Policy(place, [source])) for source in sources]


@settings(max_examples=300)
@given(pairs())
def test_every_witness_holds_and_silence_means_that_nothing_loosened(place, pair):
    difference, engines = compared(place, *pair)
    for entry in difference.widened + difference.narrowed:
        effects = [engine.resolve(entry["tool"], entry["args"]).effect for engine in engines]
        assert effects == [entry["before"], entry["after"]]
        assert (STRICTNESS[effects[0]] > STRICTNESS[effects[1]]) == (entry in difference.widened)
    if not difference.widened and not difference.undecided:
        for call in CALLS:
            before, after = (STRICTNESS[engine.resolve(*call).effect] for engine in engines)
            assert after >= before, call


def rule(effect, **selectors):
    return {"rule": [{"effect": effect, **selectors}]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"allow": ["Bash(a *)", "Bash(b)"]}, {"allow": ["Bash(b)", "Bash(a:*)", "Bash(b)"]}),
        ({"allow": ["Edit(docs/**)"]}, rule("allow", write="docs/**")),
        ({"deny": ["Bash(a *)", "Bash(b *)"]}, rule("deny", command=["b *", "a *"], reason="Why.")),
        ({"deny": ["Bash(rm -rf *)"]}, {"deny": ["Bash(rm --force -r *)"]}),
        ({"deny": ["WebFetch(domain:A.com)"]}, rule("deny", host="a.com")),
        ({"deny": ["Read(/private/**)"]}, rule("deny", read="/private/**")),
        ({"allow": ["Bash(git *)"]}, {"allow": ["Bash(git *)", "Bash(git commit *)", "Bash(git add .)"]}),
        ({"allow": ["Edit(src/**)"]}, {"allow": ["Edit(src/**)", "Edit(src/a/*.py)"]}),
        (
            {"deny": ["Bash(git *)"]},
            {"deny": ["Bash(git *)", "Bash(git push *)"], "allow": ["Bash(git add *)"]},
        ),
        ({}, {"allow": ["Read(src/**)", "Bash(ls)"]}),
        ({}, rule("allow", command="make", report_only=True)),
    ],
)
def test_a_change_of_spelling_is_no_change(place, old, new):
    for pair in ((old, new), (new, old)):
        assert vars(compared(place, *pair)[0]) == {"widened": [], "narrowed": [], "undecided": []}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"allow": ["Bash(make test)"]}, {"allow": ["Bash(make *)"]}),
        ({"allow": ["Bash(git *)"]}, {"allow": ["Bash(git *)", "Bash(git reset --hard *)"]}),
        ({"allow": ["Bash(npm run *)"]}, {"allow": ["Bash(npm *)"]}),
        ({"deny": ["Bash(git push *)"]}, {"deny": ["Bash(git push --force *)"]}),
        ({"deny": ["Read(*.db)"]}, {"deny": ["Read(data/*.db)"]}),
        ({"deny": ["Read(/a/**)"]}, {"deny": ["Edit(/a/**)"]}),
        ({"deny": ["mcp__a"]}, {"ask": ["mcp__a"]}),
        (rule("deny", write="t/**"), rule("deny", write="t/**", unless={"write": "t/s/**"})),
        (rule("deny", write="t/**"), rule("deny", write="t/**", unless={"write": "*.md"})),
        (
            rule("deny", command="git push *", branch=["a", "b/*"]),
            rule("deny", command="git push *", branch="a"),
        ),
        (rule("allow", host="a.com"), rule("allow", host=["a.com", "*.a.com"])),
        (rule("deny", tool="t", args={"db": "p*"}), rule("deny", tool="t", args={"db": "prod"})),
        ({"defaults": {"destructive": "deny"}}, {}),
        ({"allow": ["Edit(s/**)"], "ask": ["Edit(*.py)"]}, {"allow": ["Edit(s/**)"]}),
        ({}, {"folders": ["../lib"]}),
        ({"deny": ["Read"]}, {"deny": ["Read(.env)"]}),
        ({"deny": ["Bash(curl *)"]}, {"deny": ["Bash(curl * | sh)"]}),
        (
            rule("allow", command="git push *", branch="a/*"),
            rule("allow", command="git push *", branch=["a/*", "b"]),
        ),
        ({}, {"tool": {"t": {"risk": "read_only"}}}),
        ({}, {"extends": ["go"]}),
    ],
)
def test_a_loosening_has_a_witness_and_its_undoing_loosens_nothing(place, old, new):
    assert compared(place, old, new)[0].widened
    back = compared(place, new, old)[0]
    assert back.narrowed and not back.widened and not back.undecided


@pytest.mark.parametrize(
    "change", [{"ask": ["Bash(make *)"]}, {"program": {"mytool": {"risk": "read_only"}}}]
)
def test_what_displaces_a_default_of_deny_widens(place, change):
    strict = {"defaults": {"write": "deny"}}
    assert compared(place, strict, strict | change)[0].widened


def test_changes_that_show_only_in_one_corner(place):
    strict = {"defaults": {"write": "deny"}}
    assert compared(place, strict, strict | {"tool": {"x": {"risk": "destructive"}}})[0].widened
    curl = [rule("deny", command="curl *", unless={"host": hosts}) for hosts in ("a.com", ["a.com", "b.com"])]
    assert compared(place, *curl)[0].widened
    assert compared(place, {"deny": ["WebFetch(domain:a.com)"]}, {"deny": ["WebFetch"]})[0].widened
    assert compared(place, {"ask": ["Edit(infra/**)"]}, {})[0].undecided  # a lower allow would now count
    careful = {"defaults": {"destructive": "deny"}}
    asking = compared(place, careful, careful | {"ask": ["Bash(make *)"]})[0]
    assert not asking.widened and not asking.undecided


def test_the_command_reads_files_and_revisions_and_exits_for_ci(world):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=world.project, check=True, capture_output=True)

    world.policy("project", 'extends = ["rules/more.toml"]')
    world.write("rules/more.toml", 'version = 1\ndeny = ["Bash(make *)"]')
    git("init")
    git("add", ".")
    git("commit", "-m", "start")
    assert world.cli("diff", "HEAD").stdout == "Nothing widened.\n"
    world.settings(allow=["Bash(tox)"])
    assert "settings.json" in world.cli("diff", "HEAD").stdout
    world.settings()
    assert world.cli("diff", "HEAD:rules/moor.toml", "rules/more.toml").returncode == 2
    own = world.project / "layerperm.toml"
    own.unlink()
    assert world.cli("diff", "HEAD").returncode == 1
    own.symlink_to(world.write("loose.toml", "version = 1"))
    assert world.cli("diff", "HEAD").returncode == 1
    git("checkout", "layerperm.toml")
    world.write("rules/more.toml", "version = 1")
    result = world.cli("diff", "HEAD", "layerperm.toml", "--json")
    (entry,) = json.loads(result.stdout)["widened"]
    assert (result.returncode, entry["before"], entry["after"]) == (1, "deny", "ask")
    assert "rules/more.toml:2" in world.cli("diff", "HEAD").stdout
    assert world.cli("diff", "layerperm.toml", "HEAD:layerperm.toml").returncode == 0
    world.write("locked.toml", "version = 1\n[lock]\nrequire_audit = true")
    assert world.cli("diff", "locked.toml", "layerperm.toml", "--layer", "org").returncode == 3
    for name in ("locked.toml", "none.toml"):
        result = world.cli("diff", name, "layerperm.toml")
        assert result.returncode == 2 and name in result.stderr
