"""Takes each agent through every state, and prints the conformance table."""

import argparse
import os
import sys
from functools import partial

import anyio

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError
from tests.real_agents.lab import PACKAGES, Lab, installed_version, is_former_package
from tests.real_agents.scenes import Stage

TARGET = 0.5


async def _play(stage, scenes):
    """False at the first scene that fails, since the rest would start from the wrong place."""
    for scene in scenes:
        name, wrong = getattr(scene, "func", scene).__name__, len(stage.observer.wrong)
        try:
            await scene()
        except (AssertionError, AfError) as error:
            said = [each.state for each in stage.observer.said[-6:]]
            print(
                f"{stage.harness}: {name} failed: {error}\naf said {said}\n{stage.observer.screens[-1][1][-2500:]}"
            )
            stage.rows["failed"] = name
            return False
        if stage.observer.wrong[wrong:]:
            print(
                f"{stage.harness}, {name}: {[f'{at % 100:.2f} {state}' for at, state in stage.observer.said[-8:]]}"
            )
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
        if stage.cues.trust and not is_former_package(harness):
            untrusted = lab.root / "untrusted"
            await anyio.run_process(["git", "init", untrusted])
            # Some agents ask only where the folder has something for them to load.
            (untrusted / ".pi").mkdir()
            (untrusted / ".pi/settings.json").write_text("{}")
            (untrusted / "AGENTS.md").write_text("Be brief.\n")
            async with stage.session(untrusted):
                await _play(stage, [stage.trust])
    for wrong in stage.wrong:
        print(f"{harness}: af said {wrong}")
    return {"version": installed_version(harness), **stage.rows, "wrong states": str(len(stage.wrong))}


def _cell(value):
    if isinstance(value, str):
        return value
    return f"{value * 1000:.0f} ms" if value <= TARGET else f"**{value * 1000:.0f} ms**"


def main(words):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harnesses", nargs="*", metavar="HARNESS", help=", ".join(PACKAGES))
    parser.add_argument("--prompts", type=int, default=100)
    options = parser.parse_args(words)
    if unknown := set(options.harnesses) - set(PACKAGES):
        parser.error(f"no such agent: {', '.join(unknown)}")

    results, outside = {}, dict(os.environ)
    for harness in options.harnesses or PACKAGES:
        with Lab() as lab:
            lab.enter()
            results[harness] = anyio.run(_examine, lab, harness, options.prompts)
            os.chdir("/")
        os.environ.update(outside)

    print(f"| | {' | '.join(results)} |\n|---|{'---|' * len(results)}")
    for row in dict.fromkeys(row for rows in results.values() for row in rows):
        print(f"| {row} | {' | '.join(_cell(rows.get(row, 'n/a')) for rows in results.values())} |")
    print(f"\nLoad average at the end: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")
    sys.exit(any("failed" in rows or rows["wrong states"] != "0" for rows in results.values()))
