"""Tries each agent on each set-up, attached from a terminal, and prints the table."""

import argparse
import importlib
import os
import re
import sys
from pathlib import Path

import anyio

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError
from tests.real_agents.conformance import TARGET
from tests.real_agents.lab import PACKAGES, Lab
from tests.real_agents.setups.setup import COMMON
from tests.real_agents.setups.trial import COLOURS, Trial


def setups_of(harness):
    return COMMON | importlib.import_module(f"{__package__}.{harness.replace('-', '_')}").SETUPS


def _save(trial, folder, colours):
    """As the recordings that CI replays, less the paths of this run."""
    for state, (screen, title) in trial.recordings.items():
        slug = re.sub(r"\W+", "-", f"{trial.name} {colours}".lower())
        path = Path(folder, trial.harness, f"{state}-{slug}.ansi")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(screen.replace(trial.lab.root.name, "x" * len(trial.lab.root.name)))
        path.with_suffix(".title").write_text(title.replace(os.uname().nodename, "host"))


async def _try(lab, harness, name, colours, options):
    """The slowest state's time, or what went wrong."""
    setup, failure = setups_of(harness)[name], ""
    async with Engine(load_settings()[0]) as engine, Engine(load_settings()[0]) as listener:
        trial = Trial(lab, engine, listener, harness, name, setup)
        async with trial.attached(colours):
            # Once there has been text in its composer, Gemini takes Ctrl+Z for undo.
            middle = [setup.scene, "result"] if setup.scene == "suspending" else ["result", setup.scene]
            for scene in filter(None, ["ready", *middle, "approval", "interrupt", "resume"]):
                try:
                    await getattr(trial, scene)()
                except (AssertionError, AfError, TimeoutError) as error:
                    said = [each.state for each in trial.observer.said[-6:]]
                    screen = re.sub(r"\n+", "\n", trial.observer.screens[-1][1])[-1800:]
                    print(f"{harness}, {name}: {scene} failed: {error}\naf said {said}\n{screen}")
                    failure = f"**failed: {scene.replace('_', ' ')}**"
                    break
    if trial.wrong:
        print([f"{each.at % 100:.2f} {each.state}" for each in trial.observer.said])
    if options.record:
        _save(trial, options.record, colours)
    times = {row: seconds for row, seconds in trial.rows.items() if not isinstance(seconds, str)}
    slowest = max(times, key=times.get, default="")
    print(
        f"{harness}, {name}, {colours}: {failure} {slowest} {times.get(slowest, 0):.3f} s {trial.wrong or ''}"
    )
    return failure or ("**wrong state**" if trial.wrong else times[slowest])


def _cell(results):
    if faults := [each for each in results if isinstance(each, str)]:
        return faults[0]
    return f"{max(results) * 1000:.0f}" if max(results) <= TARGET else f"**{max(results) * 1000:.0f}**"


def main(words):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harnesses", nargs="*", metavar="HARNESS", help=", ".join(PACKAGES))
    parser.add_argument("--only", default="", metavar="REGEX", help="the set-ups whose names match")
    parser.add_argument("--colours", nargs="+", default=["light", "dark"], choices=COLOURS)
    parser.add_argument("--record", type=os.path.abspath, metavar="DIR", help="save the screens there")
    options = parser.parse_args(words)
    if unknown := set(options.harnesses) - set(PACKAGES):
        parser.error(f"no such agent: {', '.join(unknown)}")

    harnesses, table, outside = options.harnesses or list(PACKAGES), {}, dict(os.environ)
    for harness in harnesses:
        for name, setup in setups_of(harness).items():
            if setup is None or not re.search(options.only, name):
                continue
            results = []
            for colours in ["none"] if name == "no terminal colours" else options.colours:
                with Lab() as lab:
                    lab.enter()
                    results.append(anyio.run(_try, lab, harness, name, colours, options))
                    os.chdir("/")
                os.environ.update(outside)
            table.setdefault(name, {})[harness] = _cell(results) + "†" * setup.needs_result_file

    print(f"\n| | {' | '.join(harnesses)} |\n|---|{'---|' * len(harnesses)}")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells.get(each, 'n/a') for each in harnesses)} |")
    print("\n† The agent is asked for a result file, which the mock model does not write.")
    print(f"Load average at the end: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")
    sys.exit(any(re.search("[a-z]", cell) for cells in table.values() for cell in cells.values()))
