"""`Engine.resolve` in process, beside nah and cedarpy. They take turns, in batches."""

import os
import statistics
import time

from machine import Machine, rules

import layerperm

_BATCH = 100


def _cedar(count):
    """The same rules. Cedar reads no shell, so it only matches the command as text."""
    import cedarpy

    def statement(rule):
        effect, (kind, pattern) = "permit" if rule.pop("effect") == "allow" else "forbid", rule.popitem()
        return f'{effect}(principal, action, resource) when {{ context.{kind} like "{pattern}" }};'

    policies = cedarpy.PolicySet.from_str("\n".join(map(statement, rules(count))))
    request = {"principal": 'Agent::"a"', "action": 'Action::"call"', "resource": 'Tool::"Bash"'}

    def decide(command):
        context = {"command": command, "read": "", "write": "", "host": ""}
        return cedarpy.is_authorized(request | {"context": context}, policies, [])

    return decide


def measure(commands, folder, peers):
    machine = Machine(folder / "deciding")
    os.chdir(machine.project)
    os.environ["HOME"] = str(machine.home)
    from nah.bash import classify_command

    def ours(count):
        engine = layerperm.Engine.load(**machine.roots, policy={"rule": list(rules(count))})
        assert not engine.problems
        return lambda command: engine.resolve("Bash", {"command": command})

    deciders = {f"layerperm, {count:,} rules": ours(count) for count in (0, 10, 1_000, 10_000)}
    deciders |= {"nah": classify_command, "cedarpy, 1,000 rules": _cedar(1_000)}
    times = {name: [] for name in deciders}
    for decide in deciders.values():  # imports are not the subject here
        for command in commands[:_BATCH]:
            decide(command)
    for start in range(0, len(commands), _BATCH):
        for name, decide in deciders.items():
            for command in commands[start : start + _BATCH]:
                before = time.perf_counter()
                decide(command)
                times[name].append(time.perf_counter() - before)
    print("| In process | Mean µs | 99th percentile µs | Rate / nah's |\n|---|---|---|---|")
    for name, taken in times.items():
        mean, high = statistics.mean(taken), statistics.quantiles(taken, n=100)[-1]
        print(
            f"| {name} | {mean * 1e6:,.0f} | {high * 1e6:,.0f} | {statistics.mean(times['nah']) / mean:.1f} |"
        )
