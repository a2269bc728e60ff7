"""A channel as a stream of bytes, and as the user's terminal."""

import contextlib
import os
import select
import termios
import tty

import anyio
import asyncssh
from anyio.abc import ByteStream

from agentfactory.core.hosts.ssh.errors import BrokenLinkError
from agentfactory.core.hosts.ssh.link import Link

_BLOCK = 65536
# tmux refuses a terminal that the host has no description of.
_KNOWN_TERMINAL = 'infocmp "$TERM" >/dev/null 2>&1 || export TERM=xterm-256color\n'
# What tmux would have undone: mouse, focus and paste reports, extended keys, the cursor and the alternate screen.
_RESET = b"\x1b[?1000;1002;1003;1004;1006;2004l\x1b[>4m\x1b[?1l\x1b>\x1b[0m\x1b[r\x1b[?25h\x1b[?1049l"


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


def _show(data: bytes) -> None:
    while data:
        select.select([], [1], [])
        data = data[os.write(1, data) :]


def _has_keys() -> bool:
    return bool(select.select([0], [], [], 0.1)[0])


async def _pass_keys(stream: ChannelStream) -> None:
    with contextlib.suppress(OSError, anyio.BrokenResourceError):
        while True:
            # On a Mac the event loop waits with kqueue, which refuses /dev/tty. The thread only waits, so one that
            # is abandoned takes no key.
            if not await anyio.to_thread.run_sync(_has_keys, abandon_on_cancel=True):
                continue
            if not (keys := os.read(0, _BLOCK)):
                break
            await stream.send(keys)
    await stream.aclose()


async def _pass_sizes(process: asyncssh.SSHClientProcess[bytes], size: os.terminal_size) -> None:
    # Polled, because SIGWINCH has one handler and the workspace may be holding it.
    with contextlib.suppress(OSError):
        while True:
            await anyio.sleep(0.05)
            if size != (size := os.get_terminal_size(1)):
                process.change_terminal_size(*size)


async def relay_terminal(link: Link, script: str) -> int:
    size, modes = os.get_terminal_size(1), termios.tcgetattr(0)
    kind = os.environ.get("TERM") or "xterm-256color"
    async with link.process(
        _KNOWN_TERMINAL + script,
        request_pty="force",
        term_type=kind,
        term_size=tuple(size),
        stderr=asyncssh.STDOUT,
    ) as process:
        stream = ChannelStream(process.stdout, process.stdin)
        tty.setraw(0, termios.TCSANOW)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_pass_keys, stream)
                tasks.start_soon(_pass_sizes, process, size)
                with contextlib.suppress(anyio.BrokenResourceError):
                    async for data in stream:
                        _show(data)
                await process.wait_closed()
                tasks.cancel_scope.cancel()
        finally:
            with contextlib.suppress(OSError, termios.error):
                if process.returncode is None:
                    _show(_RESET)
                termios.tcsetattr(0, termios.TCSADRAIN, modes)
    if process.returncode is None:
        raise BrokenLinkError("the connection was lost; the session goes on there")
    return process.returncode
