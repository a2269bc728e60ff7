"""The process that delivers turns whose askers have gone. It lives only while there is one to deliver.

Its standard output is the lock that keeps a second courier from starting.
"""

import contextlib
import fcntl
import os
import sys
import time

import anyio

from agentfactory.core.config.loader import config_path, load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model.errors import AfError, NotFoundError
from agentfactory.core.store.locks import try_lock
from agentfactory.core.turns.pending import PendingTurn, PendingTurns
from agentfactory.core.turns.queue import TurnQueue

_LOCK = 1
_ROUND = 0.1
_FIRST_RETRY, _LONGEST_RETRY = 1.0, 120.0
_LATE_ARRIVAL = 10.0  # a killed asker's turn may still be on its way to the host


def _config_stamp() -> int:
    try:
        return os.stat(config_path()).st_mtime_ns
    except OSError:
        return 0


class Courier:
    def __init__(self, engine: Engine, pending_turns: PendingTurns) -> None:
        self._engine = engine
        self._pending_turns = pending_turns
        self._pending: dict[str, dict[PendingTurn, float]] = {}  # by `host:session`, with when each was found

    async def run(self, config: int) -> None:
        """Until nothing is left, or the config changes: a new turn may need a new host or harness."""
        async with anyio.create_task_group() as tasks:
            while (found := self._pending_turns.unattended()) and config == _config_stamp():
                for pending_turn in found:
                    address = f"{pending_turn.host}:{pending_turn.turn.partition('.')[0]}"
                    if address not in self._pending:
                        tasks.start_soon(self._serve, address)
                    self._pending.setdefault(address, {}).setdefault(pending_turn, time.monotonic())
                await anyio.sleep(_ROUND)
            tasks.cancel_scope.cancel()

    async def _serve(self, address: str) -> None:
        pending, pause = self._pending[address], _FIRST_RETRY
        while pending:
            try:
                handle, pause = await find(self._engine, address), _FIRST_RETRY
                await self._deliver(TurnQueue(self._engine, handle), pending)
            except NotFoundError:
                while pending:
                    self._pending_turns.drop(pending.popitem()[0])
            except AfError:
                await anyio.sleep(pause)
                pause = min(pause * 2, _LONGEST_RETRY)
        del self._pending[address]

    async def _deliver(self, turn_queue: TurnQueue, pending: dict[PendingTurn, float]) -> None:
        while True:
            await turn_queue.settle()
            await turn_queue.deliver_next(own=[pending_turn.turn for pending_turn in pending])
            for pending_turn, since in list(pending.items()):
                turn = turn_queue.ledger.turns.get(pending_turn.turn)
                if turn.state != "queued" if turn else time.monotonic() - since > _LATE_ARRIVAL:
                    self._pending_turns.drop(pending_turn)
                    del pending[pending_turn]
            if not pending:
                return
            await turn_queue.pause()


async def main(data_dir: str, socket: str) -> None:
    pending_turns = PendingTurns(data_dir, socket)
    # A turn that arrived while we held the lock could not start another courier, so check once more after
    # releasing it.
    while True:
        if pending_turns.unattended():
            config = _config_stamp()
            async with Engine(load_settings(socket=socket, data_dir=data_dir)[0]) as engine:
                await Courier(engine, pending_turns).run(config)
        fcntl.flock(_LOCK, fcntl.LOCK_UN)
        if not (pending_turns.unattended() and try_lock(_LOCK)):
            return


if __name__ == "__main__":
    with contextlib.suppress(AfError):  # the next command reports it, and starts another
        anyio.run(main, sys.argv[1], sys.argv[2])
