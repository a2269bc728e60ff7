"""A 1 GB log and a 1 MB prompt."""

import gzip
import subprocess
import sys
import time
from pathlib import Path

from agentfactory.app.demo.harness import NAME
from tests.bench.common import fleet_of, report
from tests.support.sandbox import AF

PART = 8 << 20
# A fresh, small process starts af, so that the peak is af's own.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10))
"""


def cost(sandbox, *words, input=""):
    start = time.perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-S", "-c", METER, AF, *words], env=sandbox.env, input=input, text=True
    )
    return f"{time.perf_counter() - start:.2f} s, {peak.strip()} MB"


async def run():
    async with fleet_of(1) as (sandbox, engine):
        [session] = engine.local.live_ids()
        log = Path(engine.local.log_path(session))
        lines = (
            b"\x1b[32m%08d\x1b[0m compiled module %x without warnings\r\n" % (n, n * 7919)
            for n in range(PART // 55)
        )
        part = b"".join(lines)
        packed = gzip.compress(part, 1)
        for number in range(1, (1 << 30) // len(part) + 1):
            log.with_name(f"{session}.{number}.log.gz").write_bytes(packed)
        with open(log, "ab") as newest:
            newest.write(part)
        for words in ("status", "peek", "logs", "logs -n 0 --raw", "logs -n 0"):
            report(f"`af {words}`, a 1 GB log", cost(sandbox, *words.split(), session))

        agent = sandbox.af("open", "-q", "--harness", NAME).stdout.strip()
        prompt = "A line of a long prompt, with é and 世界 in it.\n" * 20_000
        for verb in ("send", "ask"):
            sandbox.af("wait", agent)
            report(f"`af {verb}`, a 1 MB prompt", cost(sandbox, verb, agent, "-", input=prompt))
