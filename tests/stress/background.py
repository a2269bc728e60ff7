"""Turns, sends and listings on a distant host, while the background process is killed, or suspended and woken.

Every command must succeed or say that it could not tell, and no prompt may be lost or doubled.
"""

import contextlib
import itertools
import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.stress.common import Witnesses
from tests.support.relay import Relay
from tests.support.remote import Remote
from tests.support.sandbox import Sandbox, eventually


def disturb(sandbox, chance, count, tally):
    while tally["kills"] < count:
        eventually(sandbox.background_pids, 60)
        time.sleep(chance.uniform(0, 2.5))
        if chance.random() < 0.1:
            pids = sandbox.kill_background(signal.SIGSTOP)
            time.sleep(chance.uniform(0, 9))
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)
            tally["suspensions"] += len(pids)
        else:
            tally["kills"] += len(sandbox.kill_background())


def work(sandbox, name, style, is_over, offered, promised, tally):
    for number in itertools.count():
        if is_over():
            return
        offered[prompt := f"SAY {name}-{number}"] = name
        done = sandbox.af(*style, name, prompt, code=None)
        assert done.returncode in (0, 4), (style, done.stderr)
        if done.returncode:
            tally[f"said {done.stderr.splitlines()[-1].partition(';')[0]!r}"] += 1
        else:
            promised.append(prompt)
            assert style != ["ask"] or done.stdout == f"{name}-{number}\n", (prompt, done.stdout)
        sandbox.af("status")


def run(chance, count=200):
    with Sandbox() as sandbox, Remote(sandbox) as remote, Relay(remote.port, round_trip=0.02) as relay:
        remote.reach_by(relay.port)
        witnesses, offered, promised, tally = Witnesses(sandbox, 3, remote), {}, [], Counter()
        with ThreadPoolExecutor(4) as pool:
            trouble = pool.submit(disturb, sandbox, chance, count, tally)
            workers = [
                pool.submit(work, sandbox, name, style, trouble.done, offered, promised, tally)
                for name, style in zip(witnesses.names, (["ask"], ["ask", "--detach"], ["send"]), strict=True)
            ]
            for each in (trouble, *workers):
                each.result()
        eventually(lambda: all(turn["ended_at"] for turn in sandbox.json("turns")), 600)
        for name in witnesses.names[:2]:
            turns = sandbox.json("turns", name)
            assert witnesses.received(name) == [turn["prompt"] for turn in turns], (
                "lost, doubled or out of order"
            )
            assert all(f"SAY {turn['result']}" == turn["prompt"] for turn in turns), (
                "a result is not its turn's"
            )
        return f"{', '.join(f'{number} {label}' for label, number in tally.items())}; {witnesses.verify(offered, promised)}"
