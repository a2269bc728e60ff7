"""A session's log, raw or as readable text."""

import re
from collections.abc import AsyncIterator

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.ops.looking import log_parts
from agentfactory.core.ops.looking.screens import _check_count

TAIL_LIMIT = 4 << 20
_EMULATED_TAIL_LIMIT = 512 << 10  # the emulator is much the slower path
_FIRST_TAIL = 64 << 10


async def stream_logs(
    engine: Engine, session: str, *, lines: int = 200, follow: bool = False, raw: bool = False
) -> AsyncIterator[bytes]:
    """The last `lines` of the log (0 is all), then with `follow` what comes until the session ends."""
    from agentfactory.core.transcript import Transcript, moves_cursor

    _check_count(lines)
    agent = await find(engine, session)
    transcript, part, offset = Transcript(agent.state.size), 1, 0
    size = _FIRST_TAIL
    while lines:
        tail = await log_parts.tail(agent, size, sized=not raw)
        transcript, part, offset = Transcript(agent.state.size), tail.part, tail.end
        text = tail.data if raw else await anyio.to_thread.run_sync(transcript.feed, tail.data)
        text += b"" if raw else transcript.settle() + transcript.settle() if follow else transcript.finish()
        limit = _EMULATED_TAIL_LIMIT if not raw and moves_cursor(tail.data) else TAIL_LIMIT
        found = re.findall(rb"[^\n]*\n|[^\n]+", text)
        if len(found) > lines or tail.length < size or size >= limit:
            yield b"".join(found[-lines:])
            break
        size = min(size * 8, limit)
    if follow or not lines:
        async for block in log_parts.onwards(agent, part, offset, follow=follow, sized=not raw):
            if (
                text := block
                if raw
                else await anyio.to_thread.run_sync(transcript.feed, block)
                if block
                else transcript.settle()
            ):
                yield text
        if not raw:
            yield transcript.finish()


async def logs(engine: Engine, session: str, *, lines: int = 200) -> str:
    """The end of the log as readable text. `lines=0` is all of it."""
    return b"".join([block async for block in stream_logs(engine, session, lines=lines)]).decode()
