"""What a link needs of a logged-in connection, whether asyncssh holds it or OpenSSH does."""

import asyncio
import contextlib
from typing import Protocol

import anyio
import asyncssh

from agentfactory.core.hosts.ssh.transport import TerminalChannel

BLOCK = 65536

Reader = asyncssh.SSHReader[bytes] | asyncio.StreamReader
Writer = asyncssh.SSHWriter[bytes] | asyncio.StreamWriter


class Channel(TerminalChannel):
    """A command, a terminal or a port of the host's, as a stream of bytes."""

    def __init__(self, reader: Reader, writer: Writer, errors: Reader | None = None) -> None:
        self._reader = reader
        self._writer = writer
        self._errors = errors

    async def receive(self, max_bytes: int = BLOCK) -> bytes:
        try:
            data = await self._reader.read(max_bytes)
        except (asyncssh.Error, OSError) as error:
            raise anyio.BrokenResourceError from error
        if not data:
            raise anyio.EndOfStream
        return data

    async def last_error(self) -> bytes:
        """Reads a command's stderr to its end, and returns the last of it."""
        last = b""
        with contextlib.suppress(asyncssh.Error, OSError):
            while self._errors and (data := await self._errors.read(BLOCK)):
                last = (last + data)[-200:]
        return last

    def write(self, data: bytes) -> None:
        """Does not wait, and does not fail: the reader learns of a broken link."""
        with contextlib.suppress(OSError):
            if not self._writer.is_closing():
                self._writer.write(data)

    async def send(self, item: bytes) -> None:
        try:
            self._writer.write(item)
            await self._writer.drain()
        except (asyncssh.Error, OSError) as error:
            raise anyio.BrokenResourceError from error

    async def send_eof(self) -> None:
        with contextlib.suppress(OSError):
            self._writer.write_eof()

    def close(self) -> None:
        self._writer.close()

    async def aclose(self) -> None:
        self.close()


class Connection(Protocol):
    """A channel that the host refuses is a NoChannelError, and any other failure a BrokenLinkError."""

    is_borrowed: bool  # it is the user's own, which may never notice that the host has gone

    @property
    def closed(self) -> bool: ...

    def close(self) -> None: ...

    async def run(self, command: str) -> Channel: ...

    async def terminal(self, command: str, kind: str, size: tuple[int, int]) -> Channel: ...

    async def dial(self, port: int) -> Channel: ...
