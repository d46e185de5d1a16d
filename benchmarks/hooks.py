"""Whole hook processes, as installed, taking turns on the same commands."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import time

from machine import Machine


def installed(machine, more_rules):
    machine.add_layers(more_rules)
    machine.run("install", "claude", "--allowed-tools", "WebSearch")
    settings = json.loads((machine.home / ".claude/settings.json").read_text())
    return settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def measure(commands, folder, peers):
    small, large = Machine(folder / "small"), Machine(folder / "large")
    hooks = {
        "layerperm, 10 rules": (small, installed(small, 10)),
        "layerperm, 10,000 rules": (large, installed(large, 10_000)),
        "cc-safety-net": (small, f"{peers}/node_modules/.bin/cc-safety-net hook --coding-cli"),
        "nah": (small, f"{shlex.quote(sys.executable)} -m nah.hook"),
        "python -I -S": (small, f"{shlex.quote(sys.executable)} -I -S -c pass"),
    }
    times = {name: [] for name in hooks}
    for command in commands:
        for name, (machine, hook) in hooks.items():
            times[name].append(_run(machine, hook, command)[0])
    base = statistics.median(times["cc-safety-net"])
    print("| Hook | Median ms | Mean ms | Median / cc-safety-net | Peak MB |\n|---|---|---|---|---|")
    for name, (machine, hook) in hooks.items():
        # A child of this process would inherit its peak, so a small one measures.
        meter = f"{shlex.quote(sys.executable)} -I -S {shlex.quote(__file__.replace('hooks.py', 'peak.py'))}"
        peak = max(
            int(_run(machine, f"{meter} /bin/sh -c {shlex.quote(hook)}", each)[1]) for each in commands[:30]
        )
        middle, mean = statistics.median(times[name]), statistics.mean(times[name])
        print(f"| {name} | {middle * 1e3:.1f} | {mean * 1e3:.1f} | {middle / base:.2f} | {peak / 1024:.1f} |")


def _run(machine, hook, command):
    project = str(machine.project)
    payload = {
        "session_id": "s",
        "cwd": project,
        "permission_mode": "default",
        "hook_event_name": "PreToolUse",
    }
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "1"}
    env = {"HOME": str(machine.home), "PATH": os.environ["PATH"], "CLAUDE_PROJECT_DIR": project}
    data = json.dumps(payload).encode()
    start = time.perf_counter()
    result = subprocess.run(
        hook, shell=True, input=data, env=env, cwd=project, capture_output=True, check=True
    )
    elapsed = time.perf_counter() - start
    if b"could not be checked" in result.stdout:
        raise RuntimeError(result.stdout)
    return elapsed, result.stdout
