"""The commands, against per-session polling and against the least that a Python command can cost."""

import subprocess
import sys
from pathlib import Path

from tests.bench.common import (
    add_finished,
    fleet_of,
    milliseconds,
    milliseconds_each,
    polling_baseline,
    populate,
    report,
)
from tests.support.sandbox import AF

BARE = """
import os, anyio, aiosqlite
async def main():
    async with aiosqlite.connect(os.environ["AF_DATA_DIR"] + "/af.db") as database:
        await database.execute_fetchall("SELECT * FROM documents")
    await anyio.run_process([os.environ["AF_TMUX"], "-L", os.environ["AF_SOCKET"], "list-panes", "-a"])
anyio.run(main)
"""
ONE_SESSION = (("status", "s0"), ("peek", "s0"), ("signal", "s0", "done"))


def running(sandbox, *argv):
    return lambda: subprocess.run(argv, env=sandbox.env, capture_output=True, check=True)


def timed(sandbox, *argv):
    return milliseconds(running(sandbox, *argv), 21)


async def run():
    async with fleet_of(1) as (sandbox, engine):
        commands = [running(sandbox, AF, *words) for words in ONE_SESSION]
        bare, *times = milliseconds_each([running(sandbox, sys.executable, "-c", BARE), *commands], 21)
        report("A bare script: anyio, aiosqlite, one table, one tmux call", f"{bare:.0f} ms")
        alone = dict(zip(ONE_SESSION, times, strict=True))
        for words, took in alone.items():
            report(
                f"`af {words[0]}`, one session", f"{took:.0f} ms, {took / bare:.2f}x the bare script", "1.3x"
            )
        hook = Path(engine.local.session_folder(engine.local.live_ids()[0]), "bin/af-hook")
        report("A hook", f"{timed(sandbox, hook, 'Stop', '{}'):.1f} ms", "10 ms")

        for count, target in ((50, "2.5x"), (200, "10x")):
            await populate(engine, count - len(engine.local.live_ids()), prefix=f"n{count}-")
            took, baseline = timed(sandbox, AF, "status", "--json"), polling_baseline(sandbox)
            report(
                f"`af status --json`, {count} sessions",
                f"{took:.0f} ms, {baseline / took:.1f}x polling ({baseline:.0f} ms)",
                target,
            )

        await add_finished(engine, 5000)
        for words, before in alone.items():
            took = timed(sandbox, AF, *words)
            report(
                f"`af {words[0]}`, among 200 live and 5,000 finished",
                f"{took:.0f} ms, {took / before:.2f}x alone",
                "1x",
            )
