"""Waiting for sessions to reach a status."""

import time
from collections.abc import Collection, Sequence

import anyio
import msgspec

from agentfactory.core.errors import AfError, TimedOutError, UnreachableError, UsageError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.tasks import task_group
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model import STATUSES, Session
from agentfactory.core.status import may_type
from agentfactory.core.status.state import State, Verdict

AT_REST = ("idle", "awaiting-input", "done")
_CLOSING_WORDS = 5.0  # seconds of output after `done` that do not take it back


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


def _has_work_coming(state: State, harness: Harness, wanted: Collection[str], threshold: float) -> bool:
    """It is about to take a prompt, so its present rest does not count."""
    if state.sending or (state.unanswered and time.time() - state.sent_at < threshold):
        return True
    held_up = may_type.obstacle(state, harness, "turn") in may_type.NEED_A_PERSON
    busy_as_wanted = state.verdict.status in ("working", "starting") and state.verdict.status in wanted
    return bool(state.asked) and not held_up and not busy_as_wanted


def _reached(
    agent: Agent, wanted: Collection[str], earlier: Collection[Verdict], threshold: float
) -> Verdict | None:
    state = agent.state
    if state.ended_at is None and _has_work_coming(state, agent.harness, wanted, threshold):
        return None
    if state.verdict.status in wanted:
        signalled = state.claims.get("done") if "done" in wanted and state.verdict.status == "idle" else None
        return signalled if signalled and signalled not in earlier else state.verdict
    for claim in sorted(state.claims.values(), key=lambda claim: -claim.at):
        closing = claim.status == "done" and state.verdict.status != "working"
        closing = closing and state.last_output - claim.at < _CLOSING_WORDS
        if claim.status in wanted and (state.sent_at or claim not in earlier or closing):
            return claim
    return None


async def _wait_for(engine: Engine, agent: Agent, wanted: Collection[str], interval: float) -> Session:
    earlier = list(agent.state.claims.values())
    while not (verdict := _reached(agent, wanted, earlier, engine.settings.idle_threshold)):
        if not agent.record.live:
            raise EndedOtherwiseError(agent.session)
        try:
            await agent.look(wait=interval)
        except UnreachableError:
            await anyio.sleep(interval)
        else:
            if agent.state.verdict.status == "working" and "working" not in wanted:
                await anyio.sleep(0.03)  # a flood of output must not make this spin
    return msgspec.structs.replace(agent.session, status=verdict.status, reason=verdict.reason)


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
    agents = [await find(engine, each, timeout=timeout) for each in sessions]
    reached: dict[str, Session] = {}
    ended: list[EndedOtherwiseError] = []

    async def one(agent: Agent) -> None:
        try:
            reached[agent.id] = await _wait_for(engine, agent, until, max(interval, 0.01))
        except EndedOtherwiseError as error:
            ended.append(error)
            if not any:
                tasks.cancel_scope.cancel()
        if any and reached:
            tasks.cancel_scope.cancel()

    with anyio.move_on_after(timeout):
        async with task_group() as tasks:
            for agent in agents:
                tasks.start_soon(one, agent)
    waiting = [agent.session for agent in agents if agent.id not in reached]
    if not waiting or (any and reached):
        return [reached[agent.id] for agent in agents if agent.id in reached][: 1 if any else None]
    if ended and (not any or len(ended) == len(agents)):
        raise ended[0]
    raise WaitTimedOutError(waiting)


async def wait(
    engine: Engine, session: str, *, until: Collection[str] = AT_REST, timeout: float | None = None
) -> Session:
    """Waits for one session; see `wait_all`."""
    return (await wait_all(engine, [session], until=until, timeout=timeout))[0]
