"""Reads a log across its parts, the compressed ones included."""

import asyncio
import time
import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import NamedTuple

import anyio

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError, UnreachableError
from agentfactory.core.model.pane import FIRST_SIZE

BLOCK = 256 << 10
_PART_LIMIT = 64 << 20
_RESIZE_MEMORY = 5.0
_GZIP = 16 + zlib.MAX_WBITS
_READ_AHEAD = 2  # parts


class LogChunk(NamedTuple):
    data: bytes
    length: int  # of the log's own bytes in `data`
    part: int
    end: int  # the offset in that part after `data`
    closed: bool
    newest: int  # the part that is being written


def _with_sizes(data: bytes, offset: int, sizes: list[str], now: tuple[int, int]) -> bytes:
    """Puts in xterm's codes for what the log itself does not say: a new size, or a resumed session's new pane."""
    pieces, done = [], 0
    for at, width, height, new in (map(int, size.split(":")) for size in sizes):
        if (cut := max(0, at - offset)) <= len(data):
            blank_screen = b"\x1b[?1049l" if new and at >= offset else b""
            pieces += [data[done:cut], blank_screen, b"\x1b[8;%d;%dt" % (height or now[1], width or now[0])]
            done = max(done, cut)
    return b"".join([*pieces, data[done:]])


async def _unpacked(handle: SessionHandle, part: int, packed: bytes) -> bytes:
    try:
        return await anyio.to_thread.run_sync(zlib.decompressobj(_GZIP).decompress, packed)
    except zlib.error:
        path = f"{handle.recipe.log_path.removesuffix('.log')}.{part}.log.gz"
        raise AfError(f"{path} is damaged; move it away to read the rest") from None


async def read_chunk(handle: SessionHandle, part: int, start: int, sized: bool) -> LogChunk:
    reply = await runner.query(
        handle.host,
        "logs/read_part",
        id=handle.id,
        part=part,
        start=start,
        limit=-start if start < 0 else _PART_LIMIT,
        sized=sized,
        first_size="{}:{}".format(*FIRST_SIZE),
    )
    newest, offset, *sizes = reply.detail.split()
    # Where the end of a closed part begins is not known, so it gets that part's last size.
    begin = int(offset) if int(offset) >= 0 else _PART_LIMIT
    own = await _unpacked(handle, part, reply.body) if reply.word == "packed" else reply.body
    data = _with_sizes(own, begin, sizes, handle.state.screen.size)
    return LogChunk(data, len(own), part or int(newest), begin + len(own), reply.word != "open", int(newest))


async def tail(handle: SessionHandle, size: int, *, sized: bool) -> LogChunk:
    """The last `size` bytes, reaching into the part before when the newest is short."""
    while (newest := await read_chunk(handle, 0, -size, sized)).closed:
        pass
    if newest.length < size and newest.part > 1:
        older = await read_chunk(handle, newest.part - 1, newest.length - size, sized)
        return newest._replace(data=older.data + newest.data, length=older.length + newest.length)
    return newest


async def _await_output(handle: SessionHandle, offset: int) -> AsyncIterator[bytes]:
    """Until the log has grown or the session has ended, with an empty block at each pause."""
    await anyio.sleep(0.03)
    while handle.record.live and handle.state.output.offset == offset:
        await handle.refresh(wait=0.5)
        if handle.state.output.offset == offset:
            yield b""
    await handle.refresh()


async def _chunks(
    handle: SessionHandle, part: int, offset: int, sized: bool
) -> AsyncGenerator[LogChunk, None]:
    """From there to the present end. The next parts are fetched and unpacked while one is being used."""
    resized = time.time() - handle.state.output.resized_at < _RESIZE_MEMORY
    chunk = await read_chunk(handle, part, offset, sized and (resized or not offset))
    ahead: dict[int, asyncio.Task[LogChunk]] = {}  # bare tasks, as a generator cannot hold a task group
    try:
        while chunk.closed:
            following = chunk.part + 1
            closed = range(following, min(following + _READ_AHEAD, chunk.newest))
            for each in {following, *closed} - ahead.keys():
                ahead[each] = asyncio.create_task(read_chunk(handle, each, 0, sized))
            yield chunk
            chunk = await ahead.pop(following)
        yield chunk
    finally:
        for task in ahead.values():
            if not task.cancel():
                task.exception()  # or asyncio prints it


async def read_from(
    handle: SessionHandle, part: int, offset: int, *, follow: bool, sized: bool
) -> AsyncIterator[bytes]:
    """Everything from there on. A follower gets an empty block at each pause, and outlasts a lost link."""
    while True:
        live = handle.record.live
        try:
            async with aclosing(_chunks(handle, part, offset, sized)) as chunks:
                async for chunk in chunks:
                    for start in range(0, len(chunk.data), BLOCK):
                        yield chunk.data[start : start + BLOCK]
                    part, offset = (chunk.part + 1, 0) if chunk.closed else (chunk.part, chunk.end)
            if not (follow and live):
                return
            async for pause in _await_output(handle, offset):
                yield pause
        except UnreachableError:
            if not follow:
                raise
            await anyio.sleep(1)
