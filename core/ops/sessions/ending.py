"""Closing and killing sessions."""

import contextlib

import anyio
from msgspec import Struct

from agentfactory.core.errors import AfError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Session
from agentfactory.core.ops.driving.keys import is_key_name, press
from agentfactory.core.ops.driving.sending import deliver
from agentfactory.core.text import one_line

_QUIT_GRACE = 2.0


class Ending(Struct, frozen=True):
    session: Session
    already: bool = False
    left_running: tuple[str, ...] = ()  # detached jobs, as "PID NAME"

    @property
    def warning(self) -> str:
        jobs = ", ".join(self.left_running)
        return f"{self.session.name} left detached jobs running: {jobs}" if jobs else ""


async def _ask_to_quit(engine: Engine, agent: Agent) -> bool:
    state, words = agent.state, agent.harness.quit_keys
    # Over a dialog or a draft, the Enter would approve or submit it.
    unsafe = state.sight.question or state.sight.draft or state.own_draft
    unready = agent.harness.has_ready_rule and state.verdict.status == "starting"
    if not words or agent.recipe.spec.service or unsafe or unready:
        return False
    await agent.note("closing")
    with contextlib.suppress(AfError), anyio.move_on_after(10):
        for word, following in zip(words, [*words[1:], ""], strict=True):
            if is_key_name(word):
                await press(agent, [word])
            else:
                await deliver(engine, agent, word, enter=following != "Enter", confirm=False)
        return True
    return False


async def _end(agent: Agent, *, force: bool, grace: float = 0, timeout: float = 0) -> Ending:
    reply = await agent.run("sessions/end", force=force, grace=float(grace), timeout=float(timeout))
    await agent.look()
    if agent.record.live:
        raise AfError(f"{agent.record.name} has not ended, even on SIGKILL; it may be stuck in the kernel")
    return Ending(agent.session, left_running=tuple(map(one_line, reply.text.splitlines())))


async def close(engine: Engine, session: str, *, timeout: float | None = None) -> Ending:
    """The harness's quit keys, then SIGTERM, then after `timeout` SIGKILL. Detached jobs go on."""
    agent = await find(engine, session, fresh=True)
    if not agent.record.live:
        return Ending(agent.session, already=True)
    agent.require_live()
    grace = _QUIT_GRACE if await _ask_to_quit(engine, agent) else 0
    return await _end(
        agent, force=False, grace=grace, timeout=engine.settings.close_timeout if timeout is None else timeout
    )


async def kill(engine: Engine, session: str) -> Ending:
    """SIGKILL now, to the agent and all that it started, except other sessions."""
    agent = await find(engine, session)
    if not agent.record.live:
        return Ending(agent.session, already=True)
    agent.require_live()
    return await _end(agent, force=True)
