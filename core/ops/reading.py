"""A session's screen and its log."""

import re
from collections.abc import AsyncIterator

import anyio

from agentfactory.core.errors import UsageError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.hosts.base import Probe
from agentfactory.core.ops import log_parts
from agentfactory.core.status.screen import plain
from agentfactory.core.text import inert

TAIL_LIMIT = 4 << 20
_EMULATED_TAIL_LIMIT = 512 << 10  # the emulator is much the slower path
_FIRST_TAIL = 64 << 10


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

    tail = await log_parts.tail(agent, log_parts.BLOCK, sized=True)
    return await anyio.to_thread.run_sync(final_screen, tail.data, agent.state.size)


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
