"""What must hold for any input to each of our parsers. Nothing here runs a command.

To fuzz one, with atheris installed: python -m tests.fuzz.targets NAME -max_total_time=600 -timeout=10
"""

import json
import os
import shlex
import sys
import tempfile

POLICY = {
    "allow": ["Bash", "Edit", "Read"],
    "deny": [
        "Bash(git push *)",
        "Bash(rm -rf *)",
        "Bash(curl * | sh)",
        "Read(*.db)",
        "WebFetch(domain:a.com)",
    ],
}
SEEDS = {
    "bash": [
        "for f in a{1..3} *.py; do cat \"${f%.*}\" <(ls) 2>&1 | sh -c 'x=$((1+2))'; done",
        "f() { case $1 in a|b) [[ -f ~/x ]] && cd ..;; esac; }; a=(1 $'\\n'); f `pwd` <<E\n$a\nE",
    ],
    "rules": ["Bash(git * main:*)", "Read(~/a/**/[a-c]?.env)", "WebFetch(domain:*.a.com)", "mcp__a__b(x:y*)"],
    "patches": ["*** Begin Patch\n*** Update File: a\n*** Move to: b\n+x\n*** Delete File: c\n*** End Patch"],
    "arguments": [
        "\x01\x01-i\ns/a/b/w f\nx",
        "\x02\x02push\n-f\norigin\n+a:b",
        "\x03\x03.\n-exec\nrm\n{}\n;",
    ],
    "hook": [
        json.dumps({"tool_name": "Bash", "tool_input": {"command": "A_KEY=1 cat >a <<E\nx\nE"}, "cwd": "."})
    ],
}


class Targets:
    def __init__(self, folder):
        from layerperm import Engine
        from layerperm.analysis.programs.catalogue import programs

        os.makedirs(f"{folder}/project")
        self.engine = Engine.load(f"{folder}/project", home=folder, system_root=folder, policy=POLICY)
        self.programs = sorted(programs())

    def decide(self, tool, args, engine=None):
        decision = (engine or self.engine).resolve(tool, args)
        assert decision.vote.cause != "problem", decision.reason  # how an exception shows
        assert decision.message.isprintable()
        return decision

    def bash(self, text):
        from layerperm.analysis.shell.parser import parse
        from layerperm.analysis.shell.syntax import Unparsed

        if self.decide("Bash", {"command": text}):
            tree = parse(text)
            assert not any(isinstance(node, Unparsed) for node in getattr(tree, "commands", [tree]))

    def rules(self, text):
        from layerperm import Engine
        from layerperm.policy.compiler.sources import compile_flags
        from layerperm.policy.layers import Policy
        from layerperm.policy.source import Source

        place = self.engine.policy.place
        source = Source("session", "flags", compile_flags([text], [text]), place.start)
        if not any(problem.broken for problem in source.problems):
            engine, inner = Engine(Policy(place, [source])), text.partition("(")[2][:-1]
            for tool, key in (("Bash", "command"), ("Read", "file_path"), ("WebFetch", "url")):
                self.decide(tool, {key: inner}, engine)

    def patches(self, text):
        assert not self.decide("apply_patch", {"command": text}) or "***" in text

    def arguments(self, text):
        rich = [
            "awk",
            "sed",
            "git",
            "find",
            "jq",
            "sqlite3",
            "python",
            "tar",
            "curl",
            "gh",
            "xargs",
            "docker",
        ]
        first, second = map(ord, text[:2].ljust(2))
        name = (
            rich[first] if first < len(rich) else self.programs[(first * 128 + second) % len(self.programs)]
        )
        self.decide("Bash", {"command": shlex.join([name, *text[2:].split("\n")])})

    def hook(self, text):
        from layerperm import jsontext
        from layerperm.guard.arguments import key_of, shareable
        from layerperm.hosts import protocols

        try:
            payload = jsontext.loads(text.encode())
        except ValueError:
            with_library = _loaded(text)
            assert with_library is None, with_library
            return
        assert repr([payload]) == repr(_loaded(text))
        if isinstance(payload, dict):
            call = self.decide(*protocols.Claude(payload).call()).call
            assert key_of(call) and json.loads(jsontext.dumps(shareable(call))) is not None


def _loaded(text):
    try:
        return [json.loads(text.lstrip("\ufeff").strip())]
    except (ValueError, RecursionError):
        return None


if __name__ == "__main__":
    import atheris

    name = sys.argv.pop(1)
    with tempfile.TemporaryDirectory() as scratch:
        # Modules are loaded as calls need them, so the instrumenting stays on.
        atheris.instrument_imports(include=["layerperm"]).__enter__()
        target = getattr(Targets(scratch), name)
        os.mkdir(f"{scratch}/corpus")
        for number, seed in enumerate(SEEDS[name]):
            with open(f"{scratch}/corpus/{number}", "w") as file:
                file.write(seed)
        atheris.Setup(
            [sys.argv[0], f"{scratch}/corpus", *sys.argv[1:]],
            lambda data: target(data.decode(errors="replace")),
        )
        atheris.Fuzz()
