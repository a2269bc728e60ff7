"""Meters and `af usage` with each agent: with a subagent, beside ccusage, then across a fork, a resume and /clear.

Every request of the mock model has the same tokens, so totals are given in requests. ccusage is used if it is
on PATH.
"""

import json
import shutil
import subprocess
import sys

from tests.real_agents.lab import PACKAGES, Lab
from tests.real_agents.mock_apis import CACHED, FRESH, OUTPUT
from tests.support.sandbox import eventually

_TASK = {"description": "d", "prompt": "SAY sub"}
_SUBAGENTS = {
    "claude-code": ("Agent", _TASK | {"subagent_type": "general-purpose"}),
    "codex": ("multi_agent_v1.spawn_agent", {"message": "SAY sub"}),
    "opencode": ("task", _TASK | {"subagent_type": "general"}),
    "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": "SAY sub"}),
    "grok": ("spawn_subagent", _TASK | {"subagent_type": "general-purpose"}),
    "copilot": ("task", _TASK | {"name": "n", "agent_type": "general-purpose"}),
    "qwen": ("agent", _TASK | {"subagent_type": "general-purpose"}),
}
# With Gemini and Copilot, a second session takes the conversation over.
_FORKS = {
    "claude-code": "--resume {id} --fork-session",
    "codex": "fork {id}",
    "opencode": "-s {id} --fork",
    "gemini": "--resume {id}",
    "pi": "--fork {id}",
    "grok": "--resume {id} --fork-session",
    "copilot": "--resume={id}",
    "qwen": "--resume {id} --fork-session",
}
_CLEARS = {"codex": "/new", "opencode": "/new", "pi": "/new", "grok": "/new"}


def _open(lab, harness, *args):
    # Claude Code's own default would ask about the mock model at the first tool.
    flags = ["--", "--permission-mode", "default"] if harness == "claude-code" else ["--autonomous", "--"]
    return lab.af("open", "-q", "--harness", harness, *flags, *args).stdout.strip()


def _ask(lab, session, prompt):
    lab.af("ask", session, prompt, "--timeout", "40s")


def _row(lab, session):
    return next(each for each in lab.json("usage") if each["session"] == session)


def _requests(lab, session):
    row = _row(lab, session)
    count = (row["input_tokens"] or 0) // FRESH
    assert (row["output_tokens"], row["cache_read_tokens"]) == (count * OUTPUT, count * CACHED), row
    return count


def _ccusage(lab, harness):
    if not (program := shutil.which("ccusage")):
        return None
    words = [program, harness.removesuffix("-code"), "daily", "--offline", "--json"]
    return json.loads(subprocess.run(words, env=lab.env, capture_output=True, check=True).stdout)["totals"]


def _check(lab, harness):
    first = _open(lab, harness)
    _ask(lab, first, "SAY one")
    if harness in _SUBAGENTS:
        tool, arguments = _SUBAGENTS[harness]
        _ask(lab, first, f"TOOL {tool} {json.dumps(arguments)}")
        eventually(lambda: _requests(lab, first) >= 4)
    _ask(lab, first, "SAY two")
    metadata = lab.json("status", first)["metadata"]
    lab.af("close", first)
    print(
        f"{harness}\n  meters  {metadata}\n  af      {_row(lab, first)}\n  ccusage {_ccusage(lab, harness)}"
    )
    before = _requests(lab, first)

    fork = _open(lab, harness, *_FORKS[harness].format(id=metadata["conversation"]).split())
    _ask(lab, fork, "SAY three")
    forked = eventually(lambda: _requests(lab, fork), 10)
    lab.af("send", fork, _CLEARS.get(harness, "/clear"), code=None)
    _ask(lab, fork, "SAY four")
    lab.af("close", fork)
    lab.af("resume", first)
    _ask(lab, first, "SAY five")
    lab.af("close", first)
    found = (forked, _requests(lab, fork), _requests(lab, first) - before)
    print(f"  requests of a fork, of it after /clear, and added by a resume: {found}", flush=True)
    print(f"  costs   {[(each['cost'], each['estimated']) for each in lab.json('usage')]}")
    return found == (1, 2, 1)


def main(words):
    failed = []
    for harness in words or PACKAGES:
        with Lab() as lab:
            if not _check(lab, harness):
                failed.append(harness)
    sys.exit(f"miscounted: {', '.join(failed)}" if failed else 0)
