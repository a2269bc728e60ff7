"""SIGKILL af at random moments of open, send, ask, close and the workspace."""

import os
import pty
import select
import signal
import subprocess
import time

from tests.stress.common import Witnesses
from tests.support.sandbox import AF, Sandbox


def run_for(sandbox, words, seconds):
    """Runs af on a terminal, kills its whole group after so long, and says whether it had succeeded."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(
        [AF, *words], env=sandbox.env, cwd=sandbox.work, start_new_session=True, **streams
    )
    deadline = time.monotonic() + seconds
    while process.poll() is None and (left := deadline - time.monotonic()) > 0:
        if select.select([ours], [], [], min(left, 0.005))[0]:
            os.read(ours, 1 << 16)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    os.close(ours)
    os.close(theirs)
    assert process.wait() in (0, -signal.SIGKILL), (words, process.returncode)
    return process.returncode == 0


def run(chance, count=500):
    with Sandbox() as sandbox:
        witnesses = Witnesses(sandbox, 5)
        offered, promised, durations, killed, number = {}, [], {"dashboard": 1.5}, 0, 0
        while killed < count:
            number += 1
            verb = chance.choices(["open", "send", "ask", "close", "dashboard"], [3, 3, 3, 3, 1])[0]
            prompt, agent = f"prompt {number}", chance.choice(witnesses.names)
            if verb == "open":
                words = ["--cmd", "echo up; sleep 5"]
            elif verb == "close":
                words = [sandbox.open("sleep 5")]
            else:
                words = [] if verb == "dashboard" else [agent, prompt]
                offered[prompt] = agent
            # The first of each runs to its end, which tells how long there is to aim at.
            start = time.monotonic()
            limit = durations[verb] * chance.uniform(0.2, 1.1) if verb in durations else 60
            succeeded = run_for(sandbox, [verb, *words], limit)
            durations.setdefault(verb, time.monotonic() - start)
            killed += not succeeded
            promised += [prompt] * (succeeded and verb in ("send", "ask"))
        witnesses.still_answer(offered)
        for each in sandbox.json("status"):
            if each["name"] not in witnesses.names:
                sandbox.af("kill", each["id"])
        return witnesses.verify(offered, promised)
