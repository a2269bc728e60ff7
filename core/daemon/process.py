"""The life of the background process: it serves requests, follows the config, and exits when it is not needed."""

import contextlib
import logging
import os
import signal
import time

import anyio
from anyio.abc import SocketListener, SocketStream, TaskGroup

from agentfactory.core.config.loader import config_path, load_settings
from agentfactory.core.config.settings import Background
from agentfactory.core.daemon.duties import Duties
from agentfactory.core.daemon.logins import Logins
from agentfactory.core.daemon.requests import Request, RunCommand
from agentfactory.core.daemon_client import repeats, starter
from agentfactory.core.daemon_client.address import Address, file_stamp
from agentfactory.core.daemon_client.messages import Connection
from agentfactory.core.model.errors import AfError, sole_error

_TICK = 1.0
_SUSPENDED = 2.0  # a longer gap between two ticks means that the process, or the machine, was asleep
_RETRY = 10.0  # after the duties have failed
_LEAST_LINGER = 1.0  # the af that started it has yet to make its request

log = logging.getLogger(__name__)


class BackgroundProcess:
    def __init__(self, address: Address, data_dir: str, socket: str, run_command: RunCommand) -> None:
        self.logins = Logins()
        self.duties: Duties | None = None
        self.run_command = run_command
        self._address, self._data_dir, self._socket = address, data_dir, socket
        self._own_socket = file_stamp(address.socket)
        self._config = file_stamp(config_path())
        self._linger = Background().linger
        self._duties_scope = anyio.CancelScope()
        self._requests = 0
        self._needed_at = self._ticked_at = time.time()
        self._tasks: TaskGroup

    async def run(self, listener: SocketListener) -> None:
        log.info("started as process %d", os.getpid())
        try:
            async with listener, anyio.create_task_group() as self._tasks:
                self._tasks.start_soon(self._do_duties)
                self._tasks.start_soon(self._tick)
                self._tasks.start_soon(self._await_signal)
                await listener.serve(self._serve)
        finally:
            self._leave_no_files()
            with anyio.move_on_after(_TICK, shield=True):
                await self.logins.keep_only({})

    def stop(self, why: str) -> None:
        log.info("exiting, because %s", why)
        self._tasks.cancel_scope.cancel()

    def _leave_no_files(self) -> None:
        with contextlib.suppress(OSError):
            if file_stamp(self._address.socket) == self._own_socket:
                os.unlink(self._address.socket)
            for note in os.scandir(os.path.dirname(self._address.path)):
                if note.name.endswith(repeats.SUFFIX):
                    os.unlink(note.path)

    async def _await_signal(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGHUP, signal.SIGINT) as signals:
            async for number in signals:
                self.stop(f"it got {signal.Signals(number).name}")

    async def _serve(self, stream: SocketStream) -> None:
        self._requests += 1
        try:
            async with stream:
                await Request(self, Connection(stream)).serve()
        except Exception:
            log.exception("a request failed")
        finally:
            self._requests -= 1
            self._needed_at = time.time()

    async def _do_duties(self) -> None:
        """A changed config starts them afresh. The logins of hosts whose settings are the same stay."""
        complaint = ""
        while True:
            with anyio.CancelScope() as self._duties_scope:
                try:
                    settings = load_settings(socket=self._socket, data_dir=self._data_dir)[0]
                    self._linger = settings.background.linger
                    await self.logins.keep_only(settings.hosts)
                    self.duties = Duties(settings, self.logins)
                    await self.duties.run()
                except Exception as raised:
                    self.duties, error = None, sole_error(raised)
                    if complaint != (complaint := str(error)):
                        log.warning("%s", error, exc_info=not isinstance(error, AfError))
                    await anyio.sleep(_RETRY)

    def check(self) -> None:
        if self._config != (config := file_stamp(config_path())):
            log.info("the config has changed")
            self._config, self.duties = config, None
            self._duties_scope.cancel()
        # What arrived while it slept is still to be read, and would pass for a sign of life.
        if self.duties and not 0 <= time.time() - self._ticked_at < _SUSPENDED:
            for watch in self.duties.watches.values():
                watch.doubt()

    def _reason_to_exit(self) -> str:
        if file_stamp(self._address.socket) != self._own_socket:
            return "its socket has been removed"
        if not os.path.isdir(self._data_dir):
            return "the data folder has gone"
        if self._requests:
            return ""
        later = [each for each in self._address.of_all_installations() if each.path > self._address.path]
        if any(starter.running_pid(each) for each in later):
            return "a newer af has taken over"
        is_idle = abs(time.time() - self._needed_at) > max(self._linger, _LEAST_LINGER)
        return "it has nothing to do" if is_idle else ""

    async def _tick(self) -> None:
        while True:
            await anyio.sleep(_TICK)
            self.check()
            self._ticked_at = time.time()
            if duties := self.duties:
                duties.update()
                self._needed_at = time.time() if duties.is_busy else self._needed_at
            if why := self._reason_to_exit():
                self.stop(why)
            elif duties:
                await duties.rest()
