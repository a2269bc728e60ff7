"""A program on a terminal of its own, timed by what it writes."""

import os
import pty
import re
import select
import subprocess
import termios
import time
from contextlib import contextmanager

SIZE = (200, 60)


class Program:
    def __init__(self, sandbox, *argv):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, SIZE[::-1])
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            argv,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=sandbox.env | {"COLORTERM": "truecolor"},
            cwd=sandbox.work,
            start_new_session=True,
        )
        os.close(slave)

    def rest(self, seconds):
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                os.read(self.master, 1 << 20)

    def until(self, text, since):
        """Milliseconds from `since` until the text is written."""
        seen, deadline = b"", time.perf_counter() + 30
        while not re.search(text.encode(), seen):
            assert select.select([self.master], [], [], max(0, deadline - time.perf_counter()))[0], text
            seen = seen[-1000:] + os.read(self.master, 1 << 20)
        return (time.perf_counter() - since) * 1000

    def press(self, keys, then=""):
        start = time.perf_counter()
        os.write(self.master, keys.encode())
        return self.until(then, start)


@contextmanager
def running(sandbox, *argv):
    program = Program(sandbox, *argv)
    try:
        yield program
    finally:
        program.process.terminate()
        os.close(program.master)
        program.process.wait()
