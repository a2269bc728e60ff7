"""Finding turns and their results, however their prompts were given."""

import contextlib
import heapq
import math
import re
import time

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.history.reader import History
from agentfactory.core.model.errors import (
    AfError,
    NotFoundError,
)
from agentfactory.core.monitor import overview
from agentfactory.core.turns.delegation import (
    NoResultError,
    TurnTimedOutError,
    Watcher,
    follow,
    hand_over,
    last_lines,
)
from agentfactory.core.turns.queue import TurnQueue
from agentfactory.core.turns.turn import Turn
from agentfactory.core.turns.unasked import unasked_turns

_TURN_ID = r"([a-z0-9]{6})\.[a-z0-9]+"
_RECENT = 20  # prompts
_UNASKED_POLL = 0.1


async def _settled(engine: Engine, handle: SessionHandle) -> TurnQueue:
    turn_queue = TurnQueue(engine, handle)
    await turn_queue.settle()
    return turn_queue


async def _by_id(
    engine: Engine, reference: str, timeout: float | None = None
) -> tuple[TurnQueue, Turn] | None:
    if parts := re.fullmatch(_TURN_ID, reference):
        with contextlib.suppress(NotFoundError):
            turn_queue = await _settled(engine, await find(engine, parts[1], timeout=timeout))
            if reference not in turn_queue.ledger.turns:
                await turn_queue.read_all()
            if reference in turn_queue.ledger.turns:
                return turn_queue, turn_queue.view(reference)
            return next(
                ((turn_queue, each) for each in await unasked_turns(turn_queue) if each.id == reference), None
            )
    return None


def _has_unwritten_prompt(turn_queue: TurnQueue, latest: Turn | None) -> bool:
    """Whether the agent is busy with a prompt that came after the latest turn on record."""
    handle, state = turn_queue.handle, turn_queue.handle.state
    is_taking = state.input.is_being_taken(time.time(), turn_queue.engine.settings.idle_threshold)
    if not (handle.harness.has_history and state.live and (state.in_turn or is_taking)):
        return False
    if latest is None or latest.ended_at is None:
        return latest is None
    return bool(state.activity.queued) or state.input.sent_at > latest.ended_at


async def _latest(turn_queue: TurnQueue, history: History | None = None) -> Turn:
    """The session's latest turn, however its prompt was given."""
    handle, state = turn_queue.handle, turn_queue.handle.state
    asked = [turn_queue.view(each) for each in list(turn_queue.ledger.turns)[-1:]]
    turns = [*await unasked_turns(turn_queue, 1, history), *asked]
    latest = max(
        turns,
        key=lambda turn: math.inf if turn.state == "queued" else turn.delivered_at or turn.asked_at,
        default=None,
    )
    if _has_unwritten_prompt(turn_queue, latest):
        # An older answer would be wrong. Until the agent has written the prompt down, the turn has no id.
        return Turn(
            id=handle.id,
            session=handle.id,
            name=handle.record.name,
            host=handle.host.name,
            state="running",
            prompt=state.activity.prompt,
            asked_at=state.input.sent_at or state.verdict.at,
        )
    if not latest:
        raise NotFoundError(f"{handle.record.name} has had no turns; give it one with af ask")
    return latest


async def _follow_unasked(turn_queue: TurnQueue, turn: Turn, timeout: float | None) -> Turn:
    handle = turn_queue.handle
    with anyio.move_on_after(timeout):
        while turn.open and turn.id not in turn_queue.ledger.turns:
            await anyio.sleep(_UNASKED_POLL)
            await handle.refresh(wait=1)
            if turn.id == handle.id:
                turn = await _latest(turn_queue)
            elif (
                not handle.state.in_turn
                or handle.state.conversation.prompt_at > turn.asked_at
                or not handle.record.live
            ):
                turn = next(
                    (each for each in await unasked_turns(turn_queue, _RECENT) if each.id == turn.id), turn
                )
        return turn
    raise TurnTimedOutError(turn, await last_lines(handle))


async def result(
    engine: Engine,
    turn: str,
    *,
    wait: bool = False,
    timeout: float | None = None,
    watcher: Watcher | None = None,
) -> Turn:
    """A turn with its result, by its id or as a session's latest. With none, it raises NoResultError."""
    if located := await _by_id(engine, turn, timeout):
        turn_queue, found = located
    else:
        try:
            turn_queue = TurnQueue(engine, await find(engine, turn, timeout=timeout))
        except NotFoundError:
            raise NotFoundError(f"no turn or session {turn!r}; af turns lists them") from None
        history = History(turn_queue.handle)
        # Both reads share one round trip.
        steps = [turn_queue.settle, *[history.read_older] * turn_queue.handle.harness.has_history]
        await gather(lambda step: step(), steps)
        found = await _latest(turn_queue, history)
    if wait:
        found = await _follow_unasked(turn_queue, found, timeout)
    if found.id in turn_queue.ledger.turns:
        if wait:
            await follow(turn_queue, found.id, timeout, watcher)
        return await hand_over(turn_queue, found.id)
    if found.state != "done":
        raise NoResultError(found)
    return found


async def turns(engine: Engine, session: str | None = None) -> list[Turn]:
    """One session's turns, or those of all sessions on the hosts that answer. Oldest first.

    The second has, of the prompts that were sent or typed, only each live session's latest.
    """

    async def of(handle: SessionHandle) -> list[Turn]:
        turn_queue = await _settled(engine, handle)
        await turn_queue.read_all()
        found = [turn_queue.view(each) for each in turn_queue.ledger.turns]
        is_read = session is not None or handle.record.live
        unasked = await unasked_turns(turn_queue, _RECENT if session is None else None) if is_read else []
        # The queue's own order stands, since two turns that were asked at once may be in it in either.
        return list(heapq.merge(found, unasked, key=lambda turn: turn.asked_at))

    if session is not None:
        return await of(await find(engine, session))
    everyone = [
        SessionHandle(engine.on_host(each.host), each.id) for each in await overview.status(engine, all=True)
    ]
    found = await gather(
        of,
        [
            handle
            for handle in everyone
            if (handle.state.input.had_turns or (handle.record.live and handle.state.activity.prompt))
            and not handle.host_sessions.problem
        ],
    )
    return sorted((turn for some in found for turn in some), key=lambda turn: turn.asked_at)


async def cancel(engine: Engine, turn: str) -> Turn:
    """Withdraws a turn, unless it has ended. Work that has begun is not interrupted."""
    if not (located := await _by_id(engine, turn)):
        raise NotFoundError(f"no turn {turn!r}; af turns lists them")
    turn_queue, found = located
    if not found.open:
        return found
    if turn not in turn_queue.ledger.turns:
        raise AfError(
            f"turn {turn} did not come from af ask; stop its work with af interrupt {found.session}"
        )
    await turn_queue.handle.run("turns/cancel", turn=turn)
    await turn_queue.read()
    return turn_queue.view(turn)
