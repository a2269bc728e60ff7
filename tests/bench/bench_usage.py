"""`af usage` beside ccusage, and the workspace while it meters and indexes. Conversations are in Claude Code's format."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import threading
import time
import uuid
from datetime import UTC, datetime
from functools import partial

import msgspec

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from tests.bench.bench_workspace import AGENT, cpu_percent, in_order, key_delays, output_delay, samples
from tests.bench.common import fleet_of, milliseconds, milliseconds_each, populate, report
from tests.bench.program import running
from tests.support.sandbox import AF
from tests.support.timeline import CATALOG

_CCUSAGE = shutil.which("ccusage") or sys.exit(
    "this section compares with ccusage; npm install -g ccusage@20.0.24"
)
_PATH = os.environ["PATH"]  # ccusage needs node
_RANDOM = random.Random(1)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlucmfw", k=_RANDOM.randint(3, 9))) for _ in range(5000)]
_OUTPUT = " ".join(_RANDOM.choices(_WORDS, k=1300))
_TOKENS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheCreationTokens",
}


def _request(at):
    """As in a real one, a request has a line for each block of its reply, and most bytes are a tool's output."""
    usage = {
        "input_tokens": _RANDOM.randint(1, 9),
        "cache_creation_input_tokens": _RANDOM.randint(500, 4000),
        "cache_read_input_tokens": _RANDOM.randint(20_000, 180_000),
        "output_tokens": _RANDOM.randint(50, 900),
    }
    name = uuid.uuid4().hex
    message = {"id": f"msg_{name}", "role": "assistant", "model": "claude-sonnet-4-5", "usage": usage}
    blocks = [
        {"type": "text", "text": " ".join(_RANDOM.choices(_WORDS, k=30))},
        {"type": "tool_use", "name": "Bash", "input": {"command": "make"}},
    ]
    lines = [
        {"type": "assistant", "requestId": name, "message": message | {"content": [each]}} for each in blocks
    ]
    lines.append({"type": "user", "message": {"content": [{"type": "tool_result", "content": _OUTPUT}]}})
    stamp = {"timestamp": datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")}
    return b"".join(msgspec.json.encode(each | stamp) + b"\n" for each in lines)


async def _converse(sandbox, engine, ids, megabytes):
    (folder := sandbox.home / ".claude/projects/work").mkdir(parents=True)
    paths = [folder / f"{uuid.uuid4()}.jsonl" for _ in ids]
    for session, path in zip(ids, paths, strict=True):
        with path.open("wb") as file:
            at = time.time() - 3 * 86400
            while file.tell() < megabytes * 1e6:
                file.write(_request(at := at + 300))
        await SessionHandle(engine.local, session).note("conversation-file", f"{path.stem} {path}")
    return paths


def _append(path):
    with path.open("ab") as file:
        file.write(_request(time.time()))


async def _beside_ccusage():
    async with fleet_of(0) as (sandbox, engine):
        sessions = await populate(engine, 200, harness="claude-code", cmd="sh -c 'exec cat' --")
        paths = await _converse(sandbox, engine, [each.id for each in sessions], 5)
        began = time.perf_counter()
        rows = sandbox.json("usage")
        report("`af usage`, 200 conversations and 1 GB, first run", f"{time.perf_counter() - began:.0f} s")
        words = [_CCUSAGE, "claude", "session", "--offline", "--json"]
        ccusage = partial(
            subprocess.run, words, env=sandbox.env | {"PATH": _PATH}, capture_output=True, check=True
        )
        totals = json.loads(ccusage().stdout)["totals"]
        same = all(sum(row[ours] for row in rows) == totals[theirs] for ours, theirs in _TOKENS.items())
        cost = f"${sum(row['cost'] for row in rows):.2f} and ${totals['totalCost']:.2f}"
        report("Its totals and ccusage's", f"tokens {'equal' if same else 'DIFFER'}; {cost}", "equal")
        usage, status = (partial(sandbox.af, word, "--json") for word in ("usage", "status"))
        ours, theirs, listing = milliseconds_each([usage, ccusage, status], 7)
        report("The second run", f"{ours:.0f} ms; ccusage {theirs:.0f} ms; {theirs / ours:.1f}x", "5x")
        report("`af status` of the same sessions", f"{listing:.0f} ms")
        grown = milliseconds(lambda: (_append(paths[0]), usage()), 5)
        report("A run with a new request to price", f"{grown:.0f} ms; {theirs / grown:.1f}x")


def _workspace_figures(sandbox, af, named, label):
    report(f"Keys, {label}: moving; typing", key_delays(sandbox, af, named), "50 ms; 80 ms")
    report(f"Output to screen, {label}", f"{output_delay(sandbox, af, named[0][0], 20):.0f} ms", "50 ms")


def _grow(paths, stop):
    """Each agent makes a request every five seconds."""
    while not stop.wait(5 / len(paths)):
        _append(_RANDOM.choice(paths))


async def _in_the_workspace():
    async with fleet_of(0) as (sandbox, _):
        claude = msgspec.to_builtins(CATALOG.get("claude-code"))
        conversation = {key: value for key, value in claude["conversation"].items() if value}
        metered = {"command": AGENT, "conversation": conversation, "meters": claude["meters"]}
        sandbox.configure(harnesses={"metered": metered})
        async with Engine(load_settings()[0]) as engine:
            await populate(engine, 50, None, harness="metered")
            time.sleep(5)  # until every session is idle
            named = in_order(sandbox)
            with running(sandbox, AF) as af:
                af.until("pane of", af.started)
                af.rest(3)
                _workspace_figures(sandbox, af, named, "no conversations")
            paths = await _converse(sandbox, engine, [each for each, _ in named], 5)
        sandbox.af("status")
        with running(sandbox, AF) as af:
            report("Start to first useful screen, metered", f"{af.until('ctx', af.started):.0f} ms", "700 ms")
            af.rest(6)
            report("CPU, metered and quiet", f"{cpu_percent(sandbox, af):.1f} %", "1 %")
            threading.Thread(target=_grow, args=(paths, stop := threading.Event()), daemon=True).start()
            _workspace_figures(sandbox, af, named, "10 requests a second")
            report("CPU, 10 requests a second", f"{cpu_percent(sandbox, af):.1f} %", "8 %")
            af.press("S", "earch")
            keys = samples(af, 20, lambda number: af.press(token := chr(0x561 + number), token))
            report(
                "Keys in the search while it indexes 250 MB",
                f"{statistics.quantiles(keys, n=20)[-1]:.0f} ms",
                "80 ms",
            )
            af.rest(10)
            stop.set()
            memory = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(af.process.pid)])) / 1024
            report("Memory, after that", f"{memory:.0f} MB", "120 MB")


async def run():
    await _beside_ccusage()
    await _in_the_workspace()
