"""Delivers the turns whose askers have gone. The background process runs this."""

import time

import anyio
from anyio.abc import TaskGroup

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model.errors import AfError, NotFoundError
from agentfactory.core.turns.pending import PendingTurn, PendingTurns
from agentfactory.core.turns.queue import TurnQueue

_FIRST_RETRY, _LONGEST_RETRY = 1.0, 15.0
_LATE_ARRIVAL = 10.0  # a killed asker's turn may still be on its way to the host


class UnattendedTurns:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._pending_turns = PendingTurns(engine.settings)
        self._pending: dict[str, dict[PendingTurn, float]] = {}  # by `host:session`, with when each was found

    @property
    def count(self) -> int:
        return sum(map(len, self._pending.values()))

    def take_up(self, tasks: TaskGroup) -> None:
        """Starts on those that are new."""
        for pending_turn in self._pending_turns.unattended():
            address = f"{pending_turn.host}:{pending_turn.turn.partition('.')[0]}"
            if address not in self._pending:
                tasks.start_soon(self._serve, address)
            self._pending.setdefault(address, {}).setdefault(pending_turn, time.monotonic())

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
