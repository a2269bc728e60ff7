"""What the benchmarks share: a fleet of quiet sessions, the baseline, timing and the report."""

import json
import os
import shutil
import statistics
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.sessions import creation, termination
from tests.support.relay import Relay
from tests.support.remote import Remote
from tests.support.sandbox import TMUX, Sandbox

ROUND_TRIP = 0.1
QUIET = "seq 1 60; exec cat"
# Per-session polling: three tmux calls for each session.
POLL = """
for name in $("$AF_TMUX" -L "$AF_SOCKET" list-sessions -F '#{session_name}'); do
    "$AF_TMUX" -L "$AF_SOCKET" has-session -t "=$name"
    "$AF_TMUX" -L "$AF_SOCKET" list-panes -t "=$name:" -F '#{pane_dead} #{pane_dead_status}'
    "$AF_TMUX" -L "$AF_SOCKET" capture-pane -p -t "=$name:"
done
"""


@contextmanager
def inside(sandbox):
    """Gives this process the sandbox's environment."""
    saved = dict(os.environ)
    os.environ.clear()
    os.environ.update(sandbox.env)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)


async def populate(engine, count, cmd=QUIET, prefix="s", **options):
    async def one(number):
        return await creation.open(engine, name=f"{prefix}{number}", cmd=cmd, work_dir="/", **options)

    return await gather(one, range(count), limit=4)


@asynccontextmanager
async def fleet_of(count, cmd=QUIET):
    """A sandbox and an engine with sessions named s0, s1 and so on."""
    with Sandbox() as sandbox, inside(sandbox):
        async with Engine(load_settings()[0]) as engine:
            await populate(engine, count, cmd)
            yield sandbox, engine


async def add_finished(engine, count, host="local"):
    """Copies of one finished session's files, which af then reads as it would another machine's."""
    [model] = await populate(engine, 1, prefix="finished", host=host)
    await termination.kill(engine, model.id)
    host_sessions = engine.on_host(host)
    data = Path(host_sessions.host.data_dir)
    recipe = json.loads((data / "sessions" / model.id / "recipe.json").read_text())
    with open(data / "sockets" / host_sessions.host.socket / "roster", "a") as roster:
        for number in range(1, count):
            recipe["id"] = recipe["spec"]["name"] = f"f{number:05}"
            folder = data / "sessions" / recipe["id"]
            folder.mkdir()
            (folder / "recipe.json").write_text(json.dumps(recipe))
            shutil.copy(data / "sessions" / model.id / "events", folder)
            os.link(model.log_path, data / "logs" / f"{recipe['id']}.log")
            roster.write(f"+{recipe['id']}\n")
    await host_sessions.refresh()


@contextmanager
def distant(sandbox, name):
    with Remote(sandbox, name) as remote, Relay(remote.port) as relay:
        remote.reach_by(relay.port)
        yield remote, relay


def milliseconds(action, repeats=15):
    return milliseconds_each([action], repeats)[0]


def milliseconds_each(actions, repeats):
    """Medians, after one run to warm up. The actions take turns, so a slow spell of the machine slows them all."""
    times = [[] for _ in actions]
    for _ in range(repeats + 1):
        for action, taken in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) * 1000 for taken in times]


async def async_milliseconds(action, repeats=15):
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        await action()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]) * 1000


def polling_baseline(sandbox, repeats=5):
    return milliseconds(
        lambda: subprocess.run(["sh", "-c", POLL], env=sandbox.env, capture_output=True), repeats
    )


def heading(title):
    version = subprocess.run([TMUX, "-V"], capture_output=True, text=True).stdout.strip()
    print(
        f"\n### {title} ({version}, {os.cpu_count()} cores)\n\n| Measure | Result | Target |\n|---|---|---|"
    )


def report(measure, result, target=""):
    print(f"| {measure} | {result} | {target} |", flush=True)
