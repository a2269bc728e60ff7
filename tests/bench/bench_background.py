"""Commands from a shell once the background process has logged in to a host 100 ms away, and that process's cost."""

import contextlib
import subprocess
import time
from pathlib import Path

from agentfactory.app.demo.harness import NAME
from tests.bench.bench_remote import cpu_seconds
from tests.bench.common import QUIET, ROUND_TRIP, distant, milliseconds, milliseconds_each, report
from tests.support.sandbox import Sandbox, eventually

QUIET_FOR = 40
# Each with the round trips that it may take.
COMMANDS = [
    ("peek {agent}", 1),
    ("logs {plain}", 1),
    ("result {agent}", 1),
    ("send {plain} hello", 2),
    ("send {agent} SAY hello", 2),
    ("open --host {host} --cmd cat --name n#", 2),
    ("ask {agent} SAY hello", 3),
]


def against_control_master(sandbox, remote):
    ssh = ["ssh", "-F", remote.ssh_config, "-S", sandbox.root / "master", remote.name]
    with subprocess.Popen([*ssh, "-M", "-N"], env=sandbox.env) as master:
        eventually((sandbox.root / "master").exists)
        listing = [*ssh, f"tmux -L {remote.socket} list-panes -a"]
        theirs, ours = milliseconds_each(
            [
                lambda: subprocess.run(listing, env=sandbox.env, capture_output=True, check=True),
                lambda: sandbox.af("status", "--json"),
            ],
            15,
        )
        master.terminate()
    report(
        "`af status --json`; `ssh` over a ControlMaster",
        f"{ours:.0f} ms; {theirs:.0f} ms, {theirs / ours:.1f}x",
        "2x",
    )


def timed(sandbox, words, settle):
    """As a person types them: each finds the fleet at rest."""
    times = []
    for number in range(7):
        time.sleep(settle)
        start = time.perf_counter()
        sandbox.af(*(word.replace("#", str(number)) for word in words))
        times.append((time.perf_counter() - start) * 1000)
    return sorted(times)[3]


def commands():
    with Sandbox() as sandbox, distant(sandbox, "far") as (remote, relay):
        for host in ("local", "far"):
            sandbox.af("open", "--host", host, "--harness", NAME, "--name", f"agent-{host}")
            sandbox.af("ask", f"agent-{host}", "SAY hello")
            for number in range(10):
                sandbox.af("open", "--host", host, "--cmd", QUIET, "--name", f"plain{number}-{host}")
        relay.round_trip = ROUND_TRIP
        against_control_master(sandbox, remote)
        for line, target in COMMANDS:
            here, there = (
                timed(
                    sandbox,
                    line.format(host=host, agent=f"agent-{host}", plain=f"plain0-{host}").split(),
                    0.5,
                )
                for host in ("local", "far")
            )
            trips = (there - here) / 1000 / ROUND_TRIP
            name = line.format(host="HOST", agent="AGENT", plain="PLAIN")
            report(
                f"`af {name}`: here; there",
                f"{here:.0f}; {there:.0f} ms, {trips:.1f} round trips more",
                target,
            )
        relay.stall()
        eventually(lambda: "does not answer" in sandbox.af("status").stderr)
        hung = milliseconds(lambda: sandbox.af("status"))
        report("`af status` with a host known to hang", f"{hung:.0f} ms", "the local time")


def ten_quiet_hosts():
    with Sandbox() as sandbox, contextlib.ExitStack() as stack:
        for name in map("host{}".format, range(10)):
            stack.enter_context(distant(sandbox, name))[1].round_trip = ROUND_TRIP
        for name in sandbox.settings["hosts"]:
            for _ in range(3):
                sandbox.af("open", "--host", name, "--cmd", QUIET)
        time.sleep(12)
        [pid] = sandbox.background_pids()
        before = cpu_seconds([pid])
        time.sleep(QUIET_FOR)
        cpu = (cpu_seconds([pid]) - before) / QUIET_FOR
        memory = int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024
        report(
            "The background process with ten quiet hosts",
            f"{cpu:.2%} of a core, {memory:.0f} MB",
            "0.5 %, 60 MB",
        )


async def run():
    commands()
    ten_quiet_hosts()
