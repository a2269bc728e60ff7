"""Many af processes at once, each opening, defining, sending, signalling and renaming."""

from concurrent.futures import ThreadPoolExecutor

from tests.stress.common import Witnesses
from tests.support.sandbox import Sandbox


def run(chance, count=30):
    with Sandbox() as sandbox:
        witnesses = Witnesses(sandbox, 2)
        offered = {f"prompt {number}": chance.choice(witnesses.names) for number in range(count)}
        sandbox.af("define", "shared", "--cmd", "cat")

        def write(number):
            sandbox.af("define", "shared", "-e", f"V{number}=1")
            session = sandbox.af("open", "shared", "-q").stdout.strip()
            sandbox.af("send", offered[f"prompt {number}"], f"prompt {number}")
            sandbox.af("signal", session, "done")
            sandbox.af("rename", session, "renamed")

        with ThreadPoolExecutor(count) as pool:
            list(pool.map(write, range(count)))
        assert len(sandbox.json("defs")[0]["env"]) == count, "an update was lost"
        assert len({each["name"] for each in sandbox.json("status") if each["status"] == "done"}) == count
        return witnesses.verify(offered, offered)
