"""Who opened whom, and the limits that stop a runaway agent."""

import contextlib
from collections.abc import AsyncIterator

from agentfactory.core.errors import AfError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.ops.looking import listing
from agentfactory.core.store.locks import exclusive

MAX_DEPTH = 4  # generations below a session that a person opened
MAX_CHILDREN = 20  # live ones, of one session


async def _known(engine: Engine, session_id: str | None) -> Agent | None:
    for site in engine.sites.values():
        if session_id and session_id in await site.roster.named(session_id):
            return Agent(site, session_id)
    return None


async def caller(engine: Engine) -> Agent | None:
    """The session that af is run in, if it is one of this fleet."""
    if engine.caller.session and not await _known(engine, engine.caller.session):
        await engine.local.look([])
    return await _known(engine, engine.caller.session)


async def _depth(engine: Engine, agent: Agent) -> int:
    depth, ancestor = 0, agent.recipe.parent
    while ancestor and depth < MAX_DEPTH:
        found = await _known(engine, ancestor)
        depth, ancestor = depth + 1, found.recipe.parent if found else None
    return depth


@contextlib.asynccontextmanager
async def room_for_child(engine: Engine, parent: Agent | None) -> AsyncIterator[None]:
    """Wraps a launch. One parent's launches go one at a time, so that a burst cannot pass the limit."""
    if parent is None:
        yield
        return
    if await _depth(engine, parent) >= MAX_DEPTH:
        raise AfError(f"sessions may be nested {MAX_DEPTH} deep, and this one is; do the task here")
    async with exclusive(f"{engine.settings.data_dir}/sessions/{parent.id}/spawning"):
        await engine.load(live=True)
        await engine.local.look()

        def children() -> int:
            return sum(each.parent == parent.id for each in listing.known_sessions(engine))

        if children() >= MAX_CHILDREN:
            await listing.status(engine)  # some on other hosts may have ended
        if children() >= MAX_CHILDREN:
            raise AfError(f"a session may have {MAX_CHILDREN} live children, and this one has; close some")
        yield
