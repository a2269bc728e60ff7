"""A session's screen and its log."""

import re
from collections.abc import AsyncIterator
from typing import NamedTuple

import anyio

from agentfactory.core.errors import UsageError
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.hosts.base import Probe
from agentfactory.core.scripts import source
from agentfactory.core.status.screen import plain
from agentfactory.core.text import inert

TAIL_LIMIT = 4 << 20
_EMULATED_TAIL_LIMIT = 512 << 10  # the emulator is much the slower path
_FIRST_TAIL = 64 << 10
_PART_LIMIT = 64 << 20
_BLOCK = 256 << 10


class _Stretch(NamedTuple):
    data: bytes
    part: int
    end: int  # the offset in that part after `data`
    closed: bool


async def _stretch(agent: Agent, part: int, start: int) -> _Stretch:
    reply = await runner.query(
        agent.site.host,
        source("log"),
        id=agent.id,
        part=part,
        start=start,
        limit=-start if start < 0 else _PART_LIMIT,
    )
    newest, offset = map(int, reply.detail.split())
    return _Stretch(reply.body, part or newest, offset + len(reply.body), reply.word == "closed")


async def _tail(agent: Agent, size: int) -> _Stretch:
    """The last `size` bytes, reaching into the part before when the newest is short."""
    while (newest := await _stretch(agent, 0, -size)).closed:
        pass
    if len(newest.data) < size and newest.part > 1:
        older = await _stretch(agent, newest.part - 1, len(newest.data) - size)
        return newest._replace(data=older.data + newest.data)
    return newest


async def _onwards(agent: Agent, part: int, offset: int, follow: bool) -> AsyncIterator[bytes]:
    """Everything from there on. When following, an empty block marks a pause."""
    while True:
        live = agent.record.live
        stretch = await _stretch(agent, part, offset)
        for start in range(0, len(stretch.data), _BLOCK):
            yield stretch.data[start : start + _BLOCK]
        part, offset = (part + 1, 0) if stretch.closed else (part, stretch.end)
        if stretch.closed:
            continue
        if not (follow and live):
            return
        await anyio.sleep(0.03)
        while agent.record.live and agent.state.log_offset == offset:
            await agent.look(wait=0.5)
            if agent.state.log_offset == offset:
                yield b""
        await agent.look()


async def last_screen(agent: Agent) -> str:
    """With its colours. For a session that was just looked at afresh."""
    if agent.pane and agent.pane.screen is not None:
        return agent.pane.screen
    path = f"{agent.folder}/screen"
    if saved := (await agent.site.host.read([Probe(path, 0)])).chunks.get(path):
        # tmux 3.2 scrolls the screen to say that the pane is dead, so one more line was captured.
        text, notices = re.subn(r"\n[^\n]*Pane is dead[^\n]*\s*\Z", "", saved.data.decode(errors="replace"))
        return text if notices else "\n".join(text.removesuffix("\n").split("\n")[-agent.state.size[1] :])
    from agentfactory.core.transcript.emulator import final_screen

    return await anyio.to_thread.run_sync(final_screen, (await _tail(agent, _BLOCK)).data, agent.state.size)


def _check_count(lines: int | None) -> None:
    if lines is not None and lines < 0:
        raise UsageError("the number of lines cannot be negative")


async def peek(engine: Engine, session: str, *, lines: int | None = None) -> str:
    """The screen as text, or its last `lines`. For a finished session, its last screen."""
    _check_count(lines)
    text = inert(plain(await last_screen(await find(engine, session, fresh=True))))
    return "\n".join(text.split("\n")[-lines:]) if lines else text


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
        tail = await _tail(agent, size)
        transcript, part, offset = Transcript(agent.state.size), tail.part, tail.end
        text = tail.data if raw else await anyio.to_thread.run_sync(transcript.feed, tail.data)
        text += b"" if raw else transcript.settle() + transcript.settle() if follow else transcript.finish()
        limit = _EMULATED_TAIL_LIMIT if not raw and moves_cursor(tail.data) else TAIL_LIMIT
        found = re.findall(rb"[^\n]*\n|[^\n]+", text)
        if len(found) > lines or len(tail.data) < size or size >= limit:
            yield b"".join(found[-lines:])
            break
        size = min(size * 8, limit)
    if follow or not lines:
        async for block in _onwards(agent, part, offset, follow):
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
