"""Every command through each interface that has it, near and far, on small and large fleets."""

import statistics
import subprocess
import time
from functools import partial

from agentfactory.app.cli import table
from agentfactory.app.demo.harness import NAME
from tests.bench.common import QUIET, ROUND_TRIP, add_finished, populate
from tests.bench.interfaces import PLACES, Step, bench_on, print_table
from tests.bench.program import running
from tests.support.sandbox import AF

SIZES = {"1 session": (1, 0), "50": (50, 0), "500, and 5,000 finished": (500, 5000)}
HELLO = (
    '{"jsonrpc":"2.0","id":1,"method":"initialize","params":'
    '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}'
)


async def story(bench, host):
    """What is not yielded sets the next step up, and is not timed."""
    fleet = bench.fleet
    w = (await fleet.open(harness=NAME, name="w", host=host, work_dir=str(bench.sandbox.work))).reference
    one, new = {"session": w}, f"{host}:new"
    await fleet.wait(w)
    await bench.client.call_tool("af_status", {"all": True})  # it reads what the others have done
    # fmt: off
    yield Step("status", "status --json", fleet.status, ("af_status", {}))
    yield Step("status --all", "status --all --json", partial(fleet.status, all=True), ("af_status", {"all": True}))
    yield Step("status SESSION", f"status {w}", partial(fleet.session, w))
    yield Step("inbox", "inbox", fleet.inbox)
    yield Step("peek", f"peek {w}", partial(fleet.peek, w), ("af_peek", one))
    yield Step("explain", f"explain {w}", partial(fleet.explain, w))
    yield Step("diff", f"diff {w}", partial(fleet.diff, w))
    yield Step("signal", f"signal {w} done", partial(fleet.signal, w, "done"), ("af_signal", one | {"state": "done"}))
    yield Step("wait", f"wait {w} --timeout 9s", partial(fleet.wait, w), ("af_wait", one))
    yield Step("key", f"key {w} Down", partial(fleet.key, w, "Down"))
    slow = "SLOW 60"
    yield Step("send", f"send {w} {slow}", partial(fleet.send, w, slow), ("af_send", one | {"text": slow}))
    await fleet.wait(w, until=["working"])
    queued = (await fleet.ask(w, "never", detach=True)).id
    yield Step("cancel", f"cancel {queued}", partial(fleet.cancel, queued))
    yield Step("interrupt", f"interrupt {w}", partial(fleet.interrupt, w), ("af_interrupt", one))
    await fleet.wait(w)
    await fleet.send(w, "RUN make")
    await fleet.wait(w)
    yield Step("answer", f"answer {w} yes", partial(fleet.answer, w, "yes"))
    await fleet.wait(w)
    yield Step("ask", f"ask {w} hi --timeout 20s", partial(fleet.ask, w, "hi"), ("af_ask", one | {"prompt": "hi"}))
    yield Step("result", f"result {w}", partial(fleet.result, w), ("af_result", one))
    yield Step("turns", "turns", fleet.turns)
    yield Step("logs", f"logs {w}", partial(fleet.logs, w), ("af_logs", one))
    await fleet.kill(w)
    await fleet.rm(w)

    yield Step("define", f"define d --cmd cat --host {host}", partial(fleet.define, "d", cmd="cat", host=host))
    yield Step("defs", "defs", fleet.defs, ("af_defs", {}))
    named = {"definition": "d", "name": "new"}
    yield Step("open", "open d --name new", partial(fleet.open, **named), ("af_open", named))
    yield Step("rm-def", "rm-def d", partial(fleet.rm_def, "d"))
    yield Step("close", f"close {new}", partial(fleet.close, new), ("af_close", {"session": new}))
    yield Step("resume", f"resume {new}", partial(fleet.resume, new))
    cut_off = await fleet.session(new)
    bench.sandbox.tmux("kill-session", "-t", f"=af-{cut_off.id}", socket=fleet.on_host(host).host.socket)
    await fleet.wait(new, until=["failed", "exited"])
    yield Step("restore", "restore", fleet.restore)
    yield Step("rename", f"rename {new} old", partial(fleet.rename, new, "old"))
    yield Step("kill", f"kill {host}:old", partial(fleet.kill, f"{host}:old"))
    yield Step("rm", f"rm {host}:old", partial(fleet.rm, f"{host}:old"))

    yield Step("project create", "project create p", partial(fleet.create_project, "p"))
    yield Step("project switch", "project switch p", partial(fleet.switch_project, "p"))
    yield Step("project list", "project list", fleet.projects)
    yield Step("project close", "project close p --forget", partial(fleet.close_project, "p", forget=True))
    yield Step("host list", "host list", fleet.readings)
    yield Step("doctor", "doctor", fleet.doctor)
    yield Step("host add", "host add spare 127.0.0.1:1", partial(fleet.add_host, "spare", "127.0.0.1:1"))
    yield Step("host rm", "host rm spare", partial(fleet.remove_host, "spare"))
    # fmt: on
    for line in ("skill", "help", "version", "completion bash"):
        yield Step(line.split()[0], line)


def until_ready(bench, host, repeats):
    """The commands that go on until they are stopped, up to their first useful output."""
    cases = {
        "dashboard": ([AF], "quit"),
        "attach": ([AF, "attach", f"{host}:s0"], "59"),
        table.AGENT: ([AF, "stays"], "59"),
        "mcp": (["sh", "-c", '{ echo "$1"; sleep 5; } | "$0" mcp', AF, HELLO], "serverInfo"),
        **(
            {"forward": ([AF, "forward", host, "0:9"], "leads")}
            if bench.relay
            else {"demo": ([AF, "demo"], "quit")}
        ),
    }

    def once(argv, sign):
        with running(bench.sandbox, *argv) as program:
            return program.until(sign, program.started)

    return {
        label: f"{statistics.median(once(*case) for _ in range(repeats)):.0f} / - / - / -"
        for label, case in cases.items()
    }


async def run():
    timed = {"prune"}
    for host, title in PLACES.items():
        async with bench_on(host) as bench:
            fleet, columns, repeats = bench.fleet, {}, 3 if host == "local" else 1
            subprocess.run(["git", "init", "-q", bench.sandbox.work], check=True)
            await fleet.define("stays", cmd=QUIET, host=host, work_dir="/")
            await fleet.open("stays", name="s0")
            for column, (live, finished) in SIZES.items():
                await populate(
                    fleet, live - len(fleet.on_host(host).live_ids()), prefix=f"n{live}-", host=host
                )
                if finished:
                    await add_finished(fleet, finished, host)
                with bench.at_a_distance(ROUND_TRIP):
                    columns[column] = await bench.times(partial(story, bench, host), repeats)
                    columns[column] |= until_ready(bench, host, repeats)
            print_table(title, columns)
            timed |= columns[column].keys()
            with bench.at_a_distance(ROUND_TRIP):
                start = time.perf_counter()
                bench.sandbox.af("prune", "--all")
                print(f"\n`af prune` of the 5,000 takes {time.perf_counter() - start:.1f} s.", flush=True)
    assert timed >= table.MODULES.keys(), f"not timed: {table.MODULES.keys() - timed}"
