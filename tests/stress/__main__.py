"""Seeded runs that try to break af. They need Linux, and `AF_TMUX` chooses the tmux."""

import argparse
import importlib
import random

RUNS = ("kills", "churn", "writers", "turns", "background", "racers", "disk", "links", "fuzz", "soak")

parser = argparse.ArgumentParser("python -m tests.stress", description=__doc__)
parser.add_argument("runs", nargs="*", metavar="RUN", help=f"{', '.join(RUNS)}; all by default")
parser.add_argument("--count", type=int, help="how much to do, in the run's own unit")
parser.add_argument("--seed", type=int, default=1)
given = parser.parse_args()
if unknown := set(given.runs) - set(RUNS):
    parser.error(f"no run {', '.join(unknown)}")
for name in given.runs or RUNS:
    run = importlib.import_module(f"tests.stress.{name}").run
    chance = random.Random(given.seed)
    print(f"{name}: {run(chance, given.count) if given.count else run(chance)}", flush=True)
