"""The messages between af and its background process. Each request has a connection to itself.

    af                              the background process
    (NAME, ARGUMENTS…)       ───►
                             ◄───   ("alive",)                at once, and then every second
                             ◄───   ("tell", LINE)            what a login prints
                             ◄───   ("ask", QUESTION, SECRET)
    ("answer", TEXT)         ───►
                             ◄───   ("result", VALUE) or ("error", CLASS, TEXT)

After the result of a request for a stream, both sides send ("data", BYTES) and ("eof",). A terminal also has
("size", WIDTH, HEIGHT) and ("exit", CODE). Closing the connection cancels the request.
"""

import contextlib
import marshal
from typing import Any

import anyio
from anyio.abc import AsyncResource, ByteStream
from anyio.streams.buffered import BufferedByteReceiveStream

from agentfactory.core.daemon_client.address import HEADER
from agentfactory.core.hosts.base import Chunk, Outcome, ReadResult
from agentfactory.core.hosts.ssh.errors import LinkError
from agentfactory.core.hosts.ssh.transport import TerminalChannel

Message = tuple[Any, ...]


class NotLoggedInError(LinkError):
    """Only the request `connect` logs in, because only that one can ask questions."""


def plain(found: ReadResult | None) -> Message | None:
    """`marshal` takes no named tuples."""
    return found and (
        {path: tuple(each) for path, each in found.chunks.items()},
        found.tmux and tuple(found.tmux),
        found.skew,
    )


def read_result(chunks: dict[str, Message], tmux: Message | None, skew: float) -> ReadResult:
    return ReadResult(
        {path: Chunk(*each) for path, each in chunks.items()}, Outcome(*tmux) if tmux else None, skew
    )


class Connection(AsyncResource):
    """It raises BrokenResourceError once either end has closed it."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._buffered = BufferedByteReceiveStream(stream)
        self._sending = anyio.Lock(fast_acquire=True)
        self._length: int | None = None  # of the next message, so that a cancelled `receive` loses nothing

    async def send(self, *message: object) -> None:
        data = marshal.dumps(message)  # type: ignore[arg-type]
        try:
            async with self._sending:
                await self._stream.send(len(data).to_bytes(HEADER) + data)
        except (anyio.ClosedResourceError, OSError) as error:
            raise anyio.BrokenResourceError from error

    async def receive(self) -> Message:
        try:
            if self._length is None:
                self._length = int.from_bytes(await self._buffered.receive_exactly(HEADER))
            data, self._length = await self._buffered.receive_exactly(self._length), None
        except (anyio.IncompleteRead, anyio.ClosedResourceError, OSError) as error:
            raise anyio.BrokenResourceError from error
        return tuple(marshal.loads(data))

    async def aclose(self) -> None:
        await self._stream.aclose()


class RelayedStream(TerminalChannel):
    """A channel of the background process's login, as af sees it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def receive(self, max_bytes: int = 65536) -> bytes:
        while (message := await self._connection.receive())[0] != "data":
            if message[0] == "eof":
                raise anyio.EndOfStream
        return bytes(message[1])

    async def send(self, item: bytes) -> None:
        await self._connection.send("data", item)

    async def send_eof(self) -> None:
        await self._connection.send("eof")

    async def resize(self, width: int, height: int) -> None:
        await self._connection.send("size", width, height)

    async def exit_code(self) -> int | None:
        with contextlib.suppress(anyio.BrokenResourceError):
            while (message := await self._connection.receive())[0] != "exit":
                pass
            return None if message[1] is None else int(message[1])
        return None

    async def aclose(self) -> None:
        await self._connection.aclose()
