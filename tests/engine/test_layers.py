"""Votes, precedence, defaults, modes and declarations."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import layerperm


def rule(effect, **keys):
    return "[[rule]]\n" + "".join(
        f"{key} = {str(value).lower() if value is True else repr(value)}\n"
        for key, value in {"effect": effect, **keys}.items()
    )


def verdict(decision):
    return decision.effect, decision.layer


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("Read", {"file_path": "a.txt"}, ("allow", "tool", "read_only")),
        ("Read", {"file_path": "../a.txt"}, ("ask", "tool", "read_only")),
        ("Read", {"file_path": ".env"}, ("ask", "runtime", "read_only")),
        ("Write", {"file_path": "a.txt"}, ("ask", "tool", "write")),
        ("WebFetch", {"url": "https://example.com"}, ("ask", "tool", "read_only")),
        ("book_flight", {}, ("ask", "tool", "write")),
        ("Bash", {"command": "ls | wc -l"}, ("allow", "runtime", "read_only")),
        ("Bash", {"command": "gh pr view 3"}, ("allow", "runtime", "read_only")),
        ("Bash", {"command": "ls; rm -r out"}, ("ask", "runtime", "destructive")),
        ("Bash", {"command": "rm -r ~"}, ("deny", "runtime", "destructive")),
    ],
)
def test_with_no_policy_risk_decides(world, tool, args, expected):
    decision = world.engine().resolve(tool, args)
    assert (decision.effect, decision.layer, decision.risk) == expected


def test_a_decision_says_which_rule_decided_and_what_to_do(world):
    file = world.policy("org", "\n" + rule("deny", command="deploy *", reason="Use CI.", hint="Merge first."))
    world.policy("project", 'allow = ["Bash(deploy *)"]')
    decision = world.bash("deploy --token hunter2")
    assert (decision.rule.file, decision.rule.line, decision.layer) == (str(file), 3, "org")
    assert "Use CI." in decision.reason
    assert decision.message.endswith("Merge first.")
    assert "hunter2" not in decision.message
    assert [(vote.layer, vote.effect) for vote in decision.trace[0].votes] == [
        ("org", "deny"),
        ("project", "allow"),
    ]


def test_a_decision_is_immutable_and_true_only_when_it_allows(world):
    assert [bool(world.bash(command)) for command in ("ls", "make", "reboot")] == [True, False, False]
    with pytest.raises(AttributeError):
        world.bash("make").effect = "allow"
    assert world.bash("reboot").answered(True, "someone").effect == "deny"


def test_the_highest_of_the_strictest_decides(world):
    world.policy("org", 'ask = ["Bash(a *)"]\nallow = ["Bash(c)"]')
    world.policy("project", 'ask = ["Bash(a *)", "Bash(b)"]\ndeny = ["Bash(a x)"]')
    assert verdict(world.bash("b; a")) == ("ask", "org")
    assert verdict(world.bash("c; b")) == ("ask", "project")
    assert verdict(world.bash("a x")) == ("deny", "project")
    assert verdict(world.bash("ls; c")) == ("allow", "org")


def test_a_final_allow_silences_the_layers_below_for_its_own_action(world):
    world.policy("org", rule("allow", command="scan *", final=True) + rule("ask", command="scan --all"))
    world.policy("project", 'deny = ["Bash"]')
    assert verdict(world.bash("scan x")) == ("allow", "org")
    assert verdict(world.bash("scan x; ls")) == ("deny", "project")
    assert verdict(world.bash("scan --all")) == ("deny", "project")


def test_a_final_allow_lifts_the_runtime_layer_only_by_name(world):
    named = rule("allow", write=".vscode/settings.json", final=True) + rule(
        "allow", command="reboot", final=True
    )
    world.policy("enterprise", rule("allow", write="**", final=True) + named)
    engine = world.engine()
    assert verdict(engine.resolve("Write", {"file_path": ".husky/pre-commit"})) == ("ask", "runtime")
    assert verdict(engine.resolve("Write", {"file_path": ".vscode/settings.json"})) == ("allow", "enterprise")
    assert verdict(world.bash("reboot")) == ("allow", "enterprise")


def test_an_allow_that_is_not_final_never_lifts_the_runtime_layer(world):
    world.policy("enterprise", 'allow = ["Edit(.vscode/settings.json)", "Bash(reboot)"]')
    assert verdict(world.engine().resolve("Write", {"file_path": ".vscode/settings.json"})) == (
        "ask",
        "runtime",
    )
    assert verdict(world.bash("reboot")) == ("deny", "runtime")


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("make", "allow"),
        ("git commit", "ask"),
        ("rm a", "ask"),
        ("git reset --hard", "deny"),
        ("other", "deny"),
    ]
    + [("$X push", "deny"), ("touch out/a", "allow"), ("touch a", "deny"), ("ls", "allow")],
)
def test_only_a_rule_that_covers_displaces_its_layers_default(world, command, effect):
    lists = 'allow = ["Bash(make)", "Edit(out/**)"]\nask = ["Bash(git *)", "Bash(rm *)"]\n'
    world.policy("org", lists + '[defaults]\nwrite = "deny"\ndestructive = "deny"')
    assert world.bash(command).effect == effect


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("make > log", "allow"),
        ("touch ../a", "ask"),
        ("curl example.com", "ask"),
        ("rm a", "ask"),
        ("cat $F", "ask"),
    ],
)
def test_a_default_of_allow_is_a_wildcard_inside_the_workspace(world, command, effect):
    world.policy("project", '[defaults]\nread_only = "allow"\nwrite = "allow"\ndestructive = "allow"')
    assert world.bash(command).effect == effect


def test_a_layer_does_not_see_folders_added_beneath_it(world):
    world.policy("org", 'allow = ["Bash(touch *)"]\n[defaults]\nwrite = "deny"')
    world.policy("project", 'folders = ["../lib"]')
    assert verdict(world.bash("cat ../lib/a")) == ("allow", "runtime")
    assert verdict(world.bash("touch ../lib/a")) == ("deny", "org")
    assert world.bash("cat ../lib/a", trust_project=False).effect == "ask"


@pytest.mark.parametrize(
    ("mode", "effects"),
    [
        ("default", "allow ask ask ask ask"),
        ("auto", "allow ask ask ask ask"),
        ("plan", "allow deny deny deny deny"),
        ("acceptEdits", "allow allow ask ask ask"),
        ("accept-edits", "allow allow ask ask ask"),
        ("bypassPermissions", "allow allow allow ask ask"),
        ("dontAsk", "allow deny deny deny deny"),
        ("nonsense", "ask ask ask ask ask"),
    ],
)
def test_modes(world, mode, effects):
    decisions = [
        world.bash(command, mode=mode) for command in ("ls", "touch a", "make", "rm a", "touch ../a")
    ]
    assert [decision.effect for decision in decisions] == effects.split()
    assert all(decision.layer == "session" for decision in decisions if decision.effect == "deny")


def test_flags_hold_several_rules(world):
    flags = {"allowed_tools": ["Bash(a x, y),Bash(b *) Edit"], "disallowed_tools": "Bash(b c)"}
    effects = [world.bash(command, **flags).effect for command in ("a x, y", "b d", "touch f", "b c")]
    assert effects == ["allow", "allow", "allow", "deny"]


def test_a_declared_tool_obeys_rules_for_paths_hosts_and_commands(world):
    tool = '[tool.Sync]\nrisk = "read_only"\nread = "source"\nurl = "to"\ncommand = "after"'
    world.policy("project", f'deny = ["Read(/private)", "WebFetch(domain:bad.test)", "Bash(deploy)"]\n{tool}')
    engine = world.engine()
    assert verdict(engine.resolve("sync", {"source": "a"})) == ("allow", "tool")
    for args in ({"source": ["a", "private/b"]}, {"to": "http://bad.test/"}, {"after": "deploy"}):
        assert verdict(engine.resolve("sync", args)) == ("deny", "project")


def test_a_destructive_tool_needs_an_allow_by_name(world):
    tools = {"mcp__db__drop": "destructive"}
    effects = [
        world.engine(tools=tools, allowed_tools=[allowed]).resolve("mcp__db__drop", {}).effect
        for allowed in ("mcp__db", "mcp__db__*", "mcp__db__drop")
    ]
    assert effects == ["ask", "ask", "allow"]


@pytest.mark.parametrize("risk", ["read_only", "destructive"])
def test_a_declaration_does_not_move_a_call_out_from_under_a_higher_default(world, risk):
    world.policy("org", '[defaults]\nwrite = "deny"')
    world.policy("project", f'[tool.pay]\nrisk = "{risk}"\n[program.pay]\nrisk = "{risk}"')
    assert verdict(world.engine().resolve("pay", {})) == ("deny", "org")
    assert verdict(world.bash("pay")) == ("deny", "org")


@pytest.mark.parametrize(
    ("args", "effect"),
    [
        ({"db": "prod", "options": {"force": True}}, "deny"),
        ({"db": [" PROD ", "dev"], "options": {"force": True}}, "deny"),
        ({"db": {"name": "prod"}, "options": {"force": True}}, "ask"),
        ({"db": "dev-1"}, "allow"),
        ({"db": ["dev-1", "prod"]}, "ask"),
        ({}, "ask"),
    ],
)
def test_rules_on_arguments(world, args, effect):
    rules = [
        {"effect": "deny", "tool": "wipe", "args": {"db": "prod", "options.force": True}},
        {"effect": "allow", "tool": "wipe", "args": {"db": "dev-*"}},
    ]
    assert world.engine(policy={"rule": rules}).resolve("wipe", args).effect == effect


def test_a_rule_can_be_for_one_project(world):
    world.policy("user", rule("allow", command="make", project=str(world.project)))
    assert world.bash("make").effect == "allow"
    assert world.bash("make", project=world.home).effect == "ask"


def test_an_application_can_leave_out_all_but_the_admins_files(world):
    world.policy("org", 'deny = ["Bash(a)"]')
    world.policy("project", 'deny = ["Bash(b)"]')
    world.policy("user", 'allow = ["Bash(c)"]')
    options = {"policy": {"allow": ["Bash(a)", "Bash(b)"]}, "discover": False, "trust_project": False}
    assert [world.bash(command, **options).effect for command in "abc"] == ["deny", "allow", "ask"]


def test_resolve_finds_policy_from_the_folder_and_notices_changes(world, monkeypatch):
    monkeypatch.chdir(world.write("src/a.py").parent)
    assert layerperm.resolve("Bash", {"command": "cat a.py"}).effect == "allow"
    for effect in ("deny", "ask ", "deny"):
        world.policy("project", f'{effect} = ["Read(src/**)"]')
        assert layerperm.resolve("Bash", {"command": "cat a.py"}).effect == effect.strip()
    (world.project / "layerperm.toml").unlink()
    assert layerperm.resolve("Bash", {"command": "cat a.py"}).effect == "allow"


def test_threads_share_an_engine(world):
    world.policy("project", "deny = " + repr([f"Bash(tool{n} *)" for n in range(50)] + ["Read(/private)"]))
    commands = [f"tool{n % 100} x; cat {'private/' * (n % 7 == 0)}a" for n in range(2000)]
    engine = world.engine()
    with ThreadPoolExecutor(8) as pool:
        effects = list(
            pool.map(lambda command: engine.resolve("Bash", {"command": command}).effect, commands)
        )
    assert effects == ["deny" if n % 100 < 50 or n % 7 == 0 else "ask" for n in range(2000)]
