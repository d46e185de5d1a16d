"""What `[lock]` and report-only rules do to the layers below."""

import pytest


def test_a_layer_that_may_not_grant_still_restricts_and_explain_says_so(world):
    world.policy("enterprise", '[lock]\ngrants = ["org", "project"]')
    world.policy("project", 'allow = ["Bash(make a)"]')
    world.policy("user", 'allow = ["Bash(make b)"]\ndeny = ["Bash(ls)"]\nfolders = ["/"]')
    commands = ("make a", "make b", "make c", "ls", "cat /etc/hosts")
    effects = [world.bash(each, allowed_tools=["Bash(make c)"]).effect for each in commands]
    assert effects == ["allow", "ask", "ask", "deny", "ask"]
    assert "may not grant" in world.cli("explain", "Bash", "make b").stdout


@pytest.mark.parametrize(
    "text",
    [
        '{"allowManagedPermissionRulesOnly": true}',
        '{"permissions": {"disableBypassPermissionsMode": "disable"}}',
    ],
)
def test_claude_codes_managed_keys_are_honoured(world, text):
    assert world.bash("make", mode="bypassPermissions")
    world.write(world.system / "etc/claude-code/managed-settings.json", text)
    assert not world.bash("make", mode="bypassPermissions")


def test_a_possible_match_can_be_denied(world):
    world.policy("org", 'deny = ["Bash(git push *)"]\n[lock]\ndeny_possible = true')
    assert world.bash("git $VERB").effect == "deny"


@pytest.mark.parametrize(
    "text",
    [
        'report_only = true\ndeny = ["Bash(ls)"]',
        '[[rule]]\neffect = "deny"\ncommand = "ls"\nreport_only = true',
    ],
)
def test_report_only_changes_no_decision(world, text):
    world.policy("org", text)
    assert world.bash("ls") and world.bash("ls").reported
    assert "would deny" in world.cli("explain", "Bash", "ls").stdout
