"""A 1 GB log and a 1 MB prompt."""

import gzip
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from agentfactory.app.demo.harness import NAME
from tests.bench.common import ROUND_TRIP, populate, report
from tests.bench.interfaces import PLACES, Step, bench_on, print_table
from tests.bench.program import running
from tests.support.sandbox import AF

PROMPT = "A line of a long prompt, with é and 世界 in it.\n" * 20_000
STRIP = "LC_ALL=C sed -e 's/\x1b\\[[0-9;]*m//g' -e 's/\r$//'"
PART = 8 << 20
# A fresh, small process starts af, so that the peak is af's own.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10))
"""


def cost(sandbox, *argv, input=""):
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-S", "-c", METER, *argv], env=sandbox.env, input=input, text=True
    )
    return time.perf_counter() - start, int(peak)


async def long_running(fleet, host):
    """A session whose log is 1 GB of coloured lines."""
    [session] = await populate(fleet, 1, host=host)
    log = Path(session.log_path)
    line = b"\x1b[32m%08d\x1b[0m compiled module %x without warnings\r\n"
    part = b"".join(line % (number, number * 7919) for number in range(PART // 55))
    packed = gzip.compress(part, 1)
    for number in range(1, (1 << 30) // len(part) + 1):
        log.with_name(f"{session.id}.{number}.log.gz").write_bytes(packed)
    with open(log, "ab") as newest:
        newest.write(part)
    return session


def whole_log(sandbox, session):
    unpack = f"gzip -dc {session.log_path.removesuffix('.log')}.*.gz"
    for flags, pipeline in (("-n 0 --raw", unpack), ("-n 0", f"{unpack} | {STRIP}")):
        took, peak = cost(sandbox, AF, "logs", session.id, *flags.split())
        baseline, _ = cost(sandbox, "sh", "-c", pipeline)
        name = "`gzip -dc`" if pipeline == unpack else "`gzip -dc` into `sed`"
        report(
            f"`af logs {flags}`, 1 GB",
            f"{took:.1f} s, {peak} MB; {baseline / took:.1f}x {name} ({baseline:.1f} s)",
        )


async def memory(bench, session):
    for verb in ("status", "peek", "logs"):
        report(f"`af {verb}`, a 1 GB log", f"{cost(bench.sandbox, AF, verb, session.id)[1]} MB")
    agent = await bench.fleet.open(harness=NAME, work_dir="/")
    for verb in ("send", "ask"):
        await bench.fleet.wait(agent.id)
        report(
            f"`af {verb}`, a 1 MB prompt",
            f"{cost(bench.sandbox, AF, verb, agent.id, '-', input=PROMPT)[1]} MB",
        )


async def prompt_box(bench):
    """The workspace's way to send a long prompt."""
    agent = await bench.fleet.open(harness=NAME, name="pasted-to", work_dir="/")
    await bench.fleet.wait(agent.id)
    with running(bench.sandbox, AF) as workspace:
        workspace.until("quit", workspace.started)
        workspace.press("Gs", "Send to pasted-to")
        pasted = workspace.press(f"\x1b[200~{PROMPT}FINIS\x1b[201~", "FINIS")
        sent = workspace.press("\r", "replied")
    report(
        "The workspace: paste 1 MB into the prompt box; send it, to the reply",
        f"{pasted:.0f} ms; {sent:.0f} ms",
    )


async def story(fleet, log):
    one = {"session": log.reference}
    yield Step("status", f"status {log.reference}", partial(fleet.session, log.reference), ("af_status", {}))
    yield Step("peek", f"peek {log.reference}", partial(fleet.peek, log.reference), ("af_peek", one))
    yield Step("logs", f"logs {log.reference}", partial(fleet.logs, log.reference), ("af_logs", one))
    w = (await fleet.open(harness=NAME, host=log.host, work_dir="/")).reference
    one = {"session": w}
    await fleet.wait(w)
    yield Step(
        "send", f"send {w}", partial(fleet.send, w, PROMPT), ("af_send", one | {"text": PROMPT}), PROMPT
    )
    await fleet.wait(w)
    asked = ("af_ask", one | {"prompt": PROMPT})
    yield Step("ask", f"ask {w} --timeout 25s", partial(fleet.ask, w, PROMPT), asked, PROMPT)
    await fleet.kill(w)


async def run():
    columns = {}
    for host, title in PLACES.items():
        async with bench_on(host) as bench:
            log = await long_running(bench.fleet, host)
            if host == "local":
                whole_log(bench.sandbox, log)
                await prompt_box(bench)
                await memory(bench, log)
            with bench.at_a_distance(ROUND_TRIP):
                columns[title] = await bench.times(partial(story, bench.fleet, log), 3)
    print_table("On the 1 GB log, and with the 1 MB prompt", columns)
