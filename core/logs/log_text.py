"""A session's log, raw or as readable text."""

import re
from collections.abc import AsyncIterator

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.logs import parts
from agentfactory.core.logs.render.codes import MOVE
from agentfactory.core.logs.render.renderer import LogRenderer
from agentfactory.core.logs.screens import check_count
from agentfactory.core.model.errors import UsageError

TAIL_LIMIT = 4 << 20
_EMULATED_TAIL_LIMIT = 512 << 10  # the emulator is much the slower path
_FIRST_TAIL = 64 << 10


class _Raw:
    """In place of a `LogRenderer`, it changes nothing."""

    def feed(self, data: bytes) -> bytes:
        return data

    def settle(self) -> bytes:
        return b""

    def finish(self) -> bytes:
        return b""


async def _ending(
    handle: SessionHandle, lines: int, *, follow: bool, raw: bool
) -> tuple[bytes, parts.LogChunk, LogRenderer | _Raw]:
    """Reads ever longer ends of the log until one has enough lines.

    It returns those lines, that end of the log, and the renderer, with which a follower goes on.
    """
    size = _FIRST_TAIL
    while True:
        tail = await parts.tail(handle, size, sized=not raw)
        reader = _Raw() if raw else LogRenderer(handle.state.screen.size)
        text = await anyio.to_thread.run_sync(reader.feed, tail.data)
        # A line has settled once it has been seen twice.
        text += reader.settle() + reader.settle() if follow else reader.finish()
        limit = _EMULATED_TAIL_LIMIT if not raw and MOVE.search(tail.data) else TAIL_LIMIT
        found = re.findall(rb"[^\n]*\n|[^\n]+", text)
        if len(found) > lines or tail.length < size or size >= limit:
            return b"".join(found[-lines:]), tail, reader
        size = min(size * 8, limit)


async def stream_logs(
    engine: Engine, session: str, *, lines: int = 200, follow: bool = False, raw: bool = False
) -> AsyncIterator[bytes]:
    """The last `lines` of the log (0 is all), then with `follow` what comes until the session ends."""
    check_count(lines)
    handle = await find(engine, session)
    if lines:
        text, tail, reader = await _ending(handle, lines, follow=follow, raw=raw)
        part, offset = tail.part, tail.end
        yield text
        if not follow:
            return
    else:
        reader, part, offset = _Raw() if raw else LogRenderer(handle.state.screen.size), 1, 0
    async for block in parts.read_from(handle, part, offset, follow=follow, sized=not raw):
        if text := await anyio.to_thread.run_sync(reader.feed, block) if block else reader.settle():
            yield text
    yield reader.finish()


async def logs(engine: Engine, session: str, *, lines: int = 200, limit: int | None = None) -> str:
    """The end of the log as readable text. `lines=0` is all of it, and is refused past `limit` bytes."""
    text = bytearray()
    async for block in stream_logs(engine, session, lines=lines):
        text += block
        if limit is not None and len(text) > limit:
            raise UsageError(
                f"the log is over {limit >> 20} MiB; ask for fewer lines, or use af logs in a shell"
            )
    return text.decode()
