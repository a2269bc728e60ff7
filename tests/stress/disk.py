"""Fill the data folder's disk at random moments of commands. It mounts a small one, in a namespace of its own."""

import contextlib
import subprocess
import sys

from tests.stress.common import Witnesses
from tests.stress.faults import under_fault
from tests.support.sandbox import Sandbox


def on_a_small_disk(chance, count):
    with Sandbox() as sandbox:
        sandbox.data.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", sandbox.data], check=True)
        ballast = sandbox.data / "ballast"

        def fill():
            with contextlib.suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(1 << 20))

        try:
            return under_fault(Witnesses(sandbox, 3), chance, count, fill, ballast.unlink, may_fail=[1, 4])
        finally:
            subprocess.run(["umount", "--lazy", sandbox.data], check=True)


def run(chance, count=200):
    again = f"import random, {__name__} as disk; print(disk.on_a_small_disk(random.Random({chance.random()}), {count}))"
    return subprocess.check_output(["unshare", "-rm", sys.executable, "-c", again], text=True).strip()
