"""Who opened whom, and the limits that stop a runaway agent."""

import contextlib
from collections.abc import AsyncIterator

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview
from agentfactory.core.store.locks import exclusive

MAX_DEPTH = 4  # generations below a session that a person opened
MAX_CHILDREN = 20  # live ones, of one session


async def _known(engine: Engine, session_id: str | None) -> SessionHandle | None:
    for host_sessions in engine.by_host.values():
        if session_id and session_id in await host_sessions.cache.named(session_id):
            return SessionHandle(host_sessions, session_id)
    return None


async def caller(engine: Engine) -> SessionHandle | None:
    """The session that af is run in, if it is one of this fleet."""
    if engine.caller.session and not await _known(engine, engine.caller.session):
        await engine.local.refresh([])
    return await _known(engine, engine.caller.session)


async def _depth(engine: Engine, handle: SessionHandle) -> int:
    depth, ancestor = 0, handle.recipe.parent
    while ancestor and depth < MAX_DEPTH:
        found = await _known(engine, ancestor)
        depth, ancestor = depth + 1, found.recipe.parent if found else None
    return depth


@contextlib.asynccontextmanager
async def room_for_child(engine: Engine, parent: SessionHandle | None) -> AsyncIterator[None]:
    """Wraps a launch. One parent's launches go one at a time, so that a burst cannot pass the limit."""
    if parent is None:
        yield
        return
    if await _depth(engine, parent) >= MAX_DEPTH:
        raise AfError(f"sessions may be nested {MAX_DEPTH} deep, and this one is; do the task here")
    async with exclusive(f"{engine.settings.data_dir}/sessions/{parent.id}/spawning"):
        await engine.load(live=True)
        await engine.local.refresh()

        def children() -> int:
            return sum(each.parent == parent.id for each in overview.known_sessions(engine))

        if children() >= MAX_CHILDREN:
            await overview.status(engine)  # some on other hosts may have ended
        if children() >= MAX_CHILDREN:
            raise AfError(f"a session may have {MAX_CHILDREN} live children, and this one has; close some")
        yield
