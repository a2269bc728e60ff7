"""Who needs the user."""

from collections.abc import Iterable

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview


def in_inbox_order(sessions: Iterable[Session]) -> list[Session]:
    """Blocked first, longest first, then finished and unseen."""
    return sorted(
        (each for each in sessions if each.needs_user), key=lambda each: (not each.blocked, each.since)
    )


async def inbox(engine: Engine) -> list[Session]:
    """The sessions that need the user."""
    return in_inbox_order(await overview.status(engine))


async def mark_seen(engine: Engine, session: str) -> None:
    """Takes a finished turn out of the inbox, for every af that looks at this host."""
    handle = await find(engine, session)
    if not handle.session.seen:
        await handle.note("seen")
        await handle.refresh()
