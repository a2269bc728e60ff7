"""Runs the real agent programs against a mock model, with a scratch home and no network but loopback.

    python -m tests.real_agents conformance [--prompts 100] [HARNESS ...]
    python -m tests.real_agents setups [--only REGEX] [--colours light dark] [--record DIR] [HARNESS ...]
    python -m tests.real_agents teams [delegation] [pipeline] [files] [endings] [endings:HARNESS]
    python -m tests.real_agents away [HARNESS ...]
    python -m tests.real_agents restore [HARNESS ...]
    python -m tests.real_agents forks [HARNESS ...]
    python -m tests.real_agents usage [HARNESS ...]
    python -m tests.real_agents first-minutes [claude-code|codex]

It installs any agent that is missing under `AF_AGENTS` (default: .agents/). It needs Linux, Node 24, unshare
and ip, and is not part of CI.
"""

import sys

from tests.real_agents import away, conformance, first_minutes, forks, lab, restore, teams, usage
from tests.real_agents.setups import run as setups

RUNS = {
    "conformance": conformance,
    "setups": setups,
    "teams": teams,
    "away": away,
    "restore": restore,
    "forks": forks,
    "usage": usage,
    "first-minutes": first_minutes,
}

if len(sys.argv) < 2 or sys.argv[1] not in RUNS:
    sys.exit(__doc__)
lab.install()
lab.isolate()
RUNS[sys.argv[1]].main(sys.argv[2:])
