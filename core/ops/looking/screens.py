"""A session's screen, or the last that it had."""

import re

import anyio

from agentfactory.core.errors import UsageError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.ops.looking import log_parts
from agentfactory.core.status.styles import plain
from agentfactory.core.text import inert


async def last_screen(agent: Agent) -> str:
    """With its colours. For a session that was just looked at afresh."""
    if agent.pane and agent.pane.screen is not None:
        return agent.pane.screen
    if saved := await agent.read("screen"):
        # tmux 3.2 scrolls the screen to say that the pane is dead, so one more line was captured.
        text, notices = re.subn(r"\n[^\n]*Pane is dead[^\n]*\s*\Z", "", saved.decode(errors="replace"))
        return (
            text if notices else "\n".join(text.removesuffix("\n").split("\n")[-agent.state.screen.size[1] :])
        )
    from agentfactory.core.transcript.emulator import final_screen

    tail = await log_parts.tail(agent, log_parts.BLOCK, sized=True)
    return await anyio.to_thread.run_sync(final_screen, tail.data, agent.state.screen.size)


def check_count(lines: int | None) -> None:
    if lines is not None and lines < 0:
        raise UsageError("the number of lines cannot be negative")


async def peek(engine: Engine, session: str, *, lines: int | None = None) -> str:
    """The screen as text, or its last `lines`. For a finished session, its last screen."""
    check_count(lines)
    text = inert(plain(await last_screen(await find(engine, session, fresh=True))))
    return "\n".join(text.split("\n")[-lines:]) if lines else text
