"""A session's own word on its state."""

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model.errors import UsageError
from agentfactory.core.model.session import MAX_RESULT


async def signal(engine: Engine, session: str, state: str, *, result: str | None = None) -> None:
    """Records that a session is `done` or `awaiting-input`."""
    if state not in ("done", "awaiting-input"):
        raise UsageError(f"{state!r} cannot be signalled; use done or awaiting-input")
    if result and len(result.encode()) > MAX_RESULT:
        raise UsageError(f"the result is over {MAX_RESULT >> 20} MiB; put it in a file and name that")
    handle = await find(engine, session)
    handle.require_live()
    await handle.run("input/signal", state=state, result=(result or "").replace("\0", ""))
