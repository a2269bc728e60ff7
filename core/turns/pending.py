"""The turns that this machine has yet to deliver, and the courier that delivers those nobody waits for.

Each is an empty file named `TURN@HOST`. The process that is delivering it holds a lock on that file, as the
courier does on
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


class PendingTurn(NamedTuple):
    turn: str
    host: str


class PendingTurns:
    def __init__(self, data_dir: str, socket: str) -> None:
        self._folder = f"{data_dir}/errands/{socket}"

    def _path(self, pending_turn: PendingTurn) -> str:
        return f"{self._folder}/{pending_turn.turn}@{pending_turn.host}"

    @contextlib.contextmanager
    def held(self, pending_turn: PendingTurn) -> Iterator[None]:
        with lock_file(self._path(pending_turn)) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield

    def drop(self, pending_turn: PendingTurn) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._path(pending_turn))

    def unattended(self) -> list[PendingTurn]:
        found = []
        with contextlib.suppress(OSError):
            for name in os.listdir(self._folder):
                turn, _, host = name.partition("@")
                with contextlib.suppress(OSError), open(f"{self._folder}/{name}", "rb") as file:
                    if host and try_lock(file.fileno(), fcntl.LOCK_SH):
                        found.append(PendingTurn(turn, host))
        return found

    def start_courier(self, arguments: list[str]) -> None:
        """Starts a courier unless one holds the lock, which it inherits."""
        with lock_file(f"{self._folder}/courier") as lock:
            if not try_lock(lock):
                return
            # Outside the caller's family and without its session's id, it survives `af kill` of the caller.
            courier = [sys.executable, "-P", "-m", "agentfactory.core.turns.courier", *arguments]
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "af-courier", *courier],
                stdin=subprocess.DEVNULL,
                stdout=lock,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={name: value for name, value in os.environ.items() if name != "AF_SESSION_ID"},
                start_new_session=True,
            )


def start_courier_if_needed(settings: Settings) -> None:
    """Starts a courier if a turn has nobody to deliver it. With nothing to deliver, this costs one system
    call.
    """
    pending_turns = PendingTurns(settings.data_dir, settings.socket)
    if pending_turns.unattended():
        pending_turns.start_courier([settings.data_dir, settings.socket])
