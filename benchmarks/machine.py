"""A throw-away machine with every layer present, and policies of any size."""

import os
import subprocess
import sys
from pathlib import Path

import tomli_w

REPOSITORY = Path(__file__).resolve().parents[1]
_PROGRAMS = ("git", "npm", "go", "docker", "kubectl", "gh", "make", "cargo")


def rules(count, salt=""):
    """Commands of real and of unknown programs, paths and hosts, in all three effects."""
    for number in range(count):
        name = f"{salt}item{number}"
        selector = [
            {"command": f"{_PROGRAMS[number // 5 % len(_PROGRAMS)]} {name} *"},
            {"command": f"{name} run *"},
            {"write": f"{name}/**"},
            {"read": f"**/*.{name}"},
            {"host": f"*.{name}.example.com"},
        ][number % 5]
        yield {"effect": ("deny", "allow", "ask")[number % 3], **selector}


def policy(count, salt=""):
    return tomli_w.dumps({"version": 1, "rule": list(rules(count, salt))})


class Machine:
    def __init__(self, folder):
        os.umask(0o022)
        self.root = Path(folder).resolve()
        self.project, self.home, self.system = (self.root / name for name in ("project", "home", "system"))
        for each in (self.project / ".claude", self.project / "src", self.home, self.system):
            each.mkdir(parents=True)
        subprocess.run(["git", "init", "-q", "-b", "topic", self.project], check=True)
        for name in ("README.md", "package.json", "src/a.py", "src/cart.py"):
            (self.project / name).write_text("{}\n")
        self.roots = {"project": self.project, "home": self.home, "system_root": self.system}

    def command(self, *arguments):
        options = ["--home", self.home, "--system-root", self.system] * (arguments[0] != "sign")
        return [sys.executable, "-I", "-m", "layerperm", *map(str, [*arguments, *options])]

    def run(self, *arguments):
        subprocess.run(
            self.command(*arguments), cwd=self.project, input=b"", stdout=subprocess.DEVNULL, check=True
        )

    def add_layers(self, more_rules):
        """The example policies, locked and trusted, with more rules in the project's."""
        examples = REPOSITORY / "policies"
        for layer in ("enterprise", "org"):
            self.run("lock", examples / f"{layer}.toml", "--layer", layer)
        (self.project / "more.toml").write_text(policy(more_rules))
        text = (examples / "project.toml").read_text()
        (self.project / "layerperm.toml").write_text(f'extends = ["more.toml"]\n{text}')
        (self.project / ".claude/layerperm.toml").write_text((examples / "claude.toml").read_text())
        (self.project / ".claude/settings.json").write_text(
            '{"permissions": {"allow": ["Bash(npm test:*)"]}}'
        )
        self.run("trust")
