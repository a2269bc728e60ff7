"""Every command through each interface that has it, near and far, on small and large fleets."""

import contextlib
import os
import shlex
import statistics
import subprocess
import time
from collections import defaultdict

import anyio
from mcp import Client, StdioServerParameters

import agentfactory
from agentfactory.app.demo.harness import NAME
from agentfactory.app.workspace import commands as bar
from tests.bench.bench_cli import add_finished
from tests.bench.bench_remote import ROUND_TRIP, distant
from tests.bench.common import inside, populate
from tests.support.sandbox import AF, Sandbox

INTERFACES = ("CLI", "bar", "MCP", "library")
SIZES = ((1, 0), (50, 0), (500, 5000))  # live and finished sessions


def story(fleet, host):
    """Each step's label, command line, MCP call and library call. One without a label sets the next one up."""
    w, new = f"{host}:w", f"{host}:new"
    one = {"session": w}
    return [
        ("status", "status --json", ("af_status", {}), fleet.status),
        ("status --all", "status --all --json", ("af_status", {"all": True}), lambda: fleet.status(all=True)),
        ("status SESSION", f"status {w}", None, lambda: fleet.session(w)),
        ("inbox", "inbox", None, fleet.inbox),
        ("peek", f"peek {w}", ("af_peek", one), lambda: fleet.peek(w)),
        ("logs", f"logs {w}", ("af_logs", one), lambda: fleet.logs(w)),
        ("explain", f"explain {w}", None, lambda: fleet.explain(w)),
        ("diff", f"diff {w}", None, lambda: fleet.diff(w)),
        ("signal", f"signal {w} done", ("af_signal", one | {"state": "done"}), lambda: fleet.signal(w, "done")),
        ("wait", f"wait {w} --timeout 9s", ("af_wait", one), lambda: fleet.wait(w)),
        ("key", f"key {w} Down", None, lambda: fleet.key(w, "Down")),
        ("interrupt", f"interrupt {w}", ("af_interrupt", one), lambda: fleet.interrupt(w)),
        ("send", f"send {w} hi", ("af_send", one | {"text": "hi"}), lambda: fleet.send(w, "hi")),
        (None, None, None, lambda: fleet.wait(w)),
        (None, None, None, lambda: fleet.send(w, "RUN make")),
        (None, None, None, lambda: fleet.wait(w)),
        ("answer", f"answer {w} yes", None, lambda: fleet.answer(w, "yes")),
        (None, None, None, lambda: fleet.wait(w)),
        ("ask", f"ask {w} hi --timeout 20s", ("af_ask", one | {"prompt": "hi"}), lambda: fleet.ask(w, "hi")),
        ("result", f"result {w}", ("af_result", one), lambda: fleet.result(w)),
        ("turns", "turns", None, fleet.turns),
        ("define", f"define d --cmd cat --host {host}", None, lambda: fleet.define("d", cmd="cat", host=host)),
        ("defs", "defs", ("af_defs", {}), fleet.defs),
        ("open", "open d --name new", ("af_open", {"definition": "d", "name": "new"}), lambda: fleet.open("d", name="new")),
        ("rm-def", "rm-def d", None, lambda: fleet.rm_def("d")),
        ("close", f"close {new}", ("af_close", {"session": new}), lambda: fleet.close(new)),
        ("resume", f"resume {new}", None, lambda: fleet.resume(new)),
        ("rename", f"rename {new} old", None, lambda: fleet.rename(new, "old")),
        ("kill", "kill old", None, lambda: fleet.kill("old")),
        ("rm", "rm old", None, lambda: fleet.rm("old")),
        ("restore --dry-run", "restore --dry-run", None, fleet.restorable),
        ("project create", "project create p", None, lambda: fleet.create_project("p")),
        ("project list", "project list", None, fleet.projects),
        ("project close", "project close p", None, lambda: fleet.close_project("p")),
        ("host list", "host list", None, fleet.readings),
        ("doctor", "doctor", None, fleet.doctor),
    ]  # fmt: skip


async def perform(interface, line, tool, call, sandbox, fleet, client):
    """False if this interface has no such command; the library then does it, so that the story goes on."""
    if interface == "CLI" and line:
        await anyio.run_process([AF, *shlex.split(line)], env=sandbox.env, stdin=subprocess.DEVNULL)
    elif interface == "bar" and line:
        output = bar.Output()
        await bar.run(fleet, bar.read(line, None, set()), output, 120)
        assert not output.code or len(output.data) > bar.OUTPUT_LIMIT, (line, output.problems)
    elif interface == "MCP" and tool:
        answer = await client.call_tool(*tool)
        assert not answer.is_error, answer
    else:
        await call()
        return interface == "library"
    return True


async def measure(sandbox, fleet, host, repeats):
    times = defaultdict(lambda: defaultdict(list))
    async with Client(StdioServerParameters(command=AF, args=["mcp"], env=sandbox.env)) as client:
        await client.call_tool("af_status", {"all": True})
        for interface in INTERFACES * repeats:
            for label, *ways in story(fleet, host):
                start = time.perf_counter()
                if await perform(interface, *ways, sandbox, fleet, client) and label:
                    times[label][interface].append((time.perf_counter() - start) * 1000)
    return {
        label: " / ".join(f"{statistics.median(row[each]):.0f}" if row[each] else "-" for each in INTERFACES)
        for label, row in times.items()
    }


async def columns(host):
    with Sandbox() as sandbox, inside(sandbox), contextlib.ExitStack() as stack:
        relay = stack.enter_context(distant(sandbox, host))[1] if host != "local" else None
        subprocess.run(["git", "init", "-q", sandbox.work], check=True)
        found = []
        async with agentfactory.connect() as fleet:
            site = fleet.site(host)
            await fleet.open(harness=NAME, name="w", host=host, work_dir=str(sandbox.work))
            for live, finished in SIZES:
                await populate(fleet, live - len(site.live_ids()), prefix=f"n{live}-", host=host)
                if finished:
                    await add_finished(fleet, finished, host)
                if relay:
                    relay.round_trip = ROUND_TRIP
                found.append(await measure(sandbox, fleet, host, 1 if relay else 3))
                if relay:
                    relay.round_trip = 0
            start = time.perf_counter()
            await fleet.prune(all=True)
            return found, time.perf_counter() - start


async def run():
    for host, title in (("local", "On this machine"), ("far", "100 ms away")):
        if os.environ.get("AF_BENCH_HOST", host) != host:
            continue
        found, pruning = await columns(host)
        print(f"\n{title}, in ms, as {' / '.join(INTERFACES)}:\n")
        print("| Command | 1 session | 50 | 500, and 5,000 finished |\n|---|---|---|---|")
        for label in found[0]:
            print(f"| `{label}` | {' | '.join(column[label] for column in found)} |")
        print(f"\nPruning the 5,000 takes {pruning:.1f} s.", flush=True)
