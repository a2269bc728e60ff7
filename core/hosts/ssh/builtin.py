"""A connection that asyncssh holds, in this process."""

import contextlib
from collections.abc import Iterator
from typing import Any

import asyncssh

from agentfactory.core.hosts.ssh.errors import BrokenLinkError, NoChannelError
from agentfactory.core.hosts.ssh.streams import Channel


class _Process(Channel):
    def __init__(self, process: asyncssh.SSHClientProcess[bytes]) -> None:
        super().__init__(process.stdout, process.stdin, process.stderr)
        self._process = process

    async def resize(self, width: int, height: int) -> None:
        self._process.change_terminal_size(width, height)

    async def exit_code(self) -> int | None:
        await self._process.wait_closed()
        return self._process.returncode


class BuiltinConnection:
    is_borrowed = False

    def __init__(self, connection: asyncssh.SSHClientConnection) -> None:
        self._connection = connection

    @property
    def closed(self) -> bool:
        return self._connection.is_closed()

    def close(self) -> None:
        # Closing each channel in turn on a socket that has died makes asyncio print warnings.
        self._connection.abort()

    @contextlib.contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except (asyncssh.Error, OSError) as error:
            is_refusal = isinstance(error, asyncssh.ChannelOpenError) and not self.closed
            raise NoChannelError(str(error)) if is_refusal else BrokenLinkError() from None

    async def _start(self, command: str, **options: Any) -> Channel:
        with self._opening():
            return _Process(await self._connection.create_process(command, encoding=None, **options))

    async def run(self, command: str) -> Channel:
        return await self._start(command, request_pty=False)

    async def terminal(self, command: str, kind: str, size: tuple[int, int]) -> Channel:
        return await self._start(
            command, request_pty="force", term_type=kind, term_size=size, stderr=asyncssh.STDOUT
        )

    async def dial(self, port: int) -> Channel:
        with self._opening():
            return Channel(*await self._connection.open_connection("localhost", port))
