"""Many turns over stand-in agents, while their callers and the background process are killed at random.

Every turn that reached its host must be delivered once, in order, and end with its own result.
"""

import json
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from agentfactory.app.demo.harness import NAME
from tests.support.sandbox import AF, Sandbox, eventually


def call(sandbox, agent, word, detach, fuse, hit_background):
    """One caller. With a fuse, it is killed that long after its turn is on the host, or after it starts."""
    events = sandbox.data / "sessions" / agent / "events"
    argv = [AF, "ask", agent, f"SAY {word}", *["--detach"] * detach]
    with subprocess.Popen(argv, env=sandbox.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as caller:
        if fuse:
            from_start, delay = fuse
            if not from_start:
                eventually(lambda: word.encode() in events.read_bytes() or caller.poll() is not None, 100)
            time.sleep(delay)
            caller.kill()
        out, err = caller.communicate(timeout=300)
    assert caller.returncode in (0, -signal.SIGKILL), err
    if caller.returncode == 0 and not detach:
        assert out.decode() == f"{word}\n", f"crossed: asked for {word}, got {out}"
    return word, caller.returncode == 0, len(sandbox.kill_background()) if hit_background else 0


def play(sandbox, turns, agents, chance):
    records = {}
    for number in range(agents):
        record = sandbox.root / f"record-{number}"
        record.touch()
        records[sandbox.af("open", "-q", "--harness", NAME, "--", "--record", record).stdout.strip()] = record

    def plan(number):
        fuse = (chance.random() < 0.2, chance.uniform(0, 0.4)) if chance.random() < 0.5 else None
        return chance.choice(list(records)), f"w{number}x", chance.random() < 0.3, fuse, chance.random() < 0.1

    with ThreadPoolExecutor(agents) as pool:
        calls = list(pool.map(lambda each: call(sandbox, *each), [plan(number) for number in range(turns)]))
    eventually(lambda: all(turn["ended_at"] for turn in sandbox.json("turns")), 120)

    ledger = sandbox.json("turns")
    asked = Counter(turn["prompt"].removeprefix("SAY ") for turn in ledger)
    assert all(asked[word] == 1 for word, survived, _ in calls if survived), "lost"
    assert max(asked.values()) == 1, "recorded twice"
    for turn in ledger:
        assert (turn["state"], f"SAY {turn['result']}") == ("done", turn["prompt"]), turn
    for agent, record in records.items():
        received = [json.loads(line)["prompt"] for line in record.read_text().splitlines()]
        assert received == [turn["prompt"] for turn in sandbox.json("turns", agent)], (
            "doubled or out of order"
        )
    return {
        "callers": turns,
        "callers killed": sum(not survived for _, survived, _ in calls),
        "of them before their turn reached the host": turns - len(ledger),
        "background processes killed": sum(killed for *_, killed in calls),
        "turns done, each once, in order and with its own result": len(ledger),
    }


def run(chance, count=200):
    with Sandbox() as sandbox:
        return ", ".join(f"{number} {label}" for label, number in play(sandbox, count, 10, chance).items())
