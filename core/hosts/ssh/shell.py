"""A shell that is held open on a host. It serves one request at a time, and `shell.sh` is what it runs."""

import asyncio
import contextlib
import time
from typing import Protocol

import anyio

from agentfactory.core.hosts.ssh import wire
from agentfactory.core.hosts.ssh.errors import BrokenLinkError, SilenceError
from agentfactory.core.hosts.ssh.streams import Channel

_TIME_TO_START = 30.0  # the account's start-up files run first, and on a cluster they can be slow


class Pool(Protocol):
    heard_at: float
    timeout: float

    def release(self, shell: "Shell") -> None: ...

    def discard(self, shell: "Shell") -> None: ...

    async def check(self) -> None: ...


class Shell:
    def __init__(self, link: Pool, channel: Channel) -> None:
        self.names = wire.Names()
        self.prepared = False
        self._link = link
        self._channel = channel
        self._received = bytearray()
        self._ending = b""
        self._asked = self._answered = self._abandoned = self._closed = False
        self._news = anyio.Event()
        self._complaint = b""
        self._heard_at = 0.0
        self._starts_by = time.monotonic() + _TIME_TO_START
        self._listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        complaint = asyncio.create_task(self._channel.last_error())
        try:
            with contextlib.suppress(anyio.BrokenResourceError):
                async for data in self._channel:
                    self._take(data)
            if self._starts_by:
                with anyio.move_on_after(0.2):
                    self._complaint = await complaint
        finally:
            complaint.cancel()
            self.close()

    def _take(self, data: bytes) -> None:
        self._link.heard_at, self._heard_at = time.time(), time.monotonic()
        if not self._asked:
            self._received += data
        elif self._ending:
            self._received += data
            if self._received.find(self._ending, -len(data) - len(self._ending)) >= 0:
                self._ending, self._answered, self._starts_by = b"", True, 0
                if self._abandoned:
                    self._link.release(self)
                self._news.set()

    def tell(self, command: str) -> None:
        """For a quick command with no reply, while it is idle."""
        self._channel.write(f"\n{{ {command}; }} >/dev/null 2>&1\n".encode())

    def hurry(self) -> None:
        """Ends a wait whose caller has gone, by sending a newline.

        The shell may swallow that along with the request, so it is sent until the shell answers.
        """
        if self._abandoned and not self._answered:
            self._channel.write(b"\n")

    def close(self) -> None:
        self._closed = True
        self._news.set()
        self._channel.close()
        self._link.discard(self)

    async def _hear(self, silence: float | None) -> None:
        """Until the reply is whole. What comes before only puts the time limit off, which costs less than waking."""
        limit = self._link.timeout if silence is None else max(silence, self._starts_by - time.monotonic())
        self._heard_at, self._news = time.monotonic(), anyio.Event()
        while True:
            heard_at = self._heard_at
            # If this process was suspended, the time has run out though the answer is there. The second wait
            # gives it a moment to be read.
            for seconds in (heard_at + limit - time.monotonic(), 0.3):
                with anyio.move_on_after(seconds):
                    await self._news.wait()
                if self._news.is_set():
                    return None
                if self._heard_at != heard_at:
                    break
            else:
                break
        if silence is None:
            return await self._link.check()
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
        self._channel.write(wire.request(mark, call))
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
