"""Listing sessions, once or as they change."""

import time
from collections.abc import Callable
from typing import NoReturn

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.project_store import require_project
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError, SetupError, UnreachableError
from agentfactory.core.model.session import Session
from agentfactory.core.status.explanation import Explanation, explain_state

# The share of one core that may go on following the output of sessions that nobody is watching.
_CPU_SHARE = 0.03
_LONGEST_BACKOFF = 15.0
_LEAST_WAIT = 3.0  # a wait ends when something changes, so a short one would only add cost


def known_sessions(engine: Engine, *, all: bool = False, host: str | None = None) -> list[Session]:
    """What the last refreshes found, oldest first. No I/O."""
    sessions = [
        SessionHandle(host_sessions, each).session
        for host_sessions in engine.select_hosts(host)
        for each, record in host_sessions.records.items()
        if all or record.live
    ]
    return sorted(sessions, key=lambda session: (session.started_at, session.id))


async def status(
    engine: Engine, *, all: bool = False, host: str | None = None, project: str | None = None
) -> list[Session]:
    """The live sessions, or all. Those of a host that does not answer are `stale`."""

    async def refresh(host_sessions: HostSessions) -> None:
        await host_sessions.cache.load(live=True)
        if all:
            await host_sessions.cache.load(live=False)
        try:
            await host_sessions.refresh()
        except SetupError as error:
            # A remote's trouble, such as a missing tmux, is no reason to withhold the others' sessions.
            if host_sessions.essential or (host and not isinstance(error, UnreachableError)):
                raise
            host_sessions.problem = str(error)

    await gather(refresh, engine.select_hosts(host), limit=100)
    if project is not None:
        await require_project(engine, project)
    sessions = known_sessions(engine, all=all, host=host)
    return [session for session in sessions if project is None or session.project == project]


async def session(engine: Engine, session: str) -> Session:
    """One session, by id, name or `host:name`."""
    return (await find(engine, session, stale_ok=True)).session


async def explain(engine: Engine, session: str) -> Explanation:
    """The evidence and the rule behind a session's status."""
    return explain_state((await find(engine, session, fresh=True, stale_ok=True)).state, time.time())


async def _rest(host_sessions: HostSessions, seconds: float) -> None:
    """Sleeps, but wakes early if another task gets through to a host that was down."""
    problem, end = host_sessions.problem, time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0 and (host_sessions.problem or not problem):
        await anyio.sleep(min(left, 0.5))


async def watch_host(
    engine: Engine,
    host_sessions: HostSessions,
    changed: Callable[[], object],
    least_wait: float = _LEAST_WAIT,
) -> NoReturn:
    """Keeps a host's sessions up to date, and calls `changed` after each refresh that found something."""
    await host_sessions.cache.load(live=True)
    tick, wait, poll_every, backoff = max(engine.settings.tui.tick, 0.05), 0.0, 0.25, 0.5
    told = None
    while True:
        try:
            await host_sessions.refresh(wait=wait, poll_every=min(poll_every, tick))
            poll_every = min(max(0.25, host_sessions.cpu_time / _CPU_SHARE * 2), 0.8)
            pause, backoff = 0.02, 0.5
        except AfError as error:
            host_sessions.problem = str(error)
            pause, backoff = backoff, min(backoff * 2, _LONGEST_BACKOFF)
        # This compares with what the caller was last told, because other tasks refresh the same sessions.
        if told != (host_sessions.records, host_sessions.panes, host_sessions.problem):
            told = (dict(host_sessions.records), dict(host_sessions.panes), host_sessions.problem)
            changed()
        wait = 0 if host_sessions.problem else max(tick, least_wait)
        await _rest(host_sessions, pause)


async def watch(engine: Engine, changed: Callable[[], object]) -> None:
    """Follows every host until cancelled. No host waits for another; `known_sessions` has the result."""

    async def follow(host_sessions: HostSessions) -> None:
        try:
            await watch_host(engine, host_sessions, changed)
        finally:
            if host_sessions not in engine.by_host.values():
                changed()

    await engine.follow_hosts(follow)
