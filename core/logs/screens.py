"""A session's screen, or the last that it had."""

import re

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.logs import parts
from agentfactory.core.model.errors import UsageError
from agentfactory.core.status.styles import plain
from agentfactory.core.text.display import escape_controls


async def last_screen(handle: SessionHandle) -> str:
    """With its colours. For a session that was just refreshed with its screen."""
    if handle.pane and handle.pane.screen is not None:
        return handle.pane.screen
    if saved := await handle.read("screen"):
        # tmux 3.2 scrolls the screen to say that the pane is dead, so one more line was captured.
        text, notices = re.subn(r"\n[^\n]*Pane is dead[^\n]*\s*\Z", "", saved.decode(errors="replace"))
        return (
            text
            if notices
            else "\n".join(text.removesuffix("\n").split("\n")[-handle.state.screen.size[1] :])
        )
    from agentfactory.core.logs.render.emulator import final_screen

    tail = await parts.tail(handle, parts.BLOCK, sized=True)
    return await anyio.to_thread.run_sync(final_screen, tail.data, handle.state.screen.size)


def check_count(lines: int | None) -> None:
    if lines is not None and lines < 0:
        raise UsageError("the number of lines cannot be negative")


async def peek(engine: Engine, session: str, *, lines: int | None = None) -> str:
    """The screen as text, or its last `lines`. For a finished session, its last screen."""
    check_count(lines)
    text = escape_controls(plain(await last_screen(await find(engine, session, fresh=True))))
    return "\n".join(text.split("\n")[-lines:]) if lines else text
