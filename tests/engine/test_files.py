"""Where policy is found, and what happens when a file or a call is not right."""

import json
import os
import subprocess
import sys

import pytest

from layerperm import Engine

DENY = 'deny = ["Bash(zz)"]'
JSON_DENY = '{"permissions": {"deny": ["Bash(zz)"]}}'


@pytest.mark.parametrize(
    ("name", "layer"),
    [
        ("{system}/etc/layerperm/enterprise.toml", "enterprise"),
        ("{system}/etc/layerperm/enterprise.d/10-a.toml", "enterprise"),
        ("{system}/etc/claude-code/managed-settings.json", "enterprise"),
        ("{system}/etc/claude-code/managed-settings.d/a.json", "enterprise"),
        ("{system}/etc/layerperm/org.d/a.toml", "org"),
        ("layerperm.toml", "project"),
        (".claude", "claude"),
        (".claude/layerperm.toml", "claude"),
        (".claude/settings.json", "claude"),
        (".claude/settings.local.json", "claude"),
        ("sub folder/\u00e9/.claude/settings.json", "claude"),
        ("{home}/.claude/settings.json", "claude"),
        ("{home}/.claude/layerperm.toml", "claude"),
    ],
)
def test_each_file_is_read_from_a_subfolder_and_guards_itself(world, name, layer):
    name = name.format(system=world.system, home=world.home)
    file = world.write(name, JSON_DENY if name.endswith(".json") else f"version = 1\n{DENY}")
    start = world.write("sub folder/\u00e9/a").parent
    for _ in ("compiled", "from its snapshot"):
        engine = world.engine(project=start, trust_project=False, allowed_tools=["Edit"])
        decision = engine.resolve("Bash", {"command": "zz"})
        assert (decision.effect, decision.layer, decision.rule.file) == ("deny", layer, str(file))
    edit = engine.resolve("Write", {"file_path": str(file)})
    assert (edit.effect, edit.layer) == ("deny" if layer in ("enterprise", "org") else "ask", "runtime")


def test_added_admin_files_replace_nothing(world):
    world.policy("enterprise", DENY)
    extra = world.write(world.root / "extra.toml", 'version = 1\ndeny = ["Bash(yy)"]')
    assert [world.bash(name, enterprise=[extra]).effect for name in ("zz", "yy", "ls")] == [
        "deny",
        "deny",
        "allow",
    ]
    assert world.bash("ls", org=[world.root / "missing.toml"]).effect == "deny"


def test_a_nested_repository_keeps_the_restrictions_around_it_but_not_the_grants(world):
    world.policy("project", f'{DENY}\nallow = ["Bash(yy)"]')
    nested = world.write("vendor/lib/.git/HEAD").parents[1]
    assert [world.bash(name, project=nested).effect for name in ("zz", "yy")] == ["deny", "ask"]


@pytest.mark.parametrize("variable", ["HOME", "CLAUDE_CONFIG_DIR"])
def test_the_environment_can_restrict_but_not_grant_or_remove(world, monkeypatch, variable):
    monkeypatch.setattr("layerperm.policy.loading.account_home", lambda: str(world.home))
    world.policy("user", DENY)
    world.settings("other/.claude/settings.json", allow=["Bash(yy)"], deny=["Bash(xx)"])
    monkeypatch.setenv(variable, str(world.project / ("other" if variable == "HOME" else "other/.claude")))
    assert [world.bash(name, home=None).effect for name in ("zz", "yy", "xx")] == ["deny", "ask", "deny"]


def test_extends_reads_files_that_are_then_protected_and_watched(world):
    world.policy("project", 'extends = ["conf/a.toml"]\nallow = ["Edit"]')
    world.write("conf/a.toml", 'version = 1\nextends = "b.toml"')
    inner = world.write("conf/b.toml", f"version = 1\n{DENY}")
    assert world.bash("zz").rule.file == str(inner)
    assert world.bash("echo > conf/b.toml").effect == "ask"
    inner.write_text(inner.read_text().replace("zz", "yy"))
    assert [world.bash(name).effect for name in ("zz", "yy")] == ["ask", "deny"]


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("deny = []", 1, "version = 1"),
        ("", 1, "version = 1"),
        ("version = 2", 1, "upgrade"),
        ('version = 1\n\ndenny = ["Bash"]', 3, "did you mean `deny`"),
        ('version = 1\ndeny = [\n  "Bash(a)", # (\n  "Bash(b",\n]', 4, "both parentheses"),
        ('version = 1\ndeny = ["Bash"', 2, "not valid TOML"),
        ("version = 1\ndeny = [\u201cBash\u201d]", 2, "curly quotes"),
        (
            'version = 1\n[[rule]]\neffect = "deny"\ntool = "a"\n[[rule]]\neffect = "deni"',
            6,
            "did you mean `deny`",
        ),
        ('version = 1\n[[rule]]\neffect = "deny"\ncomand = "a"', 4, "did you mean `command`"),
        (
            'version = 1\n[[rule]]\neffect = "deny"\ntool = "a"\nunless = { wrte = "b" }',
            5,
            "did you mean `write`",
        ),
        ('version = 1\n[[rule]]\neffect = "allow"', 2, "selects nothing"),
        ('version = 1\n[[rule]]\neffect = "deny"\ncommand = []', 4, "is empty"),
        ('version = 1\n[[rule]]\neffect = "deny"\nread = "[a"', 4, "gitignore"),
        ('version = 1\n[[rule]]\neffect = "allow"\nhost = "a.test/x"', 4, "not a host"),
        ('version = 1\n[[rule]]\neffect = "allow"\ntool = "a"\nfinal = true', 5, "enterprise or org"),
        ('version = 1\n[rule]\neffect = "deny"', 2, "[[rule]]"),
        ('version = 1\n[defaults]\ndeny = ["Bash"]', 3, "above the first"),
        ("version = 1\n[lock]\ngrants = []", 2, "enterprise and org"),
        ('version = 1\n[tool.Bash]\nrisk = "read_only"', 2, "built in"),
        ('version = 1\n[program.rm]\nrisk = "read_only"', 2, "built in"),
        ('version = 1\n[program.a]\noperands = ["red"]', 3, "not a role"),
        ('version = 1\nextends = ["pyton"]', 2, "did you mean `python`"),
        ('version = 1\nextends = ["none.toml"]', 2, "missing"),
        ('version = 1\nextends = ["layerperm.toml"]', 2, "leads back"),
        ("version = 1\n".encode("utf-16"), 1, "UTF-8"),
        ("version = 1\n".encode("utf-16-le"), 1, "UTF-8"),
        (b"version = 1\n# caf\xe9", 2, "UTF-8"),
        pytest.param("a = " + "[" * 5000, 1, "nests", id="deep"),
    ],
)
def test_a_broken_project_file_asks_and_names_its_line_and_cure(world, text, line, said):
    file = world.write("layerperm.toml", text)
    engine = world.engine()
    decision = engine.resolve("Bash", {"command": "ls"})
    assert (decision.effect, decision.layer) == ("ask", "project")
    assert str(engine.problems[0]).startswith(f"{file}:{line}: ")
    assert f"{file}:{line}" in decision.message
    assert said in decision.message


@pytest.mark.parametrize("kind", ["folder", "pipe", "dangling link", "huge"])
def test_what_is_not_a_readable_file_is_broken(world, kind):
    file = world.system / "etc/layerperm/org.toml"
    file.parent.mkdir(parents=True)
    if kind == "huge":
        file.write_text("version = 1\n" + "#" * 9_000_000)
    else:
        {"folder": os.mkdir, "pipe": os.mkfifo, "dangling link": lambda path: os.symlink("none", path)}[kind](
            file
        )
    decision = world.bash("ls")
    assert (decision.effect, decision.layer, decision.rule.file) == ("deny", "org", str(file))


def test_a_final_allow_does_not_silence_a_broken_file(world):
    world.policy("enterprise", '[[rule]]\neffect = "allow"\ncommand = "zz"\nfinal = true')
    world.policy("org", "oops")
    assert world.bash("zz").effect == "deny"


def test_a_file_as_people_save_it(world):
    world.write(
        "layerperm.toml", '\ufeffversion = 1\r\n[[rule]]\r\neffect = " Confirm"\r\ncommand = " ls * "\r\n'
    )
    world.write(
        ".claude/settings.json", json.dumps({"permissions": {"deny": [" bash (zz) "]}}).encode("utf-16")
    )
    world.write(".claude/settings.local.json", "")
    assert not world.engine().problems
    assert (world.bash("ls").effect, world.bash("ls").rule.line, world.bash("zz").effect) == (
        "ask",
        2,
        "deny",
    )


@pytest.mark.parametrize(
    ("text", "line", "broken"),
    [
        ('{"permissions": {\n"allow": [\n"Bash(a)",\n"Bash(b"]}}', 4, False),
        ('{"permissions": {"allow": ["*"]}}', 1, False),
        ('{"permissions": {"allow": [3]}}', 1, False),
        ('\n{"x": [1.5, {"y": "]"}], "permissions": {\n"deny": ["Bash(b"]}}', 3, True),
        ('{"permissions": {"deny": "Bash"}}', 1, True),
        ('{"permissions": {},\n"deny": ["Bash"]}', 2, True),
        ('{"Permissions": {"deny": ["Bash"]}}', 1, True),
        ('{"permissions": {"Deny": ["Bash"]}}', 1, True),
        ('{"permissions": {"deny": ["Bash(a)"], "deny": []}}', 1, True),
        ('{"permissions": ["Bash"]}', 1, True),
        ('{\n// note\n"permissions": {}}', 2, True),
        ("[]", 1, True),
    ],
)
def test_faults_in_claudes_settings(world, text, line, broken):
    world.write(".claude/settings.json", text)
    assert [(problem.line, problem.broken) for problem in world.engine().problems] == [(line, broken)]
    assert world.bash("ls").effect == ("ask" if broken else "allow")


@pytest.mark.parametrize(
    ("permissions", "tool", "args", "effect"),
    [
        ({"deny": ["Read(/a)"]}, "Read", {"file_path": "sub/a"}, "allow"),
        ({"deny": ["Read(./a)"]}, "Read", {"file_path": "sub/a"}, "deny"),
        ({"deny": ["Read(a/**)"]}, "Read", {"file_path": "sub/a/b"}, "deny"),
        ({"allow": ["Edit(a/**)"]}, "Write", {"file_path": "sub/a/b"}, "ask"),
        ({"allow": ["Edit(a/**)"]}, "write_file", {"path": "a/b"}, "allow"),
        ({"allow": ["Edit(a/**)"]}, "write_file", {"path": "A/b"}, "ask"),
        ({"deny": ["Read([a)"]}, "Read", {"file_path": "[a"}, "deny"),
        ({"deny": ["Read(*.log)", "Read(!a.log)"]}, "Read", {"file_path": "a.log"}, "allow"),
        ({"deny": ["Read(/*.log)", "Read(!a.log)"]}, "Read", {"file_path": "a.log"}, "deny"),
        ({"deny": ["NotebookEdit"], "allow": ["Edit"]}, "Edit", {"file_path": "a"}, "allow"),
        ({"deny": ["Task(Explore)"]}, "Agent", {"subagent_type": "Explore"}, "deny"),
        ({"deny": ["Agent(Explore)"]}, "Agent", {"subagent_type": "Plan"}, "allow"),
        ({"deny": ["Agent(model : big*)"]}, "Agent", {"model": "bigger"}, "deny"),
        (
            {"ask": ["Bash(run_in_background:true)"]},
            "Bash",
            {"command": "ls", "run_in_background": True},
            "ask",
        ),
        ({"ask": ["Bash(run_in_background:true)"]}, "Bash", {"command": "ls"}, "allow"),
        ({"deny": ["Bash(command:ls *)"]}, "Bash", {"command": "ls"}, "deny"),
        ({"allow": ["Skill(review *)"]}, "Skill", {"skill": "review", "args": "x"}, "allow"),
        ({"allow": ["Skill(review)"]}, "Skill", {"skill": "other"}, "ask"),
        ({"allow": ["WebSearch"]}, "WebSearch", {"query": "x"}, "allow"),
        ({"allow": ["mcp__a"]}, "mcp__ab__c", {}, "ask"),
        ({"allow": ["mcp__a__get_*"]}, "mcp__A__get_b", {}, "allow"),
        ({"deny": ["mcp__*"]}, "mcp__a__b", {}, "deny"),
        ({"deny": ["mcp__a__b(prod*)"]}, "mcp__a__b", {"db": "production"}, "deny"),
        ({"additionalDirectories": ["../lib"]}, "Read", {"file_path": "../lib/a"}, "allow"),
        ({"defaultMode": "bypassPermissions"}, "Bash", {"command": "make"}, "ask"),
    ],
)
def test_claudes_rule_strings(world, permissions, tool, args, effect):
    world.settings(**permissions)
    assert world.engine().resolve(tool, args).effect == effect


@pytest.mark.parametrize(
    ("tool", "args", "said"),
    [
        ("Bash", {}, "`command` is missing"),
        ("Bash", {"command": 3}, "must be a string"),
        ("Bash", "ls", "an object"),
    ]
    + [
        ("Read", {"file_path": "a\0b"}, "NUL"),
        (None, {}, "name"),
        ("Bash", {"command": "echo 'a"}, "cannot be read"),
    ],
)
def test_a_bad_call_is_never_allowed(world, tool, args, said):
    decision = world.engine(mode="bypassPermissions").resolve(tool, args)
    assert decision.effect != "allow"
    assert said in decision.message
    json.dumps(decision.to_dict())


@pytest.mark.parametrize(
    "options",
    [
        {"project": 3},
        {"project": "a\0b"},
        {"project": "/no/such/folder"},
        {"tools": ["a"]},
        {"tools": {"a": "safe"}},
    ]
    + [
        {"disallowed_tools": ["Bash(a"]},
        {"disallowed_tools": 3},
        {"policy": {"denny": []}},
        {"policy": "none.toml"},
    ],
)
def test_bad_arguments_do_not_raise_or_allow(world, options):
    engine = world.engine(**options)
    assert engine.problems
    assert engine.resolve("Bash", {"command": "echo"}).effect != "allow"


def test_a_bad_or_deleted_working_folder(world, monkeypatch):
    assert world.engine().resolve("Bash", {"command": "ls"}, cwd=3).effect == "deny"
    monkeypatch.chdir(world.write("gone/a").parent)
    os.remove("a")
    os.rmdir(world.project / "gone")
    decision = Engine.load(home=world.home, system_root=world.system).resolve("Bash", {"command": "ls"})
    assert decision.effect == "deny"
    assert "current folder" in decision.message


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"zz", b"yy")]
)
def test_a_damaged_snapshot_is_rebuilt(world, damage):
    world.policy("project", DENY)
    world.engine()
    (snapshot,) = (world.home / ".layerperm/cache").iterdir()
    snapshot.write_bytes(damage(snapshot.read_bytes()))
    assert world.bash("zz").effect == "deny"


def test_a_home_that_cannot_be_written_costs_only_time(world):
    world.policy("project", DENY)
    world.write(world.home / ".layerperm")
    assert world.bash("zz", trust_project=False).effect == "deny"


def test_deciding_from_snapshots_imports_nothing_heavy(world):
    world.policy("project", 'deny = ["Bash(git push *)", "Read(a/**)"]')
    world.settings(deny=["Edit(*.lock)"])
    world.engine()
    script = (
        "import sys, layerperm\n"
        "engine = layerperm.Engine.load(sys.argv[1], home=sys.argv[2], system_root=sys.argv[3])\n"
        "print(engine.resolve('Bash', {'command': 'cat a/b | sed p; git -C . push'}).effect, *sys.modules)"
    )
    package = os.path.dirname(os.path.dirname(sys.modules["layerperm"].__file__))
    arguments = [sys.executable, "-S", "-c", script, world.project, world.home, world.system]
    effect, *modules = subprocess.check_output(arguments, cwd=package, text=True).split()
    assert effect == "deny"
    assert not {"pydantic", "pathspec", "typer", "rich", "tomllib", "typing", "dataclasses", "pathlib"} & set(
        modules
    )
