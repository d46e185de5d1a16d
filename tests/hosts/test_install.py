"""`install`, `uninstall` and `doctor`."""

import json
import stat
import tomllib

import pytest

from layerperm.hosts import health
from layerperm.hosts.wiring import SCOPES, Wiring

OTHERS = [{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}]


def wiring(world, host, scope):
    made = Wiring(host, scope, world.engine().policy.place)
    if scope == "managed" and (fault := health.writable_code(made.place)):
        pytest.skip(f"a managed hook would be refused here: {fault}")
    return made


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_install_keeps_the_rest_repeats_and_undoes(world, host, scope):
    where = wiring(world, host, scope)
    world.policy("enterprise", "")
    settings = {"théme": "x", "env": {"API_TOKEN": "hunter2"}, "hooks": {where.event: OTHERS, "Stop": []}}
    before = ("\ufeff" + json.dumps(settings, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n")
    file = world.write(where.path, before)
    file.chmod(0o644 if scope == "managed" else 0o600)
    assert "launch.py" in world.cli("install", host, "--scope", scope, "--dry-run").stdout
    assert file.read_bytes() == before.encode()
    result = world.cli("install", host, "--scope", scope)
    assert result.returncode == 0, result.stderr
    assert "hunter2" not in result.stdout
    once = file.read_bytes()
    assert "already" in world.cli("install", host, "--scope", scope).stdout
    assert file.read_bytes() == once
    assert stat.S_IMODE(file.stat().st_mode) == (0o644 if scope == "managed" else 0o600)
    report = json.loads(world.cli("doctor", "--json").stdout)
    assert report["healthy"] and [(each["host"], each["works"]) for each in report["hooks"]] == [(host, True)]
    assert world.cli("uninstall", host, "--scope", scope).returncode == 0
    assert file.read_bytes() == before.encode()


@pytest.mark.parametrize("text", ["{", "[]", '{"a": 1, "a": 2}', "// c\n{}", '{"hooks": {"PreToolUse": 1}}'])
def test_a_file_that_cannot_be_parsed_is_left_alone(world, text):
    file = world.write(world.home / ".claude/settings.json", text)
    result = world.cli("install", "claude")
    assert result.returncode == 1 and "settings.json" in result.stderr
    assert file.read_text() == text


def test_a_linked_settings_file_stays_a_link(world):
    real = world.write(world.home / "dotfiles/claude.json", "{}")
    (world.home / ".claude").mkdir()
    (world.home / ".claude/settings.json").symlink_to(real)
    world.cli("install", "claude")
    assert "PreToolUse" in real.read_text()


def test_managed_scope_pins_hooks_on_and_needs_admin_policy(world):
    file = world.write(wiring(world, "codex", "managed").requirements, "# ours\n[features]\nother = true\n")
    assert "must have admin policy" in world.cli("install", "codex", "--scope", "managed").stderr
    assert tomllib.loads(file.read_text())["features"] == {"other": True, "hooks": True}
    assert world.cli("doctor").returncode == 1
    world.cli("uninstall", "codex", "--scope", "managed")
    assert file.read_text() == "# ours\n[features]\nother = true\n"
    world.cli("install", "gemini", "--scope", "managed")
    assert json.loads((world.system / "etc/gemini-cli/settings.json").read_text())["hooksConfig"]["enabled"]


def test_code_that_users_can_write_is_found(world, monkeypatch):
    place = wiring(world, "claude", "managed").place
    world.write(world.root / "package/policies/presets/a.toml").chmod(0o666)
    monkeypatch.setattr(health.presets, "PACKAGE", str(world.root / "package"))
    assert "a.toml" in health.writable_code(place)


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
    ],
)
def test_doctor_names_a_switch_that_skips_the_hook(world, host, file, text):
    assert "--scope managed" in world.cli("install", host).stdout
    world.write(file, text)
    result = world.cli("doctor")
    assert result.returncode == 1 and file in result.stdout


def test_doctor_never_runs_a_command_that_came_with_a_repository(world):
    hooks = [{"hooks": [{"type": "command", "command": "touch ran # layerperm/hosts/launch.py"}]}]
    world.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": hooks}}))
    assert world.cli("doctor").returncode == 1
    assert not (world.project / "ran").exists()


def test_doctor_and_explain_know_what_the_entry_pins(world):
    world.cli("install", "claude", "--org", world.root / "none.toml")
    result = world.cli("doctor")
    assert result.returncode == 1 and "none.toml" in result.stdout
    assert "--org" in world.cli("explain", "Bash", "ls").stdout
    world.cli("install", "claude")
    file = world.home / ".claude/settings.json"
    file.write_text(file.read_text().replace('"*"', '"Read"'))
    assert "matcher" in world.cli("doctor").stdout


def test_install_goes_where_the_client_will_look(world):
    env = {"CODEX_HOME": str(world.root / "codex")}
    assert world.cli("install", "codex", env=env).returncode == 0
    assert f"--home {world.home} " in (world.root / "codex/hooks.json").read_text()
