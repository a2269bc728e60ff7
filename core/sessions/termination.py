"""Closing and killing sessions."""

import contextlib
from itertools import pairwise

import anyio
from msgspec import Struct

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.input.delivery import deliver
from agentfactory.core.input.keys import is_key_name, press
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.sessions.launcher import TERMINAL_VARIABLES
from agentfactory.core.status import may_type
from agentfactory.core.text.display import one_line

_QUIT_GRACE = 2.0


class Ending(Struct, frozen=True):
    session: Session
    already: bool = False
    left_running: tuple[
        str, ...
    ] = ()  # as "PID NAME": detached jobs, or after a kill those that may be a person's

    @property
    def warning(self) -> str:
        jobs = ", ".join(self.left_running)
        return f"{self.session.name} left detached jobs running: {jobs}" if jobs else ""


async def _ask_to_quit(engine: Engine, handle: SessionHandle) -> bool:
    words = handle.harness.quit_keys
    if not words or handle.recipe.spec.service or handle.id in handle.host_sessions.hidden:
        return False
    if may_type.obstacle(handle.state, handle.harness, "quit"):
        return False
    await handle.note("closing")
    with contextlib.suppress(AfError), anyio.move_on_after(10):
        for before, word in pairwise(["", *words]):
            # Text gets its Enter with it, and every Enter goes through the checks of a send.
            if word == "Enter" and before and not is_key_name(before):
                continue
            if is_key_name(word) and word != "Enter":
                await press(handle, [word])
                continue
            if before:
                await handle.refresh(fresh=True)
            text = "" if word == "Enter" else word
            await deliver(engine, handle, text, confirm=False, purpose="text" if before else "quit")
        return True
    return False


async def _end(handle: SessionHandle, *, force: bool, grace: float = 0, timeout: float = 0) -> Ending:
    reply = await handle.run(
        "sessions/end",
        force=force,
        grace=float(grace),
        timeout=float(timeout),
        last_group=handle.state.process.pgid,
        terminal_variables="|".join(TERMINAL_VARIABLES.split()),
    )
    await handle.refresh()
    if handle.record.live:
        raise AfError(f"{handle.record.name} has not ended, even on SIGKILL; it may be stuck in the kernel")
    return Ending(handle.session, left_running=tuple(map(one_line, reply.text.splitlines())))


async def close(engine: Engine, session: str, *, timeout: float | None = None) -> Ending:
    """The harness's quit keys, then SIGTERM, then after `timeout` SIGKILL. Detached jobs go on."""
    handle = await find(engine, session, fresh=True)
    if not handle.record.live:
        return Ending(handle.session, already=True)
    grace = _QUIT_GRACE if await _ask_to_quit(engine, handle) else 0
    return await _end(
        handle,
        force=False,
        grace=grace,
        timeout=engine.settings.close_timeout if timeout is None else timeout,
    )


async def kill(engine: Engine, session: str) -> Ending:
    """SIGKILL now, to the agent and all that it surely started, except other sessions."""
    handle = await find(engine, session)
    if not handle.record.live:
        return Ending(handle.session, already=True)
    return await _end(handle, force=True)
