"""Listing sessions, once or as they change."""

import contextlib
import time
from collections.abc import Callable
from typing import NoReturn

import anyio

from agentfactory.core.errors import AfError, UnreachableError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine, gather
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.projects import require_project
from agentfactory.core.fleet.site import Site
from agentfactory.core.model import Session

_CPU_SHARE = 0.03  # of one core, for following the output of sessions that nobody is looking at
_LONGEST_BACKOFF = 15.0


def known_sessions(engine: Engine, *, all: bool = False, host: str | None = None) -> list[Session]:
    """What the last looks found, oldest first. No I/O."""
    sessions = [
        Agent(site, each).session
        for site in ([engine.site(host)] if host else engine.sites.values())
        for each, record in site.records.items()
        if all or record.live
    ]
    return sorted(sessions, key=lambda session: (session.started_at, session.id))


async def status(
    engine: Engine, *, all: bool = False, host: str | None = None, project: str | None = None
) -> list[Session]:
    """The live sessions, or all. Those of a host that does not answer are `stale`."""

    async def look(site: Site) -> None:
        await site.load(live=True)
        with contextlib.suppress(UnreachableError):
            await site.look()
        if all:
            await site.load(live=False)

    await gather(look, [engine.site(host)] if host else engine.sites.values(), limit=100)
    if project is not None:
        await require_project(engine, project)
    sessions = known_sessions(engine, all=all, host=host)
    return [session for session in sessions if project is None or session.project == project]


async def session(engine: Engine, session: str) -> Session:
    """One session, by id, name or `host:name`."""
    return (await find(engine, session, stale_ok=True)).session


async def watch_site(engine: Engine, site: Site, changed: Callable[[], object]) -> NoReturn:
    """Keeps a host's sessions up to date, and calls `changed` after each look that found something."""
    await site.load(live=True)
    tick, wait, patience, backoff = max(engine.settings.tui.tick, 0.05), 0.0, 0.25, 0.5
    while True:
        before = (dict(site.records), dict(site.panes), site.problem)
        spent = time.thread_time()
        try:
            await site.look(wait=wait, patience=patience)
            patience = min(max(0.25, (time.thread_time() - spent) / _CPU_SHARE * 2), 0.8)
            pause, backoff = 0.02, 0.5
        except AfError as error:
            site.problem = str(error)
            pause, backoff = backoff, min(backoff * 2, _LONGEST_BACKOFF)
        if not wait or before != (site.records, site.panes, site.problem):
            changed()
        wait = 0 if site.problem else tick
        await anyio.sleep(pause)


async def watch(engine: Engine, changed: Callable[[], object]) -> None:
    """Follows every host until cancelled. No host waits for another; `known_sessions` has the result."""

    async def follow(site: Site) -> None:
        try:
            await watch_site(engine, site, changed)
        finally:
            if site not in engine.sites.values():
                changed()

    await engine.follow_sites(follow)
