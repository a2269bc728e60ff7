"""Reads a log across its parts, the compressed ones included."""

import time
from collections.abc import AsyncIterator
from typing import NamedTuple

import anyio

from agentfactory.core.errors import UnreachableError
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.model import FIRST_SIZE
from agentfactory.core.scripts import source

BLOCK = 256 << 10
_PART_LIMIT = 64 << 20
_RESIZE_MEMORY = 5.0


class Stretch(NamedTuple):
    data: bytes
    length: int  # of the log's own bytes in `data`
    part: int
    end: int  # the offset in that part after `data`
    closed: bool


def _with_sizes(data: bytes, offset: int, sizes: list[str], now: tuple[int, int]) -> bytes:
    """Puts in xterm's codes for what the log itself does not say: a new size, or a resumed session's new pane."""
    pieces, done = [], 0
    for at, width, height, new in (map(int, size.split(":")) for size in sizes):
        if (cut := max(0, at - offset)) <= len(data):
            blank_screen = b"\x1b[?1049l" if new and at >= offset else b""
            pieces += [data[done:cut], blank_screen, b"\x1b[8;%d;%dt" % (height or now[1], width or now[0])]
            done = max(done, cut)
    return b"".join([*pieces, data[done:]])


async def _stretch(agent: Agent, part: int, start: int, sized: bool) -> Stretch:
    reply = await runner.query(
        agent.site.host,
        source("looking/log"),
        id=agent.id,
        part=part,
        start=start,
        limit=-start if start < 0 else _PART_LIMIT,
        sized=sized,
        first_size="{}:{}".format(*FIRST_SIZE),
    )
    newest, offset, *sizes = reply.detail.split()
    # Where the end of a closed part begins is not known, so it gets that part's last size.
    begin = int(offset) if int(offset) >= 0 else _PART_LIMIT
    data = _with_sizes(reply.body, begin, sizes, agent.state.size)
    return Stretch(
        data, len(reply.body), part or int(newest), begin + len(reply.body), reply.word == "closed"
    )


async def tail(agent: Agent, size: int, *, sized: bool) -> Stretch:
    """The last `size` bytes, reaching into the part before when the newest is short."""
    while (newest := await _stretch(agent, 0, -size, sized)).closed:
        pass
    if newest.length < size and newest.part > 1:
        older = await _stretch(agent, newest.part - 1, newest.length - size, sized)
        return newest._replace(data=older.data + newest.data, length=older.length + newest.length)
    return newest


async def _await_output(agent: Agent, offset: int) -> AsyncIterator[bytes]:
    """Until the log has grown or the session has ended, with an empty block at each pause."""
    await anyio.sleep(0.03)
    while agent.record.live and agent.state.log_offset == offset:
        await agent.look(wait=0.5)
        if agent.state.log_offset == offset:
            yield b""
    await agent.look()


async def onwards(agent: Agent, part: int, offset: int, *, follow: bool, sized: bool) -> AsyncIterator[bytes]:
    """Everything from there on. A follower gets an empty block at each pause, and outlasts a lost link."""
    while True:
        live, resized = agent.record.live, time.time() - agent.state.resized_at < _RESIZE_MEMORY
        try:
            stretch = await _stretch(agent, part, offset, sized and (resized or not offset))
            for start in range(0, len(stretch.data), BLOCK):
                yield stretch.data[start : start + BLOCK]
            part, offset = (part + 1, 0) if stretch.closed else (part, stretch.end)
            if stretch.closed:
                continue
            if not (follow and live):
                return
            async for pause in _await_output(agent, offset):
                yield pause
        except UnreachableError:
            if not follow:
                raise
            await anyio.sleep(1)
