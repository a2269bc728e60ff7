"""One SSH connection, and the shells that are held open on it.

A new channel costs two round trips and a login, and sshd allows ten at a time, so shells are reused.
A shell serves one request at a time, and comes back to the pool by itself if its caller has gone.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import anyio
import asyncssh
from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.hosts.ssh import wire
from agentfactory.core.hosts.ssh.errors import BrokenLinkError, NoPortError, SilenceError
from agentfactory.core.hosts.ssh.streams import ChannelStream, ProcessTerminal
from agentfactory.core.hosts.ssh.transport import TerminalChannel

SH = "/bin/sh"
MOST_SHELLS = 8  # which leaves a channel for typing and one for attaching


class Shell(asyncssh.SSHClientSession[bytes]):
    def __init__(self, link: "Link") -> None:
        self.names = wire.Names()
        self.prepared = False
        self._link = link
        self._received = bytearray()
        self._ending = b""
        self._asked = self._answered = self._abandoned = self._closed = False
        self._news = anyio.Event()
        self._complaint = b""

    def connection_made(self, chan: asyncssh.SSHClientChannel[bytes]) -> None:
        self._channel = chan

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        self._link.heard_at = time.time()
        if datatype is not None:
            self._complaint = data
        elif not self._asked:
            self._received += data
        elif self._ending:
            self._received += data
            if self._received.find(self._ending, -len(data) - len(self._ending)) >= 0:
                self._ending, self._answered = b"", True
                if self._abandoned:
                    self._link.release(self)
        self._news.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed = True
        self._news.set()
        self._link.discard(self)

    def _write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):  # connection_lost will say so
            self._channel.write(data)

    def tell(self, command: str) -> None:
        """For a quick command with no reply, while it is idle."""
        self._write(f"\n{{ {command}; }} >/dev/null 2>&1\n".encode())

    def hurry(self) -> None:
        """Ends a wait whose caller has gone, by sending a newline.

        The shell may swallow that along with the request, so it is sent until the shell answers.
        """
        if self._abandoned and not self._answered:
            self._write(b"\n")

    def close(self) -> None:
        self._channel.close()
        self._link.discard(self)

    async def _hear(self, silence: float | None) -> None:
        # If this process was suspended, the time has run out though the answer is there. The second wait
        # gives it a moment to be read.
        for seconds in (silence, 0.3):
            with anyio.move_on_after(seconds):
                self._news = anyio.Event()
                await self._news.wait()
                return
            if self._news.is_set():
                return
        self.close()
        raise SilenceError

    async def ask(self, mark: str, call: str, silence: float | None) -> list[wire.Section]:
        """Sends a request and returns its reply. The shell then goes back to the pool.

        `silence` is how long the host may say nothing before the link counts as broken.
        """
        if self._asked:
            self._received = bytearray()
        self._asked, self._ending = True, wire.ending(mark)
        self._answered = self._abandoned = False
        self._write(wire.request(mark, call))
        try:
            while not (self._answered or self._closed):
                await self._hear(silence)
        finally:
            if self._answered:
                self._link.release(self)
            else:
                self._abandoned = True
                self.hurry()
        if not self._answered:
            # What a new shell printed before it ended says why the account may not run commands. From a shell
            # that has worked before, it is only a login banner.
            said = (
                b""
                if self.prepared or mark.encode() in self._received
                else self._received[-200:] or self._complaint
            )
            raise BrokenLinkError(said.decode(errors="replace").strip().rpartition("\n")[2])
        return wire.sections(mark, bytes(self._received))


class Link:
    def __init__(self, connection: asyncssh.SSHClientConnection, timeout: float) -> None:
        self.timeout = timeout  # for an answer that should come at once
        self.capacity = MOST_SHELLS
        self.heard_at = 0.0  # when any shell last sent anything
        self._connection = connection
        self._shells: set[Shell] = set()
        self._idle: list[Shell] = []
        self._opening: set[asyncio.Task[None]] = set()
        self._wanted = 0
        self._has_lent = False
        self._news = anyio.Event()

    @property
    def closed(self) -> bool:
        return self._connection.is_closed()

    def close(self) -> None:
        for task in self._opening:
            task.cancel()
        # Closing each channel in turn on a socket that has died makes asyncio print warnings.
        self._connection.abort()

    def tell(self, command: str) -> None:
        """Runs a quick command with no reply, if a shell is idle."""
        if self._idle:
            self._idle[-1].tell(command)

    def _wake(self) -> None:
        self._news.set()
        self._news = anyio.Event()

    def release(self, shell: Shell) -> None:
        if shell in self._shells:
            self._idle.append(shell)
        self._wake()

    def discard(self, shell: Shell) -> None:
        self._shells.discard(shell)
        # The first shell is lent even if it has ended already, because what it printed says why.
        if self._has_lent:
            self._idle = [each for each in self._idle if each is not shell]
        self._wake()

    async def _open_shell(self) -> None:
        shell = Shell(self)
        try:
            await self._connection.create_session(
                lambda: shell, f"exec {SH} -s af-link", request_pty=False, encoding=None
            )
            self._shells.add(shell)
            self._idle.append(shell)
        except (asyncssh.Error, OSError):
            # MaxSessions is lower here, or the server has yet to free a channel.
            self.capacity = len(self._shells) + len(self._opening) - 1
            if not self.capacity:
                self._connection.close()
        finally:
            self._opening.discard(asyncio.current_task())
            self._wake()

    async def shell(self) -> Shell:
        """An idle shell, which the caller must `ask` at once.

        New shells are opened in tasks of their own, so that a cancelled caller does not leak one.
        """
        self._wanted += 1
        try:
            with anyio.move_on_after(self.timeout):
                while not self._idle:
                    if self.closed or not self.capacity:
                        raise BrokenLinkError("" if self.capacity else "it refuses to run commands")
                    if len(self._opening) < min(self._wanted, self.capacity - len(self._shells)):
                        self._opening.add(asyncio.create_task(self._open_shell()))
                    for shell in self._shells:
                        shell.hurry()
                    with anyio.move_on_after(0.1):
                        await self._news.wait()
                self._has_lent = True
                return self._idle.pop()
        finally:
            self._wanted -= 1
        raise SilenceError

    async def _patiently(self, open_channel: Callable[[], Any]) -> Any:
        with anyio.move_on_after(self.timeout):
            try:
                return await open_channel()
            except (asyncssh.Error, OSError) as error:
                raise BrokenLinkError(str(error)) from None
        raise SilenceError

    @contextlib.asynccontextmanager
    async def _process(self, script: str, **options: Any) -> AsyncIterator[asyncssh.SSHClientProcess[bytes]]:
        """A script with a channel to itself."""

        async def start() -> asyncssh.SSHClientProcess[bytes]:
            while True:
                try:
                    return await self._connection.create_process(
                        wire.for_any_shell(script), encoding=None, **options
                    )
                except asyncssh.ChannelOpenError:
                    if not self._idle:
                        raise
                    self._idle[0].close()
                    await anyio.sleep(0.2)

        process = await self._patiently(start)
        try:
            yield process
        finally:
            process.close()

    @contextlib.asynccontextmanager
    async def feed(self, script: str) -> AsyncIterator[ByteSendStream]:
        async with self._process(script, request_pty=False) as process:
            stream = ChannelStream(process.stdout, process.stdin)
            yield stream
            await stream.send_eof()
            with anyio.move_on_after(self.timeout):
                await process.wait_closed()

    @contextlib.asynccontextmanager
    async def terminal(self, script: str, kind: str, size: tuple[int, int]) -> AsyncIterator[TerminalChannel]:
        async with self._process(
            script, request_pty="force", term_type=kind, term_size=size, stderr=asyncssh.STDOUT
        ) as process:
            yield ProcessTerminal(process)

    async def dial(self, port: int) -> ByteStream:
        try:
            return ChannelStream(
                *await self._patiently(lambda: self._connection.open_connection("localhost", port))
            )
        except BrokenLinkError as error:
            raise error if self.closed else NoPortError(str(error)) from None
