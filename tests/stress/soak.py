"""The workspace over 50 busy agents for --count minutes. Prints its memory, descriptors and CPU each minute."""

import os
import time
from pathlib import Path

from agentfactory.app.demo.harness import NAME
from tests.stress.common import processes
from tests.support.sandbox import AF, Sandbox


def sample(pid):
    """Megabytes resident, open descriptors, and CPU seconds with its children's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20, len(os.listdir(f"/proc/{pid}/fd")), seconds


def run(chance, minutes=20):
    with Sandbox() as sandbox:
        for number in range(50):
            turns = [f"SLOW {chance.randrange(20, 60)} task {turn}" for turn in range(minutes * 4)]
            sandbox.af("open", "--harness", NAME, "--name", f"agent{number}", "--", *turns)
        terminal = sandbox.terminal("af", size=(200, 60))
        terminal.shows("agent0")
        [pid] = [pid for pid, line in processes(sandbox).items() if line.endswith(f"{AF} ")]
        print("| Minute | Memory, MB | Descriptors | CPU, % of a core |\n|---|---|---|---|")
        spent, settled = sample(pid)[2], []
        for minute in range(1, minutes + 1):
            for key in "gjjgkk":
                terminal.press(key)
                time.sleep(10)
            memory, descriptors, seconds = sample(pid)
            print(f"| {minute} | {memory:.0f} | {descriptors} | {(seconds - spent) / 0.6:.1f} |", flush=True)
            settled += [(memory, descriptors, (seconds - spent) / 0.6)] if minute > 5 else []
            spent = seconds
        assert len(sandbox.json("status")) == 50
        ranges = [f"{min(column):.0f} to {max(column):.0f}" for column in zip(*settled, strict=True)]
        return "after five minutes: {} MB, {} descriptors, {} % of a core".format(*ranges) if ranges else ""
