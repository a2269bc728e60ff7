"""Closing and killing sessions."""

import contextlib
from itertools import pairwise

import anyio
from msgspec import Struct

from agentfactory.core.errors import AfError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Session
from agentfactory.core.ops.driving.keys import is_key_name, press
from agentfactory.core.ops.driving.sending import deliver
from agentfactory.core.ops.sessions.launching import TERMINAL_VARIABLES
from agentfactory.core.status import may_type
from agentfactory.core.text import one_line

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


async def _ask_to_quit(engine: Engine, agent: Agent) -> bool:
    words = agent.harness.quit_keys
    if not words or agent.recipe.spec.service or agent.id in agent.site.hidden:
        return False
    if may_type.obstacle(agent.state, agent.harness, "quit"):
        return False
    await agent.note("closing")
    with contextlib.suppress(AfError), anyio.move_on_after(10):
        for before, word in pairwise(["", *words]):
            # Text gets its Enter with it, and every Enter goes through the checks of a send.
            if word == "Enter" and before and not is_key_name(before):
                continue
            if is_key_name(word) and word != "Enter":
                await press(agent, [word])
                continue
            if before:
                await agent.look(fresh=True)
            text = "" if word == "Enter" else word
            await deliver(engine, agent, text, confirm=False, purpose="text" if before else "quit")
        return True
    return False


async def _end(agent: Agent, *, force: bool, grace: float = 0, timeout: float = 0) -> Ending:
    reply = await agent.run(
        "sessions/end",
        force=force,
        grace=float(grace),
        timeout=float(timeout),
        last_group=agent.state.process.pgid,
        terminal_variables="|".join(TERMINAL_VARIABLES.split()),
    )
    await agent.look()
    if agent.record.live:
        raise AfError(f"{agent.record.name} has not ended, even on SIGKILL; it may be stuck in the kernel")
    return Ending(agent.session, left_running=tuple(map(one_line, reply.text.splitlines())))


async def close(engine: Engine, session: str, *, timeout: float | None = None) -> Ending:
    """The harness's quit keys, then SIGTERM, then after `timeout` SIGKILL. Detached jobs go on."""
    agent = await find(engine, session, fresh=True)
    if not agent.record.live:
        return Ending(agent.session, already=True)
    grace = _QUIT_GRACE if await _ask_to_quit(engine, agent) else 0
    return await _end(
        agent, force=False, grace=grace, timeout=engine.settings.close_timeout if timeout is None else timeout
    )


async def kill(engine: Engine, session: str) -> Ending:
    """SIGKILL now, to the agent and all that it surely started, except other sessions."""
    agent = await find(engine, session)
    if not agent.record.live:
        return Ending(agent.session, already=True)
    return await _end(agent, force=True)
