"""A laptop that is shut as soon as it has queued its turns. As a program, it takes a session and prompts."""

import os
import subprocess
import sys
from pathlib import Path

import anyio

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.turns.ledger import Request
from agentfactory.core.turns.queue import TurnQueue


async def queue(engine, session, *prompts):
    """Leaves turns that no af knows it has to deliver, and returns their ids."""
    turn_queue = TurnQueue(engine, await find(engine, session))
    ids = [f"{turn_queue.handle.id}.{os.urandom(4).hex()}" for _ in prompts]
    for turn, prompt in zip(ids, prompts, strict=True):
        await turn_queue.queue(Request(turn, prompt))
    return ids


def queue_and_shut(sandbox, session, prompts):
    sandbox.kill_background()
    argv = [sys.executable, "-m", __name__, session, *prompts]
    subprocess.run(argv, env=sandbox.env, cwd=Path(__file__).parents[2], check=True)


async def _main():
    async with Engine(load_settings()[0]) as engine:
        await queue(engine, *sys.argv[1:])


if __name__ == "__main__":
    anyio.run(_main)
