"""The turns that this machine has yet to deliver, and the courier that delivers those nobody waits for.

An errand is an empty file named `TURN@HOST`. Whoever sees to it holds a lock on it, as the courier does on
its own file.
"""

import contextlib
import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from agentfactory.core.config.settings import Settings
from agentfactory.core.store.locks import lock_file, try_lock


class Errand(NamedTuple):
    turn: str
    host: str


class Errands:
    def __init__(self, data_dir: str, socket: str) -> None:
        self._folder = f"{data_dir}/errands/{socket}"

    def _path(self, errand: Errand) -> str:
        return f"{self._folder}/{errand.turn}@{errand.host}"

    @contextlib.contextmanager
    def attending(self, errand: Errand) -> Iterator[None]:
        with lock_file(self._path(errand)) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield

    def drop(self, errand: Errand) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._path(errand))

    def unattended(self) -> list[Errand]:
        found = []
        with contextlib.suppress(OSError):
            for name in os.listdir(self._folder):
                turn, _, host = name.partition("@")
                with contextlib.suppress(OSError), open(f"{self._folder}/{name}", "rb") as file:
                    if host and try_lock(file.fileno(), fcntl.LOCK_SH):
                        found.append(Errand(turn, host))
        return found

    def summon(self, arguments: list[str]) -> None:
        """Starts a courier unless one holds the lock, which it inherits."""
        with lock_file(f"{self._folder}/courier") as lock:
            if not try_lock(lock):
                return
            # Outside the caller's family and without its session's id, it survives `af kill` of the caller.
            courier = [sys.executable, "-P", "-m", "agentfactory.core.ops.turns.courier", *arguments]
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "af-courier", *courier],
                stdin=subprocess.DEVNULL,
                stdout=lock,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={name: value for name, value in os.environ.items() if name != "AF_SESSION_ID"},
                start_new_session=True,
            )


def carry_on(settings: Settings) -> None:
    """Sends for a courier if a turn needs one. With nothing to deliver it costs one system call."""
    errands = Errands(settings.data_dir, settings.socket)
    if errands.unattended():
        errands.summon([settings.data_dir, settings.socket])
