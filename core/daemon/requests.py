"""Serves one request of an af. `core/daemon_client/messages.py` describes the messages."""

import contextlib
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, Protocol

import anyio
from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.daemon.duties import Duties
from agentfactory.core.daemon.logins import Logins, SharedLogin
from agentfactory.core.daemon_client.messages import Connection, Message, NotLoggedInError, plain
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import task_group
from agentfactory.core.hosts.base import Probe, Requester
from agentfactory.core.hosts.ssh.errors import LinkError, RefusedError
from agentfactory.core.hosts.ssh.transport import Change, TerminalChannel
from agentfactory.core.model.errors import SetupError

_HEARTBEAT = 1.0
_WAIT_FOR_PERSON = 5.0  # how long a caller with no terminal waits while someone else is asked

# Runs a command line on an engine, with colours or not and at a width. It gives the output and the warnings.
RunCommand = Callable[[Engine, list[str], bool, int | None], Awaitable[tuple[bytes, bytes] | None]]


class Process(Protocol):
    logins: Logins
    duties: Duties | None  # None while the config or the database is unusable
    run_command: RunCommand

    def check(self) -> None:
        """Notices a changed config, or that the process has been suspended."""

    def stop(self, why: str) -> None: ...


class Request:
    def __init__(self, process: Process, connection: Connection) -> None:
        self._process = process
        self._connection = connection
        self._to_handler, self._from_client = anyio.create_memory_object_stream[Message]()
        self._beating = anyio.CancelScope()

    async def serve(self) -> None:
        with (
            contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError),
            self._to_handler,
            self._from_client,
        ):
            name, *arguments = await self._connection.receive()
            await self._connection.send("alive")
            self._process.check()
            async with task_group() as tasks:
                self._tasks = tasks
                tasks.start_soon(self._beat)
                tasks.start_soon(self._listen)
                try:
                    await self._reply(await self._handle(name, *arguments))
                except (LinkError, SetupError) as error:
                    kind = type(error) if isinstance(error, LinkError) else SetupError
                    await self._connection.send("error", kind.__name__, str(error))
                tasks.cancel_scope.cancel()

    async def _beat(self) -> None:
        with self._beating:
            while True:
                await anyio.sleep(_HEARTBEAT)
                with anyio.CancelScope(shield=True):
                    await self._connection.send("alive")

    async def _listen(self) -> NoReturn:
        """Its error, when the af has gone, cancels the request."""
        while True:
            await self._to_handler.send(await self._connection.receive())

    async def _reply(self, value: object) -> None:
        if not self._beating.cancel_called:
            self._beating.cancel()
            await self._connection.send("result", value)

    async def _handle(self, name: str, *arguments: Any) -> object:
        process, duties = self._process, self._process.duties
        match name, arguments:
            case "describe", _:
                return os.getpid(), process.logins.connected(), duties.turns.count if duties else 0
            case "stop", _:
                process.stop("it was told to")
            case "watch", _ if duties:
                duties.expect_attach()
            case "deliver", _ if duties:
                duties.update()
            case "snapshot", (digest, *wanted) if duties and digest == duties.digest:
                return await duties.snapshot(*wanted)
            case "command", (digest, *line) if duties and digest == duties.digest and duties.knows_all_hosts:
                # A new engine, as the command would have had, starts from all that other commands have stored.
                async with Engine(duties.settings, background=duties) as engine:
                    return await process.run_command(engine, *line)
            case (
                (
                    "connect"
                    | "query"
                    | "change"
                    | "post"
                    | "drop_receipt"
                    | "read"
                    | "feed"
                    | "terminal"
                    | "dial"
                ),
                ((host, fields), *rest),
            ):
                settings = HostSettings(**dict(zip(HostSettings.__struct_fields__, fields, strict=True)))
                return await self._on_host(name, process.logins.get(host, settings), *rest)
        return None

    def _doubt(self, login: SharedLogin) -> None:
        if watch := self._process.duties and self._process.duties.watch_of(login):
            watch.doubt()

    async def _on_host(self, name: str, login: SharedLogin, *arguments: Any) -> object:
        if name == "connect":
            return await self._connect(login, *arguments)
        if not login.connected:
            raise NotLoggedInError
        match name:
            case "query":
                return tuple(await login.query(*arguments))
            case "drop_receipt":
                await login.drop_receipt(*arguments)
            case "read":
                found = await login.read([Probe(*each) for each in arguments[0]], *arguments[1:])
                if watch := self._process.duties and self._process.duties.watch_of(login):
                    watch.note_read(found)
                return plain(found)
            case "dial":
                async with await login.dial(*arguments) as stream:
                    await self._relay(stream)
            case _:
                try:
                    return await self._change(name, login, *arguments)
                finally:
                    self._doubt(login)
        return None

    async def _change(self, name: str, login: SharedLogin, *arguments: Any) -> object:
        if name == "change":
            change = Change(*arguments)
            outcome, found = await login.change(
                change._replace(probes=[Probe(*each) for each in change.probes])
            )
            return outcome and tuple(outcome), plain(found)
        if name == "post":
            await login.post(*arguments)
            return None
        if name == "feed":
            async with login.feed(*arguments) as sink:
                await self._reply(None)
                await self._pass_to(sink)
            await self._connection.send("exit", 0)
            return None
        async with login.terminal(*arguments) as channel:
            if duties := self._process.duties:
                duties.expect_attach()
            await self._relay(channel)
            await self._connection.send("exit", await channel.exit_code())
        return None

    async def _connect(
        self, login: SharedLogin, environment: dict[str, str], can_ask: bool, is_new_try: bool
    ) -> object:
        async def ask(question: str, secret: bool) -> str | None:
            # The login runs in a task of its own, which goes on when this request has ended.
            with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream):
                await self._connection.send("ask", question, secret)
                answer: str | None = (await self._from_client.receive())[1]
                return answer
            return None

        async def give_up_on_person() -> NoReturn:
            while time.monotonic() - login.asking_since < _WAIT_FOR_PERSON:
                await anyio.sleep(_HEARTBEAT)
            raise RefusedError("another af is asking its user to log in; answer there")

        async with task_group() as tasks:
            if not can_ask:
                tasks.start_soon(give_up_on_person)
            try:
                await login.connect_for(
                    Requester(environment, ask if can_ask else None, self._tell), is_new_try
                )
            finally:
                tasks.cancel_scope.cancel()
                if duties := self._process.duties:
                    duties.update()
        if (watch := duties and duties.watch_of(login)) and watch.host_sessions.problem:
            watch.doubt()  # or it would learn only at its next try that the host is back
        return tuple(login.facts)

    def _tell(self, line: str) -> None:
        async def send() -> None:
            with contextlib.suppress(anyio.BrokenResourceError), anyio.CancelScope(shield=True):
                await self._connection.send("tell", line)

        self._tasks.start_soon(send)

    async def _pass_to(self, sink: ByteSendStream) -> None:
        """Until the af has sent its last."""
        while (message := await self._from_client.receive())[0] != "eof":
            if message[0] == "data":
                await sink.send(message[1])
            elif isinstance(sink, TerminalChannel):
                await sink.resize(*message[1:])

    async def _relay(self, stream: ByteStream) -> None:
        async def upstream() -> None:
            await self._pass_to(stream)
            await stream.send_eof()

        await self._reply(None)
        async with task_group() as tasks:
            tasks.start_soon(upstream)
            async for data in stream:
                await self._connection.send("data", data)
            await self._connection.send("eof")
            if isinstance(stream, TerminalChannel):
                tasks.cancel_scope.cancel()
