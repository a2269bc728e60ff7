"""Runs the real agents against the mock model, offline, and prints the conformance table.

    python -m tests.agents [--prompts 100] [HARNESS ...]

It installs any that are missing under `AF_AGENTS` (default: .agents/). It needs Linux, Node 24, unshare and ip.
"""

import argparse
import os
import sys
from functools import partial

import anyio

from agentfactory.core.config.loading import load_settings
from agentfactory.core.errors import AfError
from agentfactory.core.fleet.engine import Engine
from tests.agents import real
from tests.agents.scenes import Stage

TARGET = 0.5


async def _play(stage, scenes):
    """False at the first scene that fails, since the rest would start from the wrong place."""
    for scene in scenes:
        try:
            await scene()
        except (AssertionError, AfError) as error:
            name = getattr(scene, "func", scene).__name__
            said = [each.state for each in stage.witness.said[-6:]]
            print(
                f"{stage.harness}: {name} failed: {error}\naf said {said}\n{stage.witness.screens[-1][1][-2500:]}"
            )
            stage.rows["failed"] = name
            return False
    return True


async def _examine(lab, harness, prompts):
    async with Engine(load_settings()[0]) as engine, Engine(load_settings()[0]) as listener:
        stage = Stage(lab, engine, listener, harness)
        async with stage.session(lab.work):
            states = [stage.ready, stage.streaming, stage.silence, stage.long_tool, stage.refusal]
            states += [
                stage.interrupts,
                stage.api_error,
                stage.queueing,
                stage.races,
                stage.draft,
                stage.question,
            ]
            await _play(stage, [*states, partial(stage.prompts, prompts), stage.quitting, stage.resuming])
        if stage.cues.trust:
            untrusted = lab.root / "untrusted"
            await anyio.run_process(["git", "init", untrusted])
            async with stage.session(untrusted):
                await _play(stage, [stage.trust])
    for wrong in stage.wrong:
        print(f"{harness}: af said {wrong}")
    return {"version": real.installed_version(harness), **stage.rows, "wrong states": str(len(stage.wrong))}


def _cell(value):
    if isinstance(value, str):
        return value
    return f"{value * 1000:.0f} ms" if value <= TARGET else f"**{value * 1000:.0f} ms**"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("harnesses", nargs="*", metavar="HARNESS", help=", ".join(real.PACKAGES))
    parser.add_argument("--prompts", type=int, default=100)
    options = parser.parse_args()
    if unknown := set(options.harnesses) - set(real.PACKAGES):
        parser.error(f"no such agent: {', '.join(unknown)}")
    real.install()
    real.isolate()

    results, outside = {}, dict(os.environ)
    for harness in options.harnesses or real.PACKAGES:
        with real.Lab() as lab:
            lab.enter()
            results[harness] = anyio.run(_examine, lab, harness, options.prompts)
            os.chdir("/")
        os.environ.update(outside)

    print(f"| | {' | '.join(results)} |\n|---|{'---|' * len(results)}")
    for row in dict.fromkeys(row for rows in results.values() for row in rows):
        print(f"| {row} | {' | '.join(_cell(rows.get(row, 'n/a')) for rows in results.values())} |")
    print(f"\nLoad average at the end: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")
    sys.exit(any("failed" in rows or rows["wrong states"] != "0" for rows in results.values()))


main()
