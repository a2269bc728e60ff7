"""A connection that an OpenSSH master holds. Channels are asked of its control socket, as PROTOCOL.mux describes.

`ssh -S` would do the same with a process for each channel, and would log in anew whenever the master refused one.
"""

import asyncio
import contextlib
import os
import signal
import socket
import struct
import termios
import tty
from collections.abc import Callable, Iterator

import anyio

from agentfactory.core.hosts.ssh.errors import BrokenLinkError, NoChannelError
from agentfactory.core.hosts.ssh.streams import Channel

_HELLO, _NEW_SESSION, _ALIVE_CHECK, _NEW_STDIO_FORWARD = 1, 0x10000002, 0x10000004, 0x10000008
_EXITED, _ALIVE, _OPENED = 0x80000004, 0x80000005, 0x80000006
_VERSION, _NO_ESCAPE_KEY = 4, 0xFFFFFFFF


def _encode(*fields: int | str | bytes) -> bytes:
    parts = (os.fsencode(each) if isinstance(each, str) else each for each in fields)
    return b"".join(
        struct.pack(">I", each) if isinstance(each, int) else _encode(len(each)) + each for each in parts
    )


class _Control:
    """One conversation with the master. The channel that it opens lasts no longer than it does."""

    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.setblocking(False)

    async def request(self, path: str, kind: int, *fields: int | str) -> None:
        loop = asyncio.get_running_loop()
        await loop.sock_connect(self.socket, path)
        await loop.sock_sendall(self.socket, _encode(_encode(_HELLO, _VERSION), _encode(kind, 0, *fields)))
        await self.reply()

    async def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            try:
                more = self.socket.recv(size - len(data))
            except BlockingIOError:
                await anyio.wait_readable(self.socket)
                continue
            if not more:
                raise ConnectionResetError
            data += more
        return data

    async def give(self, descriptor: int) -> None:
        await anyio.wait_writable(self.socket)
        socket.send_fds(self.socket, [b"\0"], [descriptor])

    async def reply(self) -> tuple[int, bytes]:
        """Its kind, and what follows the number of the request or session."""
        message = await self._read(int.from_bytes(await self._read(4)))
        return int.from_bytes(message[:4]), message[8:]

    def close(self) -> None:
        if self.socket.fileno() >= 0:
            anyio.notify_closing(self.socket)
        self.socket.close()


class _Session(Channel):
    control: _Control
    cleanup: contextlib.ExitStack
    master_pid = 0

    async def resize(self, width: int, height: int) -> None:
        # The master takes the new size from the terminal that it was given.
        if not self._writer.is_closing():
            termios.tcsetwinsize(self._writer.get_extra_info("pipe"), (height, width))
            os.kill(self.master_pid, signal.SIGWINCH)

    async def exit_code(self) -> int | None:
        with contextlib.suppress(OSError, anyio.ClosedResourceError):
            while True:
                kind, rest = await self.control.reply()
                if kind == _EXITED:
                    return int.from_bytes(rest)
        return None

    def close(self) -> None:
        self.cleanup.close()


async def _reader(descriptor: int, cleanup: contextlib.ExitStack) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(os.dup(descriptor), "rb", 0)
    )
    cleanup.callback(transport.close)
    return reader


async def _writer(descriptor: int, cleanup: contextlib.ExitStack) -> asyncio.StreamWriter:
    loop = asyncio.get_running_loop()
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), os.fdopen(os.dup(descriptor), "wb", 0)
    )
    cleanup.callback(transport.close)
    return asyncio.StreamWriter(transport, protocol, None, loop)


@contextlib.contextmanager
def _closing(ends: tuple[int, int]) -> Iterator[tuple[int, int]]:
    try:
        yield ends
    finally:
        for end in ends:
            os.close(end)


class Master:
    def __init__(self, path: str, end: Callable[[], None] | None = None) -> None:
        """`end` stops a master that is af's own. The user's is only ever left."""
        self.is_borrowed = end is None
        self._path, self._end = path, end
        self._pid = 0
        self._held = _Control()  # so that its end shows
        self._channels: set[contextlib.ExitStack] = set()

    async def attach(self) -> bool:
        """Whether a master listens there."""
        try:
            with contextlib.suppress(OSError):
                await self._held.request(self._path, _ALIVE_CHECK)
                kind, rest = await self._held.reply()
                self._pid = int.from_bytes(rest) if kind == _ALIVE else 0
        finally:
            if not self._pid:
                self._held.close()
        return bool(self._pid)

    @property
    def closed(self) -> bool:
        try:
            return not self._held.socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def close(self) -> None:
        for channel in list(self._channels):
            channel.close()
        self._held.close()
        if self._end:
            self._end()

    async def _open(self, kind: int, *fields: int | str, size: tuple[int, int] | None = None) -> Channel:
        """With a `size`, the input is a terminal, from which the master takes that size and the modes."""
        cleanup = contextlib.ExitStack()
        self._channels.add(cleanup)
        cleanup.callback(self._channels.discard, cleanup)
        try:
            with (
                _closing(os.openpty()[::-1] if size else os.pipe()) as (their_input, our_input),
                _closing(os.pipe()) as (our_output, their_output),
                _closing(os.pipe()) as (our_errors, their_errors),
            ):
                if size:
                    termios.tcsetwinsize(their_input, size[::-1])
                control = cleanup.enter_context(contextlib.closing(_Control()))
                await control.request(self._path, kind, *fields)
                await control.give(their_input)
                await control.give(their_output)
                if kind == _NEW_SESSION:
                    await control.give(their_output if size else their_errors)
                answer, why = await control.reply()
                if answer != _OPENED:
                    raise NoChannelError(why[4:].decode(errors="replace"))
                if size:
                    tty.setraw(their_input)
                session = _Session(
                    await _reader(our_output, cleanup),
                    await _writer(our_input, cleanup),
                    await _reader(our_errors, cleanup),
                )
        except BaseException as error:
            cleanup.close()
            if isinstance(error, OSError | termios.error | anyio.ClosedResourceError):
                # A master that has been told to stop goes on running, but takes nothing new.
                if isinstance(error, FileNotFoundError | ConnectionRefusedError):
                    self._held.close()
                raise BrokenLinkError from None
            raise
        session.control, session.cleanup, session.master_pid = control, cleanup, self._pid
        return session

    async def _session(self, command: str, kind: str = "", size: tuple[int, int] | None = None) -> Channel:
        x11 = agent = subsystem = False
        fields = ("", bool(size), x11, agent, subsystem, _NO_ESCAPE_KEY, kind, command)
        return await self._open(_NEW_SESSION, *fields, size=size)

    async def run(self, command: str) -> Channel:
        return await self._session(command)

    async def terminal(self, command: str, kind: str, size: tuple[int, int]) -> Channel:
        return await self._session(command, kind, size)

    async def dial(self, port: int) -> Channel:
        return await self._open(_NEW_STDIO_FORWARD, "", "localhost", port)
