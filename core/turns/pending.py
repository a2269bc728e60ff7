"""The turns that this machine has yet to deliver. The background process delivers those that nobody waits for.

Each is an empty file named `TURN@HOST`. An asker that is still waiting holds a lock on it.
"""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from typing import NamedTuple

from agentfactory.core.config.settings import Settings
from agentfactory.core.model.session import LOCAL
from agentfactory.core.store.locks import lock_file, try_lock


class PendingTurn(NamedTuple):
    turn: str
    host: str


class PendingTurns:
    def __init__(self, settings: Settings) -> None:
        self._folder = f"{settings.data_dir}/errands/{settings.socket}"
        self._settings = settings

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
                    if host in (LOCAL, *self._settings.hosts) and try_lock(file.fileno(), fcntl.LOCK_SH):
                        found.append(PendingTurn(turn, host))
        return found


async def start_background_if_needed(settings: Settings) -> None:
    """For a turn that has nobody to deliver it, or an alert to run a command for. Usually it is one system call."""
    if (has_turns := bool(PendingTurns(settings).unattended())) or settings.notify.command:
        from agentfactory.core.daemon_client import control

        await control.start(settings, "deliver" if has_turns else "")
