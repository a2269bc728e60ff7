"""The process that delivers turns whose askers have gone. It lives only while there is one to deliver.

Its standard output is the lock that keeps a second courier from starting.
"""

import contextlib
import fcntl
import sys
import time

import anyio

from agentfactory.core.config.settings import load_settings
from agentfactory.core.errors import AfError, NotFoundError
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.ops.desk import Desk
from agentfactory.core.store.errands import Errand, Errands, try_lock

_LOCK = 1
_ROUND = 0.1
_RETRY = 5.0
_LATE_ARRIVAL = 10.0  # a killed asker's turn may still be on its way to the host


class Courier:
    def __init__(self, engine: Engine, errands: Errands) -> None:
        self._engine = engine
        self._errands = errands
        self._pending: dict[str, dict[Errand, float]] = {}  # by `host:session`, with when each was found

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            while found := self._errands.unattended():
                for errand in found:
                    address = f"{errand.host}:{errand.turn.partition('.')[0]}"
                    if address not in self._pending:
                        tasks.start_soon(self._serve, address)
                    self._pending.setdefault(address, {}).setdefault(errand, time.monotonic())
                await anyio.sleep(_ROUND)
            tasks.cancel_scope.cancel()

    async def _serve(self, address: str) -> None:
        pending = self._pending[address]
        while pending:
            try:
                await self._deliver(Desk(self._engine, await find(self._engine, address)), pending)
            except NotFoundError:
                while pending:
                    self._errands.drop(pending.popitem()[0])
            except AfError:
                await anyio.sleep(_RETRY)
        del self._pending[address]

    async def _deliver(self, desk: Desk, pending: dict[Errand, float]) -> None:
        while True:
            await desk.settle()
            await desk.deliver_next(own=[errand.turn for errand in pending])
            for errand, since in list(pending.items()):
                turn = desk.ledger.turns.get(errand.turn)
                if turn.state != "queued" if turn else time.monotonic() - since > _LATE_ARRIVAL:
                    self._errands.drop(errand)
                    del pending[errand]
            if not pending:
                return
            await desk.pause()


async def main(data_dir: str, socket: str) -> None:
    errands = Errands(data_dir, socket)
    # An errand that came while the lock was still held sent for nobody, so look once more after letting go.
    while True:
        if errands.unattended():
            async with Engine(load_settings(socket=socket, data_dir=data_dir)[0]) as engine:
                await Courier(engine, errands).run()
        fcntl.flock(_LOCK, fcntl.LOCK_UN)
        if not (errands.unattended() and try_lock(_LOCK)):
            return


if __name__ == "__main__":
    with contextlib.suppress(AfError):  # the next command reports it, and sends for another courier
        anyio.run(main, sys.argv[1], sys.argv[2])
