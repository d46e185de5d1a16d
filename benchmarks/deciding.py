"""`Engine.resolve` in process, beside nah and cedarpy. They take turns, in batches."""

import os
import statistics
import time

from machine import Machine, rules

import layerperm

_BATCH = 100
_CONTEXT = {"Bash": "command", "Read": "read", "Edit": "write", "WebFetch": "host"}


def _cedar(count):
    """The same rules. Cedar reads no shell, so it only matches the command as text."""
    import cedarpy

    def statement(rule):
        effect, (kind, pattern) = "permit" if rule.pop("effect") == "allow" else "forbid", rule.popitem()
        return f'{effect}(principal, action, resource) when {{ context.{kind} like "{pattern}" }};'

    policies = cedarpy.PolicySet.from_str("\n".join(map(statement, rules(count))))
    request = {"principal": 'Agent::"a"', "action": 'Action::"call"', "resource": 'Tool::"Bash"'}

    def decide(call):
        value = next(iter(call[1].values()))
        context = dict.fromkeys(_CONTEXT.values(), "") | {_CONTEXT[call[0]]: value}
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
        return lambda call: engine.resolve(*call)

    deciders = {f"layerperm, {count:,} rules": ours(count) for count in (0, 10, 1_000, 10_000)}
    cedar = {"cedarpy, 1,000 rules": _cedar(1_000)}
    nah = {"nah": lambda call: classify_command(call[1]["command"])}
    _compare("Commands", deciders | cedar | nah, [("Bash", {"command": each}) for each in commands])
    print()
    others = [
        call
        for number in range(1_000)
        for call in (
            ("Read", {"file_path": f"src/part{number}/a.item{number}"}),
            ("Edit", {"file_path": f"item{number}/a.py"}),
            ("WebFetch", {"url": f"https://www.item{number}.example.com"}),
        )
    ]
    _compare("Paths and hosts", deciders | cedar, others)


def _compare(title, deciders, calls):
    """Rates are given against the last decider's."""
    times = {name: [] for name in deciders}
    for decide in deciders.values():  # imports are not the subject here
        for call in calls[:_BATCH]:
            decide(call)
    for start in range(0, len(calls), _BATCH):
        for name, decide in deciders.items():
            for call in calls[start : start + _BATCH]:
                before = time.perf_counter()
                decide(call)
                times[name].append(time.perf_counter() - before)
    base = statistics.mean(times[name])
    print(
        f"| {title} | Mean µs | 99th percentile µs | Rate / {name.partition(',')[0]}'s |\n|---|---|---|---|"
    )
    for name, taken in times.items():
        mean, high = statistics.mean(taken), statistics.quantiles(taken, n=100)[-1]
        print(f"| {name} | {mean * 1e6:,.0f} | {high * 1e6:,.0f} | {base / mean:.1f} |")
