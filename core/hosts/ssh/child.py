"""A program of this machine that a login needs: `ssh`, or a proxy."""

import asyncio
import contextlib
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import anyio

from agentfactory.core.hosts.ssh.errors import RefusedError

_LONGEST_LINE = 4000
_PAUSE = 0.2  # after which a line with no end counts as whole


class Child(asyncio.SubprocessProtocol):
    """It has no terminal. Each line of its stderr goes to `hear`."""

    def __init__(self, hear: Callable[[bytes], object]) -> None:
        self.output = b""
        self.exited = asyncio.Event()
        self._hear = hear
        self._unfinished = b""
        self._timer: asyncio.TimerHandle | None = None
        self._drained = asyncio.Event()
        self._transport: asyncio.SubprocessTransport

    async def start(self, words: Sequence[str], environment: Mapping[str, str], **streams: Any) -> Self:
        streams.setdefault("stdin", subprocess.DEVNULL)
        try:
            self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *words,
                env=dict(environment),
                start_new_session=True,
                **streams,
            )
        except OSError as error:
            raise RefusedError(f"cannot run {words[0]}: {error.strerror}") from None
        return self

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 1:
            self.output += data
            return
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[-_LONGEST_LINE:]
        for line in lines:
            self._hear(line[:_LONGEST_LINE])
        if rest and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_PAUSE, self._flush)

    def _flush(self) -> None:
        line, self._unfinished, self._timer = self._unfinished, b"", None
        if line:
            self._hear(line)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()

    async def finished(self) -> int | None:
        """Waits for its exit and its last words, but not for a daemon that it has left holding its output."""
        await self.exited.wait()
        with anyio.move_on_after(_PAUSE):
            await self._drained.wait()
        self._flush()
        return self._transport.get_returncode()

    def close(self) -> None:
        """Kills it, if it still runs."""
        with contextlib.suppress(OSError):
            self._transport.close()
