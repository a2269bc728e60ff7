"""Commands on witnesses while something outside goes wrong at a random moment of each."""

import subprocess
import time
from collections import Counter

from tests.support.sandbox import AF


def under_fault(witnesses, chance, count, strike, mend, *, may_fail):
    """`strike` comes in mid-command, and `mend` once the command has ended or has had to wait for a while.

    A command may fail with a code in `may_fail` and one clear line, but what it reports as done must be, once.
    """
    sandbox, offered, promised, opened = witnesses.sandbox, {}, [], []
    durations, outcomes = {}, Counter()
    for number in range(count):
        verb = chance.choice(["open", "send", "ask", "close", "rename", "signal", "status"])
        prompt, agent = f"prompt {number}", chance.choice(witnesses.names)
        if verb in ("send", "ask"):
            words, offered[prompt] = [agent, prompt], agent
        elif verb == "open":
            words = ["--cmd", f"echo {number} >>{sandbox.root}/starts; exec cat", *witnesses.host]
        elif verb == "status":
            words = []
        else:
            target = sandbox.open("exec cat", *witnesses.host)
            words = [target, *{"rename": [f"renamed{number}"], "signal": ["done"], "close": []}[verb]]
        began = time.monotonic()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(
            [AF, verb, *words], env=sandbox.env, cwd=sandbox.work, text=True, **pipes
        ) as af:
            # The first of each runs in peace, which tells how long there is to aim at.
            if verb in durations:
                time.sleep(durations[verb] * chance.uniform(0.5, 1))  # the first half is imports
                strike()
                healed_at = time.monotonic() + chance.uniform(0, 1.5)
                while af.poll() is None and time.monotonic() < healed_at:
                    time.sleep(0.01)
                mend()
            _, said = af.communicate(timeout=120)
        durations.setdefault(verb, time.monotonic() - began)
        assert af.returncode in (0, *may_fail), (verb, af.returncode, said)
        assert all(line.startswith("af: ") and "unexpected" not in line for line in said.splitlines()), said
        outcomes["failed cleanly" if af.returncode else "went through"] += 1
        if af.returncode == 0:
            promised += [prompt] if verb in ("send", "ask") else []
            opened += [str(number)] if verb == "open" else []
    witnesses.still_answer(offered)
    starts = Counter((sandbox.root / "starts").read_text().split())
    assert set(starts.values()) == {1} and starts.keys() >= set(opened), "an open was lost or doubled"
    diffstat = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
    return f"{witnesses.verify(offered, promised)}; {diffstat}"
