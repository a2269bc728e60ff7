"""Fifty sessions on a host that is 100 ms away, and ten hosts of which one hangs."""

import contextlib
import os
import random
import statistics
import subprocess
import time
from pathlib import Path

import anyio

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.machines import metrics
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import termination
from agentfactory.core.terminal import keystrokes, panes
from tests.bench.common import (
    POLL,
    ROUND_TRIP,
    async_milliseconds,
    distant,
    inside,
    milliseconds,
    populate,
    report,
)
from tests.bench.program import running
from tests.support.rig import until
from tests.support.sandbox import AF, Sandbox

QUIET_FOR = 20
FLOOD = "while :; do head -c 3000 /dev/urandom | od; done"
# Each line written to the pipe is run inside the session, as its agent would.
OBEDIENT = 'mkfifo {0}; exec 3<>{0}; while read -r line <&3; do eval "$line"; done'


@contextlib.asynccontextmanager
async def in_background(*jobs):
    async with anyio.create_task_group() as tasks:
        for job in jobs:
            tasks.start_soon(*job)
        await anyio.sleep(1.5)
        yield
        tasks.cancel_scope.cancel()


def cpu_seconds(roots):
    """Of these processes and all below them, the dead included. It needs /proc."""
    table = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            table[int(path.parent.name)] = (int(fields[1]), sum(map(int, fields[11:15])))
    family = set(roots)
    while more := {pid for pid, (parent, _) in table.items() if parent in family} - family:
        family |= more
    return sum(table[pid][1] for pid in family & table.keys()) / os.sysconf("SC_CLK_TCK")


class Stopwatch:
    """Times how long a word takes to turn up in what `notice` is given."""

    def __init__(self):
        self.word, self.seen = None, None

    def notice(self, text):
        if self.word and self.word in text:
            self.seen.set()

    async def measure(self, cause, repeats=20):
        times, dice = [], random.Random(1)
        for _ in range(repeats):
            await anyio.sleep(dice.uniform(0.3, 0.6))
            self.word, self.seen, start = os.urandom(3).hex(), anyio.Event(), time.perf_counter()
            await cause(self.word)
            await self.seen.wait()
            times.append((time.perf_counter() - start) * 1000)
        return f"{statistics.median(times):.0f} ms, worst {max(times):.0f}"


async def latencies(sandbox, engine, host_sessions):
    pipe = sandbox.root / "orders"
    [obedient] = await populate(engine, 1, OBEDIENT.format(pipe), "o", host="far", harness="obedient")
    typed = await find(engine, "far:s0")
    watch = Stopwatch()
    keys, batches = anyio.create_memory_object_stream(100)

    async def order(line):
        pipe.write_text(f"{line}\n")

    async with in_background(
        (
            overview.watch,
            engine,
            lambda: watch.notice(host_sessions.records[obedient.id].state.activity.prompt or ""),
        ),
        (panes.follow, host_sessions, [typed.id, obedient.id], lambda _, pane: watch.notice(pane.screen)),
        (keystrokes.type_into, typed, batches),
    ):
        echo = await watch.measure(lambda word: keys.send([keystrokes.Stroke(word)]))
        output = await watch.measure(lambda word: order(f"echo {word}"))
        event = await watch.measure(lambda word: order(f'"$AF_HOOK" submit \'{{"prompt": "{word}"}}\''))
    report("Output to the pane's frame", output, "150 ms")
    report("A hook event to the new status", event, "150 ms")
    report("A typed key to its echo", echo, "180 ms")
    await termination.kill(engine, obedient.id)


def against_ssh(sandbox, remote):
    """What a user would do without af: log in with ssh, and poll each session there."""
    ssh = ["ssh", "-F", remote.ssh_config, remote.name]

    def timed(*argv, script=""):
        return milliseconds(
            lambda: subprocess.run(
                argv, input=script.encode(), env=sandbox.env, capture_output=True, check=True
            ),
            5,
        )

    login, polling = (
        timed(*ssh, "true"),
        timed(*ssh, "sh", script=f"AF_TMUX=tmux AF_SOCKET={remote.socket}\n{POLL}"),
    )
    took = timed(AF, "status", "--json")
    report("`ssh HOST true`; and with the polling loop", f"{login:.0f} ms; {polling:.0f} ms")
    report("`af status --json`, which logs in too", f"{took:.0f} ms, {polling / took:.1f}x")


async def one_host():
    with Sandbox() as sandbox, inside(sandbox), distant(sandbox, "far") as (remote, relay):
        hooks = [{"event": "submit", "means": "submitted", "prompt": "prompt"}]
        sandbox.configure(harnesses={"obedient": {"command": "{{.Config.cmd}}", "events": hooks}})
        async with Engine(load_settings()[0]) as engine:
            host_sessions = engine.on_host("far")
            await populate(engine, 50, host="far")
            relay.round_trip = ROUND_TRIP
            refresh = await async_milliseconds(host_sessions.refresh)
            report("A refresh of 50 sessions, 100 ms away", f"{refresh:.0f} ms", "one round trip")
            against_ssh(sandbox, remote)
            await latencies(sandbox, engine, host_sessions)

            server = int(sandbox.tmux("display", "-p", "#{pid}", socket=remote.socket))
            shown = [host_sessions.live_ids()[0]]

            def spent():
                return relay.bytes, time.thread_time(), cpu_seconds([server, *remote.server_pids])

            async with in_background(
                (overview.watch, engine, lambda: None),
                (panes.follow, host_sessions, shown, lambda *_: None),
                (metrics.watch_readings, engine, lambda _: None),
            ):
                await until(lambda: all(each.status != "working" for each in overview.known_sessions(engine)))
                before = spent()
                await anyio.sleep(QUIET_FOR)
                traffic, here, there = (
                    (now - then) / QUIET_FOR for now, then in zip(spent(), before, strict=True)
                )
            report("Quiet, with a pane on show: traffic", f"{traffic / 1000:.2f} KB/s", "2 KB/s")
            report("The same: CPU here, and there", f"{here:.2%}, {there:.2%}", "1 % each")

            [flood] = await populate(engine, 1, FLOOD, "f", host="far")
            async with in_background(
                (overview.watch, engine, lambda: None),
                (panes.follow, host_sessions, [flood.id], lambda *_: None),
            ):
                before = relay.bytes
                await anyio.sleep(4)
                report(
                    "A flood of random output, on show: traffic", f"{(relay.bytes - before) / 4000:.0f} KB/s"
                )


def key_times(sandbox, hang):
    """From each press of j or k to the next output of the real workspace, while a host stops answering."""
    times = []
    with running(sandbox, AF) as workspace:
        workspace.rest(8)
        hang()
        for key in ("j" * 60 + "k" * 20) * 2:
            workspace.rest(0.1)
            times.append(workspace.press(key, "."))
    return times


async def ten_hosts():
    with Sandbox() as sandbox, inside(sandbox), contextlib.ExitStack() as stack:
        relays = {
            name: stack.enter_context(distant(sandbox, name))[1] for name in map("host{}".format, range(10))
        }
        async with Engine(load_settings()[0]) as engine:
            for name, relay in relays.items():
                await populate(engine, 20, host=name)
                relay.round_trip = ROUND_TRIP
        times = key_times(sandbox, relays["host1"].stall)
        slowest = statistics.quantiles(times, n=20)[-1]
        report("Key to screen, 10 hosts of 20 with one hung: 95th percentile", f"{slowest:.0f} ms", "50 ms")


async def run():
    await one_host()
    await ten_hosts()
