"""Finds the one session that an id, a name or `host:name` means."""

from collections.abc import Awaitable, Callable
from functools import partial

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError, NotFoundError, SetupError, TimedOutError, UnreachableError

_LEAST_TIMEOUT = 2.0  # so that even a very short wait learns the present state


async def _candidates(by_host: list[HostSessions], name: str) -> list[SessionHandle]:
    return [
        SessionHandle(host_sessions, each)
        for host_sessions in by_host
        for each in await host_sessions.cache.named(name)
    ]


async def _best(engine: Engine, found: list[SessionHandle], name: str) -> list[SessionHandle]:
    """An id wins, then live names (the current project's first), then finished ones."""
    live = [handle for handle in found if handle.record.live]
    if len(live) > 1:
        project = await engine.current_project()
        live = [handle for handle in live if handle.recipe.spec.project == project] or live
    return [handle for handle in found if handle.id == name] or live or found


async def find(
    engine: Engine,
    reference: str,
    *,
    fresh: bool = False,
    stale_ok: bool = False,
    timeout: float | None = None,
    meanwhile: Callable[[SessionHandle], Awaitable[object]] | None = None,
) -> SessionHandle:
    """The session with this id, name or `host:name`, just looked at.

    Another host is asked only if it is known to have a likely match, or if no match is known anywhere.
    With a `timeout`, a host that has been reached has that long to answer, or two seconds if that is longer.
    `meanwhile` is given the session that is likely meant, if any, to share the round trip.
    """
    host, _, name = reference.rpartition(":")
    by_host = engine.select_hosts(host)
    known = await _candidates(by_host, name)
    asked: set[HostSessions] = set()

    async def ask(host_sessions: HostSessions) -> None:
        asked.add(host_sessions)
        try:
            await host_sessions.connect()
            with anyio.fail_after(None if timeout is None else max(timeout, _LEAST_TIMEOUT)):
                await host_sessions.refresh(
                    [handle.id for handle in known if handle.host_sessions is host_sessions], fresh=fresh
                )
        except TimeoutError:
            raise TimedOutError(
                f"timed out: tmux{host_sessions.host.where} has not answered; see af doctor"
            ) from None
        except SetupError as error:
            if host_sessions.essential or (host and not known):
                raise
            host_sessions.problem = str(error)

    guesses = await _best(engine, known, name)
    likely = [handle.host_sessions for handle in guesses]
    by_id = any(handle.id == name for handle in known)
    steps: list[Callable[[], Awaitable[object]]] = [
        partial(ask, each) for each in dict.fromkeys(likely if by_id else [by_host[0], *likely])
    ]
    if meanwhile and len(guesses) == 1 and guesses[0].record.live:
        steps.append(partial(meanwhile, guesses[0]))
    await gather(lambda step: step(), steps)
    best = await _best(engine, await _candidates(by_host, name), name)
    if not best and len(asked) < len(by_host):
        await gather(ask, [host_sessions for host_sessions in by_host if host_sessions not in asked])
        best = await _best(engine, await _candidates(by_host, name), name)

    if not best:
        silent = ", ".join(host_sessions.host.name for host_sessions in by_host if host_sessions.problem)
        doubt = f" (but {silent} could not be asked)" if silent else ""
        raise NotFoundError(f"no session {reference!r}{doubt}; af status --all lists them")
    if len(best) > 1:
        raise AfError(f"{name!r} names {len(best)} sessions; use an id: {', '.join(a.id for a in best[:20])}")
    handle = best[0]
    if handle.host_sessions not in asked:
        known = best
        await ask(handle.host_sessions)
    if handle.host_sessions.problem and not stale_ok:
        raise UnreachableError(handle.host_sessions.problem)
    return handle
