"""Two laptops and the host all race for one queue. No turn is lost or doubled.

The laptops are suspended and woken at random, often just as the host is about to deliver a turn itself.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import anyio

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.turns.queue import TurnQueue
from tests.stress.common import Witnesses
from tests.support.remote import Remote
from tests.support.sandbox import Sandbox
from tests.support.shut import queue_and_shut

_AGENTS = 4


async def _laptop(names):
    async def serve(name):
        turn_queue = TurnQueue(engine, await find(engine, name))
        while True:
            await turn_queue.settle()
            await turn_queue.deliver_next(own=turn_queue.ledger.turns)
            await turn_queue.pause()

    async with Engine(load_settings()[0]) as engine, anyio.create_task_group() as tasks:
        for name in names:
            tasks.start_soon(serve, name)


@contextlib.contextmanager
def _opened(sandbox, number, names):
    """Each laptop has a data folder of its own."""
    env = sandbox.env | {"AF_DATA_DIR": str(sandbox.root / f"laptop{number}")}
    argv = [sys.executable, "-m", __name__, *names]
    # In the run's own process group, a suspended one would be hung up on when the shell that began the run exits.
    with subprocess.Popen(argv, env=env, cwd=Path(__file__).parents[2], start_new_session=True) as laptop:
        try:
            yield laptop
        finally:
            laptop.kill()


def _count_runs(remote):
    """Notes the reply of each script that the host's watcher runs to deliver a turn."""
    for script in remote.data.glob("sessions/*/turns/*.send"):
        note = f'begin_reply() {{ echo "$1" >>{remote.root}/replies; }}\ntmx() '
        script.write_text(
            script.read_text().replace("begin_reply() {", "unused() {").replace("tmx() ", note, 1)
        )


def run(chance, count=120):
    with Sandbox() as sandbox, Remote(sandbox) as remote, contextlib.ExitStack() as stack:
        sandbox.configure(background={"linger": "1s"})
        agents, prompts = Witnesses(sandbox, _AGENTS, remote), {}
        for name in agents.names:
            prompts[name] = [f"SAY {name} {number}" for number in range(count // _AGENTS)]
            queue_and_shut(sandbox, name, prompts[name])
        _count_runs(remote)
        laptops = [stack.enter_context(_opened(sandbox, number, agents.names)) for number in range(2)]
        deadline = time.monotonic() + 60 + count * 5
        while any(len(agents.received(name)) < len(prompts[name]) for name in prompts):
            assert time.monotonic() < deadline, "a turn was lost"
            assert [each.poll() for each in laptops] == [None] * 2, f"a laptop failed: {laptops}"
            for wanted, pause in (
                (signal.SIGCONT, chance.uniform(0.1, 1.2)),
                (signal.SIGSTOP, chance.uniform(3, 5.5)),
            ):
                for laptop in laptops:
                    os.kill(laptop.pid, wanted)
                time.sleep(pause)
        stack.close()
        for name in prompts:
            sandbox.af("result", name, "--timeout", "30s")
            assert agents.received(name) == prompts[name], "doubled or out of order"
            assert [f"SAY {turn['result']}" for turn in sandbox.json("turns", name)] == prompts[name], (
                "crossed"
            )
        replies = Counter((remote.root / "replies").read_text().split())
        offered = {prompt: name for name in prompts for prompt in prompts[name]}
        return f"{agents.verify(offered, offered)}; the host's own tries: {json.dumps(replies)}"


if __name__ == "__main__":
    anyio.run(_laptop, sys.argv[1:])
