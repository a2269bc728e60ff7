"""The workspace with 50 sessions, on a 200x60 terminal, beside a loop that polls each session once a second.

CPU counts the program, the children that it has waited for, and what it adds to the tmux server's own.
The loop learns of a signal no sooner than of output, so one delay of it serves for both.
"""

import os
import random
import statistics
import subprocess
import sys
import time

from tests.bench.common import POLL, fleet_of, populate, report
from tests.bench.program import running
from tests.support.sandbox import AF

WINDOW = 10
# Echoes each line; `go` and `stop` switch ten lines a second on and off, and `flood` runs `yes`.
AGENT = r"""seq 1 60; echo "pane of $AF_SESSION_NAME."; stty -echo
while read -r line; do case $line in
go) perl -e '$|=1; for (;;) { printf "%d the quick brown fox \e[32mjumps\e[0m over the lazy dog\n", $n++;
    select undef, undef, undef, 0.1 }' & job=$! ;;
flood) yes & job=$! ;;
stop) kill $job ;;
*) echo "$line" ;;
esac; done"""
POLLER = f"while :; do {POLL} echo swept; sleep 1; done"


def cpu_seconds(pid, *, children=True):
    if sys.platform != "linux":
        minutes, seconds = subprocess.check_output(
            ["ps", *["-S"] * children, "-o", "time=", "-p", str(pid)]
        ).split(b":")
        return int(minutes) * 60 + float(seconds)
    with open(f"/proc/{pid}/stat") as file:
        ticks = file.read().rpartition(")")[2].split()[11 : 15 if children else 13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def cpu_percent(sandbox, program=None):
    server = int(sandbox.tmux("display", "-p", "#{pid}"))

    def used():
        return cpu_seconds(server, children=False) + (cpu_seconds(program.process.pid) if program else 0)

    before = used()
    (program.rest if program else time.sleep)(WINDOW)
    return (used() - before) / WINDOW * 100


def tell(sandbox, sessions, line):
    """Straight to the panes' terminals, and the moment at which that was done."""
    for each in sessions:
        sandbox.tmux("send-keys", "-t", f"=af-{each}:", line, "Enter")
    return time.perf_counter()


def samples(program, count, measure):
    times = []
    for number in range(count):
        program.rest(random.uniform(0.15, 0.35))
        times.append(measure(number))
    return times


def output_delay(sandbox, program, session, count):
    path = sandbox.tmux("display", "-p", "-t", f"=af-{session}:", "#{pane_tty}").strip()

    def measure(number):
        program.rest(random.random() * (count < 10))  # any moment of the poller's second
        token, start = f"token{os.urandom(4).hex()}", time.perf_counter()
        with open(os.open(path, os.O_WRONLY | os.O_NOCTTY), "w") as terminal:
            terminal.write(f"{token}\n")
        return program.until(token, start)

    return statistics.median(samples(program, count, measure))


def signal_delay(sandbox, program, sessions):
    """From the start of the hook that an agent would run."""

    def measure(number):
        start, each = time.perf_counter(), sessions[number]
        subprocess.run(
            [sandbox.data / f"sessions/{each}/bin/af", "signal", each, "done"], env=sandbox.env, check=True
        )
        return program.until(f"{number + 1} done", start)

    return statistics.median(samples(program, len(sessions), measure))


def key_delays(sandbox, program, ids):
    """The 95th percentile of moving, until the next pane shows, and of typing, until the key is echoed."""

    def percentile(times):
        return statistics.quantiles(times, n=20)[-1]

    def move(number):
        return program.press("jk"[number % 2], f"pane of {ids[(number + 1) % 2][1]}\\.")

    def type_in(number):
        return program.press(token := chr(0x410 + number), token)

    moving = percentile(samples(program, 40, move))
    path = sandbox.tmux("display", "-p", "-t", f"=af-{ids[0][0]}:", "#{pane_tty}").strip()
    with open(os.open(path, os.O_RDWR | os.O_NOCTTY)) as terminal:
        subprocess.run(["stty", "echo"], stdin=terminal, check=True)
    program.press("i", "typing")
    typing = percentile(samples(program, 60, type_in))
    program.press("\x15\x1d", "help")
    return f"{moving:.0f} ms; {typing:.0f} ms"


def beside_yes(sandbox, program, ids):
    """The flooding pane is a tile in view, and so is the one that is typed into."""
    tell(sandbox, [ids[1][0]], "flood")
    program.press("g", "grid")
    program.rest(2)
    moves = samples(
        program, 40, lambda number: program.press("jk"[number % 2], f"┏(?:(?!┓).)*{ids[(number + 1) % 2][1]}")
    )
    program.press("i", "typing")
    keys = samples(program, 38, lambda number: program.press(token := chr(0x561 + number), token))
    tell(sandbox, [ids[1][0]], "stop")
    program.press("\x15\x1dg", "agents")
    return "; ".join(f"{statistics.quantiles(times, n=20)[-1]:.0f} ms" for times in (moves, keys))


def in_order(sandbox):
    return [(each["id"], each["name"]) for each in sandbox.json("status")]


async def run():
    async with fleet_of(50, AGENT) as (sandbox, engine):
        time.sleep(5)  # until every session is idle
        named = in_order(sandbox)
        ids = [each for each, _ in named]
        with running(sandbox, "sh", "-c", POLLER) as poller:
            polled_start = poller.until("swept", poller.started)
            polled_delay = output_delay(sandbox, poller, ids[0], 9)
            polled_cpu = cpu_percent(sandbox, poller)

        def versus(value, polled, unit="ms"):
            return f"{value:.{unit == '%':d}f} {unit} (polling: {polled:.0f} {unit}, {polled / max(value, 0.1):.1f}x)"

        starts = []
        for _ in range(5):
            with running(sandbox, AF) as af:
                starts.append(af.until("pane of", af.started))
        report("Start to first useful screen", versus(statistics.median(starts), polled_start), "700 ms")
        with running(sandbox, AF) as af:
            af.until("pane of", af.started)
            af.rest(3)
            report("Keys, 95th percentile: moving; typing", key_delays(sandbox, af, named), "50 ms; 80 ms")
            report("The same while a pane in view runs `yes`", beside_yes(sandbox, af, named), "50 ms; 80 ms")
            report(
                "Output to screen, median",
                versus(output_delay(sandbox, af, ids[0], 30), polled_delay),
                "50 ms",
            )
            report(
                "Signal to screen, median",
                versus(signal_delay(sandbox, af, ids[10:30]), polled_delay),
                "100 ms",
            )
            af.rest(6)
            report("CPU, all quiet", versus(cpu_percent(sandbox, af), polled_cpu, "%"), "1 %")

        for label, printing, keys, target in [
            ("49 unseen agents", ids[1:], "", 8),
            ("9 visible panes", ids[:9], "g", 25),
        ]:
            tell(sandbox, printing, "go")
            alone = cpu_percent(sandbox)
            with running(sandbox, AF) as af:
                af.until("help", af.started)
                af.press(keys)
                af.rest(3)
                report(
                    f"CPU, {label} printing 10 lines a second",
                    f"{cpu_percent(sandbox, af) - alone:.1f} %",
                    f"{target} %",
                )
                memory = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(af.process.pid)])) / 1024
                af.press(keys)
                af.rest(0.2)
            tell(sandbox, printing, "stop")
        report("Memory, after that", f"{memory:.0f} MB", "120 MB")

        await populate(engine, 150, AGENT, prefix="t")
        for each, name in named[:2]:
            tell(sandbox, [each], f"pane of {name}.")
        with running(sandbox, AF) as af:
            af.until("pane of", af.started)
            af.rest(6)
            report("Keys at 200 sessions: moving; typing", key_delays(sandbox, af, named), "50 ms; 80 ms")
