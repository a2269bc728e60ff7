"""One SSH connection, and the shells that are held open on it.

A new channel costs two round trips and a login, and sshd allows ten at a time, so shells are reused.
A shell serves one request at a time, and comes back to the pool by itself if its caller has gone.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.hosts.ssh import wire
from agentfactory.core.hosts.ssh.errors import BrokenLinkError, NoChannelError, NoPortError, SilenceError
from agentfactory.core.hosts.ssh.shell import Shell
from agentfactory.core.hosts.ssh.streams import Channel, Connection
from agentfactory.core.hosts.ssh.transport import TerminalChannel

__all__ = ["Link", "Shell"]

SH = "/bin/sh"
MOST_SHELLS = 8  # which leaves a channel for typing and one for attaching
_TIME_TO_FREE = 0.2  # that a host may need to free a channel which has been closed
_LONGEST_REST = 60.0  # between requests for one more shell, while the host refuses them
_MOST_REFUSALS = 3  # in a row, with no shell that could make room


class Link:
    def __init__(self, connection: Connection, timeout: float) -> None:
        self.timeout = timeout  # for an answer that should come at once
        self.capacity = MOST_SHELLS  # fewer after a refusal, until the host has allowed more again
        self.heard_at = 0.0  # when any shell last sent anything
        self._connection = connection
        self._shells: set[Shell] = set()
        self._idle: list[Shell] = []
        self._opening: set[asyncio.Task[None]] = set()
        self._wanted = self._refusals = self._making_room = 0
        self._refused_at = 0.0
        self._has_lent = False
        self._news = anyio.Event()

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def close(self) -> None:
        for task in self._opening:
            task.cancel()
        self._connection.close()

    def tell(self, command: str) -> bool:
        """Runs a quick command with no reply. False if no shell is idle."""
        shell = next((each for each in reversed(self._idle) if each.prepared), None)
        if shell:
            shell.tell(command)
        return bool(shell)

    async def check(self) -> None:
        """For a request that has long had no answer. Only the user's master has no keepalives of ours."""
        if self._connection.is_borrowed and time.time() - self.heard_at > self.timeout:
            with anyio.move_on_after(self.timeout):
                with contextlib.suppress(NoChannelError):  # a refusal is an answer too
                    (await self._connection.run("exit")).close()
                return
            self.close()
            raise SilenceError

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
        try:
            shell = Shell(self, await self._connection.run(f"exec {SH} -s af-link"))
            self._shells.add(shell)
            self._idle.append(shell)
            if len(self._shells) > self.capacity:
                self.capacity, self._refusals = len(self._shells), 0
        except NoChannelError:
            # MaxSessions is lower here, other channels have taken the room, or one has yet to be freed.
            self.capacity = len(self._shells) + len(self._opening) - 1
            self._refusals, self._refused_at = self._refusals + 1, time.monotonic()
        except BrokenLinkError:
            self._connection.close()
        finally:
            self._opening.discard(asyncio.current_task())
            self._wake()

    def _open_more(self) -> None:
        """New shells are opened in tasks of their own, so that a cancelled caller does not leak one."""
        room = self.capacity - len(self._shells)
        if room > 0:
            is_due = not self._idle and len(self._opening) < min(self._wanted, room)
        else:
            rest = min(_TIME_TO_FREE * 2 ** min(self._refusals, 10), _LONGEST_REST)
            has_rested = time.monotonic() - self._refused_at > (rest if self._shells else _TIME_TO_FREE)
            is_due = has_rested and not self._opening and self.capacity < MOST_SHELLS
        if is_due and not (self._making_room and self._shells) and not self.closed:
            self._opening.add(asyncio.create_task(self._open_shell()))

    async def _wait_for_news(self) -> None:
        for shell in self._shells:
            shell.hurry()
        with anyio.move_on_after(0.1):
            await self._news.wait()

    async def shell(self) -> Shell:
        """An idle shell, which the caller must `ask` at once."""
        self._wanted += 1
        refusals = self._refusals
        try:
            with anyio.move_on_after(self.timeout):
                self._open_more()
                while not self._idle:
                    if self.closed:
                        raise BrokenLinkError
                    if not self.capacity and self._refusals - refusals >= _MOST_REFUSALS:
                        raise NoChannelError
                    self._open_more()
                    await self._wait_for_news()
                self._has_lent = True
                return self._idle.pop()
        finally:
            self._wanted -= 1
        raise SilenceError

    async def _make_room(self, start: Callable[[], Awaitable[Channel]]) -> Channel:
        """Closes idle shells until the host allows the channel."""
        refusals = 0
        with anyio.move_on_after(self.timeout):
            while refusals < _MOST_REFUSALS:
                with contextlib.suppress(NoChannelError):
                    return await start()
                refusals = 1 if self._shells else refusals + 1
                self._making_room += 1
                try:
                    while self._shells and not self._idle:
                        await self._wait_for_news()
                    if self._idle:
                        self._idle[0].close()
                        self.capacity, self._refused_at = len(self._shells), time.monotonic() + _TIME_TO_FREE
                    await anyio.sleep(_TIME_TO_FREE)
                finally:
                    self._making_room -= 1
        raise NoChannelError if refusals else SilenceError

    @contextlib.asynccontextmanager
    async def _own_channel(self, start: Callable[[], Awaitable[Channel]]) -> AsyncIterator[Channel]:
        channel = await self._make_room(start)
        try:
            yield channel
        finally:
            channel.close()
            self._refusals = 0  # there is room again

    @contextlib.asynccontextmanager
    async def feed(self, script: str) -> AsyncIterator[ByteSendStream]:
        async with self._own_channel(lambda: self._connection.run(wire.for_any_shell(script))) as channel:
            yield channel
            await channel.send_eof()
            with anyio.move_on_after(self.timeout):
                await channel.exit_code()

    def terminal(
        self, script: str, kind: str, size: tuple[int, int]
    ) -> contextlib.AbstractAsyncContextManager[TerminalChannel]:
        return self._own_channel(lambda: self._connection.terminal(wire.for_any_shell(script), kind, size))

    async def dial(self, port: int) -> ByteStream:
        with anyio.move_on_after(self.timeout):
            try:
                return await self._connection.dial(port)
            except NoChannelError as error:
                raise NoPortError(str(error)) from None
        raise SilenceError
