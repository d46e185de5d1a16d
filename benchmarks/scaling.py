"""Every other command, at a usual size and at ten times that."""

import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

from machine import Machine, policy

from layerperm import Engine, Guard


def _jobs(machine, commands, size):
    project, rules, calls = machine.project, 100 * size, 5_000 * size
    (project / "layerperm.toml").write_text(policy(rules))
    (project / "other.toml").write_text(policy(rules, "other"))
    guard = Guard(Engine.load(**machine.roots))
    with open(project / "calls.jsonl", "w") as batch:
        for command in itertools.islice(itertools.cycle(commands), calls):
            guard.check("Bash", {"command": command})
            print(json.dumps({"tool": "Bash", "args": {"command": command}}), file=batch)
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", project / "key"], check=True)
    by_rules = [
        ("check", "Bash", "git status"),
        ("explain", "Bash", "git status"),
        ("rules", "--policy", "other.toml"),
        ("lint",),
        ("diff", "layerperm.toml", "other.toml"),
        ("sign", "other.toml", "--layer", "enterprise", "--key", "key"),
        ("pull", "enterprise.bundle", "--pin", "key.pub"),
    ]
    by_calls = [
        ("check", "--batch", "calls.jsonl"),
        ("audit",),
        ("audit", "verify"),
        ("replay",),
        ("suggest",),
    ]
    return [(job, f"{rules:,} rules") for job in by_rules] + [(job, f"{calls:,} calls") for job in by_calls]


def measure(commands, folder, peers):
    rows = {}
    for size in (1, 10):
        machine = Machine(folder / f"times-{size}")
        for job, amount in _jobs(machine, commands, size):
            metered = [
                sys.executable,
                "-I",
                "-S",
                Path(__file__).with_name("peak.py"),
                *machine.command(*job),
            ]
            start = time.perf_counter()
            peak = int(subprocess.check_output(metered, cwd=machine.project))
            name = " ".join(word for word in job[:2] if word in (job[0], "--batch", "verify"))
            rows.setdefault(name, []).append(
                f"{amount}: {time.perf_counter() - start:.2f} s, {peak / 1024:.0f} MB"
            )
    print("| Command | Usual | Ten times |\n|---|---|---|")
    for name, cells in rows.items():
        print(f"| `{name}` | {' | '.join(cells)} |")
