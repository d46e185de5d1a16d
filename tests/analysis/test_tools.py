"""Each client's tools yield the actions that their arguments describe."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from layerperm.analysis.tools import BUILT_IN, main_argument

PATCH = "*** Begin Patch\n{}\n*** End Patch\n"

CLAUDE = [
    ("Bash", {"command": "cat a", "description": "x"}, ["read a"]),
    ("Monitor", {"command": "touch a"}, ["write a"]),
    ("Monitor", {"ws": {"url": "wss://example.org/a"}}, ["fetch example.org"]),
    ("PowerShell", {"command": "cat a"}, ["read a", "run cat"]),
    ("Read", {"file_path": ".env"}, ["read .env", "!secret"]),
    ("Read", {"file_path": "~/.ssh/id_rsa"}, ["read ../home/.ssh/id_rsa", "!secret"]),
    ("Read", {"file_path": "a", "path": " .env"}, ["read a", "read  .env", "read .env", "!secret"]),
    ("Edit", {"file_path": ".claude/settings.json"}, ["write .claude/settings.json", "!protected"]),
    ("NotebookEdit", {"notebook_path": "a.ipynb"}, ["write a.ipynb"]),
    ("Glob", {"pattern": "src/**/*.py"}, ["read src"]),
    ("Glob", {"pattern": "*/../../*"}, ["read ?"]),
    ("Grep", {"pattern": "x"}, ["read ."]),
    ("Grep", {"pattern": "x", "output_mode": "content"}, ["read .", "!secret"]),
    ("Grep", {"pattern": "x", "output_mode": "content", "glob": "*.py"}, ["read ."]),
    ("WebFetch", {"url": "https://Example.org./a", "prompt": "https://other.org"}, ["fetch example.org"]),
    ("WebFetch", {"url": "file:///etc/hosts"}, ["fetch ?"]),
    ("WebSearch", {"query": "x"}, ["!confirm"]),
    ("SendUserFile", {"files": ["a", ".env"]}, ["read a", "read .env", "!secret"]),
    ("ExitWorktree", {"action": "keep"}, []),
    ("ExitWorktree", {"action": "remove", "discard_changes": True}, ["call destructive", "!lost-work"]),
    ("TodoWrite", {"todos": []}, []),
    ("mcp__server__tool", {}, ["call write"]),
]
CODEX = [
    ("apply_patch", {"command": PATCH.format("*** Add File: a\n+x")}, ["write a"]),
    ("apply_patch", {"command": PATCH.format("*** Delete File: a")}, ["delete a", "!delete"]),
    ("apply_patch", {"command": PATCH.format("*** Add File: a\n+*** Delete File: b")}, ["write a"]),
    (
        "apply_patch",
        {"command": PATCH.format("*** Update File: a\r\n*** Move to: b\r")},
        ["read a", "delete a", "write b"],
    ),
    ("view_image", {"path": "a.png"}, ["read a.png"]),
    ("shell", {"command": ["bash", "-lc", "cat a"], "workdir": "src"}, ["read src/a"]),
    ("exec_command", {"cmd": "touch a"}, ["write a"]),
]
GEMINI = [
    ("run_shell_command", {"command": "cat a", "dir_path": "src", "is_background": False}, ["read src/a"]),
    ("read_file", {"file_path": "a"}, ["read a"]),
    ("read_many_files", {"include": ["src/*.py", "**/.env"]}, ["read src", "read .", "!secret"]),
    ("write_file", {"file_path": "a", "content": ""}, ["write a"]),
    ("replace", {"file_path": "a", "old_string": "x", "new_string": "y"}, ["write a"]),
    ("list_directory", {"dir_path": "src"}, ["read src"]),
    ("glob", {"pattern": "*.py", "dir_path": "src"}, ["read src"]),
    ("grep_search", {"pattern": "x", "dir_path": "src"}, ["read src"]),
    ("grep_search", {"pattern": "x", "output_mode": "count"}, ["read .", "!secret"]),
    ("web_fetch", {"prompt": "Compare (https://a.org/x),http://b.org/y"}, ["fetch a.org", "fetch b.org"]),
    ("web_fetch", {"url": "https://a.org", "prompt": "and https://b.org"}, ["fetch a.org", "fetch b.org"]),
    ("web_fetch", {"prompt": "the usual page"}, ["fetch ?"]),
    ("google_web_search", {"query": "x"}, ["!confirm"]),
    ("invoke_agent", {"agent_name": "a", "prompt": "x"}, []),
    ("mcp_server_tool", {}, ["call write"]),
]


@pytest.mark.parametrize(("tool", "args", "expected"), CLAUDE + CODEX + GEMINI)
def test_actions(place, tool, args, expected):
    place.write(".env", "src/a.py")
    assert place.actions(tool, args) == set(expected)


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        (None, {}),
        (" ", {}),
        ("Bash", "ls"),
        ("Bash", {}),
        ("Bash", {"command": ["ls"]}),
        ("Bash", {"command": "ls\0"}),
        ("Read", {"file_path": 3}),
        ("Read", {"file_path": "\ud800"}),
        ("WebFetch", {"prompt": "https://example.org"}),
        ("apply_patch", {"command": "no patch"}),
        ("read_many_files", {"include": [1]}),
    ],
)
def test_a_malformed_call_is_refused(place, tool, args):
    only_incomplete = tool == "WebFetch" or (tool, args) == ("Bash", {})
    assert ("!bad-call" if only_incomplete else "!malformed") in place.actions(tool, args)


@pytest.mark.parametrize("key", ["command", "cmd"])
def test_a_command_past_the_limit_is_refused(place, key):
    assert "!limit" in place.actions("exec_command", {key: "a" * 1_000_001})


@pytest.mark.parametrize("tool", [name for name in BUILT_IN if main_argument(name)])
def test_the_main_argument_alone_makes_a_call(place, tool):
    value = PATCH.format("*** Add File: a") if tool == "apply_patch" else "a"
    assert "!bad-call" not in place.actions(tool, {main_argument(tool): value})


def test_a_declaration_gives_arguments_their_roles(place):
    roles = {"read": ["source"], "write": ["out"], "delete": ["old"], "url": ["to"], "command": ["then"]}
    tools = {"export": [(2, {"risk": "read_only", **roles})]}
    args = {"source": ["a", "b"], "out": "c", "old": "d", "to": "https://example.org", "then": ["touch", "e"]}
    expected = {"read a", "read b", "write c", "delete d", "!delete", "fetch example.org", "write e"}
    assert place.actions("Export", args, tools=tools) == expected
    assert place.actions("export", {}, tools=tools) == set()


def test_a_bad_declared_argument_is_named_and_kept(place):
    call = place.call("export", {"out": 3}, tools={"export": [(2, {"risk": "write", "write": ["out"]})]})
    assert "`out` must be a string" in call.actions[-1].findings[0].summary
    assert call.args == {"out": 3}


def test_a_lower_declaration_can_only_raise_the_risk(place):
    high, low = (0, {"risk": "write"}), (2, {"risk": "read_only"})
    assert place.actions("send", {}, tools={"send": [high, low]}) == {"call write"}
    low = (2, {"risk": "destructive"})
    assert place.actions("send", {}, tools={"send": [high, low]}) == {"call destructive", "!destroy"}


KEYS = "command cmd file_path path dir_path pattern glob include url prompt ws files output_mode".split()  # noqa: SIM905
TEXTS = st.text("ab .*{},/~:\n", max_size=8).map(lambda text: "x" + text)
VALUES = st.none() | st.integers() | TEXTS | st.lists(TEXTS | st.none(), max_size=2) | st.just({"url": 1})


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4))
def test_any_arguments_yield_an_action(place, args):
    for tool in BUILT_IN:
        assert place.call(tool, args).actions
