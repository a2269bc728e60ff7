"""Waiting for sessions to reach a status."""

import time
from collections.abc import Collection, Sequence

import anyio
import msgspec

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.tasks import task_group
from agentfactory.core.model.errors import AfError, TimedOutError, UnreachableError, UsageError
from agentfactory.core.model.session import STATUSES, Session
from agentfactory.core.status.goals import Goal

AT_REST = ("idle", "awaiting-input", "done")


class EndedOtherwiseError(AfError):
    """A session ended without reaching a wanted status."""

    def __init__(self, session: Session) -> None:
        super().__init__(f"{session.name} ended as {session.label} first; see af logs {session.id}")
        self.session = session


class WaitTimedOutError(TimedOutError):
    def __init__(self, sessions: list[Session]) -> None:
        waiting = ", ".join(f"{session.name} is {session.status}" for session in sessions)
        super().__init__(f"timed out: {waiting}; wait again, or raise --timeout")
        self.sessions = sessions


async def _wait_for(
    engine: Engine, handle: SessionHandle, wanted: Collection[str], interval: float
) -> Session:
    goal = Goal(wanted, handle.state, handle.harness, engine.settings.idle_threshold)
    while not (verdict := goal.reached(handle.state, time.time())):
        if not handle.record.live:
            raise EndedOtherwiseError(handle.session)
        try:
            await handle.refresh(wait=interval)
        except UnreachableError:
            await anyio.sleep(interval)
        else:
            if handle.state.working and "working" not in wanted:
                await anyio.sleep(0.03)  # a flood of output must not make this spin
    return msgspec.structs.replace(handle.session, status=verdict.status, reason=verdict.reason)


async def wait_all(
    engine: Engine,
    sessions: Sequence[str],
    *,
    until: Collection[str] = AT_REST,
    any: bool = False,
    timeout: float | None = None,
    interval: float = 1.0,
) -> list[Session]:
    """Waits until all the sessions, or the first, reach one of the statuses. After a send, for that prompt's work."""
    if unknown := [status for status in until or [""] if status not in STATUSES]:
        raise UsageError(f"{unknown[0]!r} is not a status; choose from {', '.join(STATUSES)}")
    handles = [await find(engine, each, timeout=timeout) for each in sessions]
    reached: dict[str, Session] = {}
    ended: list[EndedOtherwiseError] = []

    async def one(handle: SessionHandle) -> None:
        try:
            reached[handle.id] = await _wait_for(engine, handle, until, max(interval, 0.01))
        except EndedOtherwiseError as error:
            ended.append(error)
            if not any:
                tasks.cancel_scope.cancel()
        if any and reached:
            tasks.cancel_scope.cancel()

    with anyio.move_on_after(timeout):
        async with task_group() as tasks:
            for handle in handles:
                tasks.start_soon(one, handle)
    waiting = [handle.session for handle in handles if handle.id not in reached]
    if not waiting or (any and reached):
        return [reached[handle.id] for handle in handles if handle.id in reached][: 1 if any else None]
    if ended and (not any or len(ended) == len(handles)):
        raise ended[0]
    raise WaitTimedOutError(waiting)


async def wait(
    engine: Engine, session: str, *, until: Collection[str] = AT_REST, timeout: float | None = None
) -> Session:
    """Waits for one session; see `wait_all`."""
    return (await wait_all(engine, [session], until=until, timeout=timeout))[0]
