"""Rules about paths and hosts, on every route."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from layerperm.policy.compiler import patterns


def read(world, path, **options):
    return world.engine(**options).resolve("Read", {"file_path": str(path)}).effect


NAMES = st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]", "."]), min_size=1, max_size=5).map("".join)
GLOBS = st.lists(NAMES.filter(lambda name: name.strip(".")) | st.just("**"), min_size=1, max_size=5).map(
    "/".join
)
PATHS = st.lists(
    st.text("ab.", min_size=1, max_size=4).filter(lambda name: name.strip(".")), min_size=1, max_size=6
)


@settings(max_examples=600)
@given(GLOBS, st.sampled_from(["", "/"]), st.lists(PATHS, min_size=5, max_size=5))
def test_a_compiled_pattern_matches_as_gitignore_does(glob, end, paths):
    regex = re.compile(patterns.path(glob + end, restricts=False, claude=False)[3])
    spec = GitIgnoreSpec.from_lines([glob + end])
    for names in paths:
        # A folder that matches takes all beneath it.
        expected = any(spec.match_file("/".join(names[:n]) + "/") for n in range(1, len(names)))
        if not (glob + end).endswith(("**", "**/")):
            assert bool(regex.search("/".join(names))) == (expected or spec.match_file("/".join(names)))


@pytest.mark.parametrize("glob", ["*a" * 30 + "b", "**/a/" * 30 + "b"])
def test_no_pattern_blows_up(world, glob):
    policy = {"rule": [{"effect": "deny", "read": glob.replace("b", "[b]")}]}
    assert read(world, "a/" * 900 + "a" * 250, policy=policy) == "allow"


@pytest.mark.parametrize(
    ("pattern", "path", "effect"),
    [
        ("data/**", "data/a/b", "deny"),
        ("data/**", "sub/data/a", "allow"),
        ("data/", "sub/DATA/a", "deny"),
        ("./data", "sub/data", "allow"),
        ("/data", "data", "deny"),
        ("/srv/data", "/srv/data/a", "deny"),
        ("*.db", "/srv/a.db", "deny"),
        ("~/notes", "~/notes/a", "deny"),
        ("../lib/**", "../lib/a", "deny"),
        ("data\\raw\\**", "data/raw/a", "deny"),
        ("data/**", "data\\a", "deny"),
        (" data/** ", "data/a", "deny"),
        ("caf\u00e9/**", "CAFE\u0301/a", "deny"),
        ("data/*", "data/a\nb", "deny"),
        ("#a", "#a", "deny"),
        (["data/**", "!data/open"], "data/open", "allow"),
        (["!data/open", "data/**"], "data/shut", "deny"),
        ("data/**", ".claude/worktrees/fix/data/a", "deny"),
    ],
)
def test_deny_in_toml(world, pattern, path, effect):
    assert read(world, path, policy={"rule": [{"effect": "deny", "read": pattern}]}) == effect


@pytest.mark.parametrize(
    ("command", "effect"),
    [("ls data", "deny"), ("cat data/a", "deny"), ("touch data/b", "deny"), ("mv data b", "deny")]
    + [("cp -r . ../b", "deny"), ("grep -r x .", "ask"), ("grep -r x src", "allow"), ("cat $F", "ask")]
    + [("zz data/a", "ask"), ("zz --in=data/a", "ask"), ("zz data/none", "allow"), ("ls", "allow")],
)
def test_a_read_deny_holds_on_every_route(world, command, effect):
    world.write("data/a")
    world.write("src/a")
    assert world.bash(command, policy={"allow": ["Bash"], "deny": ["Read(/data/**)"]}).effect == effect


@pytest.mark.parametrize(
    ("command", "effect"),
    [("touch t/free/a", "allow"), ("rm -r t/free", "ask"), ("rm -r t", "deny"), ("touch t/free/out", "deny")],
)
def test_an_exception_spares_only_what_is_surely_in_it(world, command, effect):
    world.write("t/free/a")
    (world.project / "t/free/out").symlink_to("../kept")
    deny = {"effect": "deny", "write": "t/**", "unless": {"write": "t/free/**"}}
    assert world.bash(command, policy={"allow": ["Bash"], "rule": [deny]}).effect == effect


@pytest.mark.parametrize(
    ("command", "effect"),
    [("mkdir out && echo > out/a", "allow"), ("sed -i s/a/b/ out/a", "allow"), ("touch OUT/a", "ask")]
    + [("rm out/a", "ask"), ("zz > out/a", "ask"), ("touch out/.env", "ask"), ("touch out/../a", "ask")]
    + [("touch out", "ask"), ("touch out/kept/a", "ask"), ("touch out/$A", "ask")],
)
def test_a_path_allow_covers_commands_that_are_fully_known(world, command, effect):
    allow = {"effect": "allow", "write": "out/**", "unless": {"write": "out/kept/"}}
    assert world.bash(command, policy={"rule": [allow]}).effect == effect


@pytest.mark.parametrize(
    ("rule", "path", "effect"),
    [("Read(**)", ".env", "ask"), ("Read(.env*)", ".env.local", "allow"), ("Read(*.pem)", "a/b.pem", "allow")]
    + [("Read(~/**)", "~/.ssh/id_rsa", "ask"), ("Read(~/.ssh/**)", "~/.ssh/id_rsa", "allow")]
    + [("Read", "/srv/a", "allow"), ("Edit(//srv/**)", "/srv/a", "allow")],
)
def test_only_a_pattern_that_names_a_secret_allows_it(world, rule, path, effect):
    assert read(world, path, allowed_tools=[rule]) == effect


@pytest.mark.parametrize("rule", ["Read(/conf/keys/**)", "Read(conf/k*)", "Read(keys)", "Read(**/keys/*)"])
def test_a_deny_holds_where_its_own_path_leads_even_for_a_new_link(world, rule):
    world.write("store/a")
    world.write("conf/other")
    engine = world.engine(disallowed_tools=[rule])
    assert engine.resolve("Read", {"file_path": "store/a"}).effect == "allow"
    (world.project / "conf/keys").symlink_to("../store")
    (world.project / "keys").symlink_to("store")
    assert engine.resolve("Read", {"file_path": "store/a"}).effect == "deny"


def test_links_that_loop_are_unknown_paths(world):
    (world.project / "a").symlink_to("b")
    (world.project / "b").symlink_to("a")
    assert read(world, "a/c", allowed_tools=["Read"], disallowed_tools=["Read(/a/x/y)"]) == "ask"


def test_a_project_behind_a_link_is_the_same_project(world):
    world.policy("project", 'allow = ["Edit(src/**)"]\ndeny = ["Read(/data)"]')
    alias = world.root / "a link"
    alias.symlink_to(world.project)
    engine = world.engine(project=alias)
    assert engine.resolve("Write", {"file_path": f"{alias}/src/a"}).effect == "allow"
    assert engine.resolve("Read", {"file_path": "data"}, cwd=alias).effect == "deny"


@pytest.mark.parametrize(
    ("pattern", "command", "effect"),
    [
        ("a.test", "curl https://user@A.TEST.:8443/x", "deny"),
        ("a.test", "curl https://a.test@b.test/", "allow"),
        ("a.test", "git clone git@a.test:x/y", "deny"),
        ("a.test", 'curl "https://$HOST/"', "ask"),
        ("a.test", "zz --url=https://a.test/x", "ask"),
        ("https://a.test:80/x", "curl a.test", "deny"),
        ("*.a.test", "curl x.y.a.test", "deny"),
        ("*.a.test", "curl a.test", "allow"),
        ("*.a.test", "curl xa.test", "allow"),
        ("a.*", "curl a.b.test", "allow"),
        ("10.0.*.*", "curl http://0xa000102/", "deny"),
        ("::1", "curl http://[0::1]/", "deny"),
        ("b\u00fccher.test", "curl xn--bcher-kva.test", "deny"),
    ],
)
def test_a_host_deny_holds_in_the_shell(world, pattern, command, effect):
    policy = {"allow": ["Bash"], "rule": [{"effect": "deny", "host": pattern}]}
    assert world.bash(command, policy=policy).effect == effect
