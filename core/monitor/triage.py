"""Who needs the user."""

from collections.abc import Iterable

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview


def in_inbox_order(sessions: Iterable[Session]) -> list[Session]:
    """Blocked first, longest first, then finished and unseen."""
    return sorted(
        (each for each in sessions if each.needs_user), key=lambda each: (not each.blocked, each.since)
    )


async def load_newly_ended(engine: Engine) -> None:
    for host_sessions in engine.select_hosts(None):
        await host_sessions.cache.load_newly_ended()


def newly_ended(engine: Engine) -> list[Session]:
    """By what the last refreshes found. No I/O."""
    return [
        SessionHandle(host_sessions, each).session
        for host_sessions in engine.select_hosts(None)
        for each, record in host_sessions.records.items()
        if record.state.process.is_news
    ]


async def inbox(engine: Engine) -> list[Session]:
    """The sessions that need the user, and those that ended by themselves and have not been dismissed."""
    await load_newly_ended(engine)
    return in_inbox_order([*await overview.status(engine), *newly_ended(engine)])


async def mark_seen(engine: Engine, session: str) -> None:
    """Takes a finished turn or session out of the inbox, for every af that looks at this host."""
    handle = await find(engine, session)
    if not handle.session.seen:
        await (handle.note("seen") if handle.record.live else handle.run("monitor/dismiss"))
        await handle.refresh()
