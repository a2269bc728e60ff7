"""A login that the background process holds, for every af of this user."""

import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

import anyio
from anyio.abc import ByteSendStream, ByteStream
from msgspec import structs

from agentfactory.core.config.settings import HostSettings, Settings
from agentfactory.core.daemon_client import requests
from agentfactory.core.daemon_client.address import Address
from agentfactory.core.daemon_client.messages import Connection, NotLoggedInError, RelayedStream, read_result
from agentfactory.core.hosts.base import Outcome, Probe, ReadResult, Requester
from agentfactory.core.hosts.ssh.errors import (
    BrokenLinkError,
    LinkError,
    NoChannelError,
    NoPortError,
    NotSentError,
    RefusedError,
)
from agentfactory.core.hosts.ssh.transport import Change, Facts, TerminalChannel

_MOST_TRIES = 5  # where the background process, or its login, goes as it is being used
_LAST_KEYS = 6.0  # how long what was fed may take to arrive


class SharedTransport:
    def __init__(
        self,
        settings: Settings,
        address: Address,
        name: str,
        host: HostSettings,
        requester: Callable[[], Requester],
    ) -> None:
        self.facts = Facts.assumed(host)
        self.connected = False
        self._settings, self._address, self._requester = settings, address, requester
        self._host = (name, structs.astuple(host))
        self._connecting = anyio.Lock()
        self._is_new_try = True  # as opposed to one more of the same command's
        self._declined = self._closed = False

    async def _open(
        self, name: str, *arguments: object, requester: Requester | None = None
    ) -> tuple[Connection, Any]:
        if self._closed:
            raise RefusedError("it is no longer in the fleet")
        for tries_left in reversed(range(_MOST_TRIES)):
            connection = await requests.start_and_send(
                self._settings, self._address, name, self._host, *arguments
            )
            try:
                return connection, await requests.result(connection, self._address, requester)
            except BaseException as error:
                self.connected &= not isinstance(error, LinkError) or isinstance(
                    error, NoPortError | NoChannelError
                )
                await anyio.aclose_forcefully(connection)
                if not (tries_left and isinstance(error, requests.DaemonLostError)):
                    raise
        raise AssertionError

    async def connect(self) -> None:
        if self.connected:
            return
        requester = self._requester()

        async def ask(question: str, secret: bool) -> str | None:
            answer = await requester.ask(question, secret) if requester.ask else None
            self._declined = answer is None
            return answer

        async with self._connecting:
            if not self.connected:
                is_new_try, self._is_new_try = self._is_new_try, False
                can_ask = bool(requester.ask) and not self._declined
                connection, facts = await self._open(
                    "connect",
                    dict(requester.environment),
                    can_ask,
                    is_new_try,
                    requester=requester._replace(ask=ask),
                )
                await connection.aclose()
                self.facts, self.connected = Facts(*facts), True

    def allow_retry(self) -> None:
        self._is_new_try, self._declined = True, False

    async def aclose(self) -> None:
        self._closed, self.connected = True, False

    async def _logged_in(self, name: str, *arguments: object) -> tuple[Connection, Any]:
        for _ in range(_MOST_TRIES):
            await self.connect()
            with contextlib.suppress(NotLoggedInError):
                return await self._open(name, *arguments)
        raise BrokenLinkError

    async def _call(self, name: str, *arguments: object) -> Any:
        connection, value = await self._logged_in(name, *arguments)
        await connection.aclose()
        return value

    async def query(self, script: str) -> Outcome:
        return Outcome(*await self._call("query", script))

    async def change(self, change: Change) -> tuple[Outcome | None, ReadResult | None]:
        try:
            await self.connect()
        except LinkError as error:
            raise error if change.again else NotSentError(str(error)) from None
        # From here on silence proves nothing, so the request is not sent again as others are.
        fields = change.receipt, change.script, change.again, list(map(tuple, change.probes)), change.tmux
        try:
            if not (connection := await requests.send(self._address, "change", self._host, *fields)):
                raise requests.DaemonLostError
            async with connection:
                outcome, found = await requests.result(connection, self._address)
        except LinkError as error:
            self.connected = False
            if not isinstance(error, NotLoggedInError):
                raise
            return await self.change(change)
        return outcome and Outcome(*outcome), found and read_result(*found)

    async def post(self, script: str) -> None:
        await self._call("post", script)

    async def drop_receipt(self, receipt: str) -> None:
        await requests.ask_if_running(self._address, "drop_receipt", self._host, receipt)

    async def read(self, probes: Sequence[Probe], tmux: str, wait: float, poll_every: float) -> ReadResult:
        return read_result(*await self._call("read", list(map(tuple, probes)), tmux, wait, poll_every))

    @contextlib.asynccontextmanager
    async def feed(self, script: str) -> AsyncIterator[ByteSendStream]:
        async with RelayedStream((await self._logged_in("feed", script))[0]) as stream:
            yield stream
            with contextlib.suppress(anyio.BrokenResourceError), anyio.move_on_after(_LAST_KEYS):
                await stream.send_eof()
                await stream.exit_code()

    @contextlib.asynccontextmanager
    async def terminal(self, script: str, kind: str, size: tuple[int, int]) -> AsyncIterator[TerminalChannel]:
        async with RelayedStream((await self._logged_in("terminal", script, kind, size))[0]) as stream:
            yield stream

    async def dial(self, port: int) -> ByteStream:
        return RelayedStream((await self._logged_in("dial", port))[0])
