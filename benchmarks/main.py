"""Prints the tables of docs/performance.md. No command in the input is ever run."""

import argparse
import json
import random
import tempfile
from pathlib import Path

import deciding
import hooks
import scaling

#: Each part, with how many commands it takes.
PARTS = {"hooks": (hooks, 300), "deciding": (deciding, 10_000), "scaling": (scaling, 5_000)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("commands", nargs="?", type=Path, default=Path(__file__).with_name("commands.txt"))
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--peers", type=Path, required=True, help="the folder with node_modules")
given = parser.parse_args()
lines = [line for line in given.commands.read_text("utf-8-sig").split("\n") if line.strip()]
commands = [json.loads(line)["command"] for line in lines] if given.commands.suffix == ".jsonl" else lines
random.Random(0).shuffle(commands)
peers = given.peers.resolve()
with tempfile.TemporaryDirectory() as folder:
    for part, count in (PARTS[name] for name in given.only or PARTS):
        part.measure((commands * (count // len(commands) + 1))[:count], Path(folder), peers)
        print(flush=True)
