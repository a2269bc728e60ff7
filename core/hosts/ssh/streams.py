"""asyncssh's channels as streams of bytes."""

import contextlib

import anyio
import asyncssh
from anyio.abc import ByteStream

from agentfactory.core.hosts.ssh.transport import TerminalChannel

_BLOCK = 65536


class ChannelStream(ByteStream):
    def __init__(self, reader: asyncssh.SSHReader[bytes], writer: asyncssh.SSHWriter[bytes]) -> None:
        self._reader = reader
        self._writer = writer

    async def receive(self, max_bytes: int = _BLOCK) -> bytes:
        try:
            data = await self._reader.read(max_bytes)
        except (asyncssh.Error, OSError) as error:
            raise anyio.BrokenResourceError from error
        if not data:
            raise anyio.EndOfStream
        return data

    async def send(self, item: bytes) -> None:
        try:
            self._writer.write(item)
            await self._writer.drain()
        except (asyncssh.Error, OSError) as error:
            raise anyio.BrokenResourceError from error

    async def send_eof(self) -> None:
        with contextlib.suppress(OSError):
            self._writer.write_eof()

    async def aclose(self) -> None:
        self._writer.close()


class ProcessTerminal(ChannelStream, TerminalChannel):
    def __init__(self, process: asyncssh.SSHClientProcess[bytes]) -> None:
        super().__init__(process.stdout, process.stdin)
        self._process = process

    async def resize(self, width: int, height: int) -> None:
        self._process.change_terminal_size(width, height)

    async def exit_code(self) -> int | None:
        await self._process.wait_closed()
        return self._process.returncode
