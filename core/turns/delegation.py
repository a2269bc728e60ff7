"""Handing a task to an agent, and getting that task's answer."""

import contextlib
import os
import re
from collections.abc import AsyncIterator, Callable

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.input.delivery import check_size
from agentfactory.core.logs import screens
from agentfactory.core.model.errors import (
    AfError,
    NotFoundError,
    SetupError,
    TimedOutError,
    UnreachableError,
    UsageError,
)
from agentfactory.core.monitor import overview
from agentfactory.core.status.styles import plain
from agentfactory.core.text.display import escape_controls
from agentfactory.core.turns.ledger import Request
from agentfactory.core.turns.pending import PendingTurn, PendingTurns, start_courier_if_needed
from agentfactory.core.turns.queue import TurnQueue
from agentfactory.core.turns.turn import Turn

Watcher = Callable[[Turn], object]
_TURN_ID = r"([a-z0-9]{6})\.[a-z0-9]+"
_SCREEN_LINES, _SCREEN_TIMEOUT = 15, 2.0


class NoResultError(AfError):
    """The turn was interrupted, failed or was cancelled, or has not ended yet."""

    def __init__(self, turn: Turn) -> None:
        verb = "is still" if turn.open else "ended as"
        advice = f"wait with af result --wait {turn.id}" if turn.open else f"see af peek {turn.session}"
        super().__init__(f"turn {turn.id} {verb} {summary(turn)}; {advice}")
        self.turn = turn


class TurnTimedOutError(TimedOutError):
    """The wait is over, but the turn goes on."""

    def __init__(self, turn: Turn, screen: str) -> None:
        super().__init__(
            f"timed out: turn {turn.id} is {summary(turn)}; wait with af result --wait {turn.id}"
        )
        self.turn = turn
        self.screen = screen


def summary(turn: Turn) -> str:
    return f"{turn.state}: {turn.detail}" if turn.detail else turn.state


def check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise UsageError("the prompt is empty; say what the agent should do")
    check_size(prompt)


def _pending_turns(engine: Engine) -> PendingTurns:
    return PendingTurns(engine.settings.data_dir, engine.settings.socket)


async def _last_lines(handle: SessionHandle) -> str:
    """The end of the screen, or nothing if the host does not answer: the caller must still get the turn's id."""
    with contextlib.suppress(SetupError), anyio.move_on_after(_SCREEN_TIMEOUT):
        await handle.refresh(fresh=True)
        lines = escape_controls(plain(await screens.last_screen(handle))).split("\n")
        return "\n".join([line for line in lines if line.strip()][-_SCREEN_LINES:])
    return ""


async def _follow(
    turn_queue: TurnQueue, turn_id: str, timeout: float | None, watcher: Watcher | None
) -> None:
    """Until the turn ends. A host that drops out is waited for, since the turn goes on there."""
    turns, told = turn_queue.ledger.turns, None
    pending_turn: PendingTurn | None = PendingTurn(turn_id, turn_queue.handle.host.name)
    with anyio.move_on_after(timeout):
        while turns[turn_id].open:
            try:
                await turn_queue.settle()
                if turns[turn_id].state == "queued":
                    await turn_queue.deliver_next(own=[turn_id])
                if pending_turn and turns[turn_id].state != "queued":
                    _pending_turns(turn_queue.engine).drop(pending_turn)
                    pending_turn = None
                if turns[turn_id].open:
                    now = turn_queue.view(turn_id)
                    if watcher and told != (now.state, now.detail):
                        watcher(now)
                    told = (now.state, now.detail)
                    await turn_queue.pause()
            except UnreachableError:
                await anyio.sleep(1)
    if turns[turn_id].open:
        screen = await _last_lines(turn_queue.handle)
        raise TurnTimedOutError(turn_queue.view(turn_id), screen)


async def _hand_over(turn_queue: TurnQueue, turn_id: str) -> Turn:
    turn = turn_queue.view(turn_id)
    if turn.state != "done":
        raise NoResultError(turn)
    if turn_queue.ledger.unseen == turn_id and turn.asker == turn_queue.engine.caller.session:
        with contextlib.suppress(AfError):  # the result matters more than the inbox
            await turn_queue.handle.note("seen", "collected")
    return turn


@contextlib.asynccontextmanager
async def _queued(turn_queue: TurnQueue, prompt: str) -> AsyncIterator[str]:
    """Queues a turn and gives its id. If it is undelivered when the block ends, a courier takes over."""
    engine, pending_turns = turn_queue.engine, _pending_turns(turn_queue.engine)
    pending_turn = PendingTurn(f"{turn_queue.handle.id}.{os.urandom(4).hex()}", turn_queue.handle.host.name)
    try:
        with pending_turns.held(pending_turn):
            await turn_queue.queue(Request(pending_turn.turn, prompt, engine.caller.session))
            yield pending_turn.turn
    except SetupError as error:
        # The host may have the turn, and a caller who simply asked again would have the task done twice.
        raise type(error)(f"{error}; before asking again, see af result {pending_turn.turn}") from None
    finally:
        if (known := turn_queue.ledger.turns.get(pending_turn.turn)) and known.state != "queued":
            pending_turns.drop(pending_turn)
        else:
            start_courier_if_needed(engine.settings)


async def queue(engine: Engine, handle: SessionHandle, prompt: str) -> Turn:
    """Leaves a turn for the courier."""
    turn_queue = TurnQueue(engine, handle)
    async with _queued(turn_queue, prompt) as turn_id:
        return turn_queue.view(turn_id)


async def ask(
    engine: Engine,
    session: str,
    prompt: str,
    *,
    timeout: float | None = None,
    detach: bool = False,
    watcher: Watcher | None = None,
) -> Turn:
    """Waits until the agent is free, delivers the prompt, and returns the turn with its result.

    With `detach` it returns the queued turn at once. The turn goes on whatever becomes of the caller.
    `watcher` is called whenever the open turn's state changes.
    """
    check_prompt(prompt)
    handle = await find(engine, session, timeout=timeout)
    if handle.id == engine.caller.session:
        raise UsageError("a session cannot ask itself, as it would wait for ever; do the task here")
    handle.require_live()
    if handle.state.question and handle.state.question.secret:
        raise AfError(
            f"{handle.record.name} is asking for a password, and a turn's prompt is stored; give it with af send"
        )
    if detach:
        return await queue(engine, handle, prompt)
    turn_queue = TurnQueue(engine, handle)
    async with _queued(turn_queue, prompt) as turn_id:
        await _follow(turn_queue, turn_id, timeout, watcher)
    return await _hand_over(turn_queue, turn_id)


async def _settled(engine: Engine, handle: SessionHandle) -> TurnQueue:
    turn_queue = TurnQueue(engine, handle)
    await turn_queue.settle()
    return turn_queue


async def _locate(
    engine: Engine, reference: str, *, or_session: bool, timeout: float | None = None
) -> tuple[TurnQueue, str]:
    kind = "turn or session" if or_session else "turn"
    unknown = NotFoundError(f"no {kind} {reference!r}; af turns lists them")
    if parts := re.fullmatch(_TURN_ID, reference):
        with contextlib.suppress(NotFoundError):
            turn_queue = await _settled(engine, await find(engine, parts[1], timeout=timeout))
            if reference in turn_queue.ledger.turns:
                return turn_queue, reference
    if not or_session:
        raise unknown
    try:
        turn_queue = await _settled(engine, await find(engine, reference, timeout=timeout))
    except NotFoundError:
        raise unknown from None
    if not turn_queue.ledger.turns:
        raise NotFoundError(f"{turn_queue.handle.record.name} has had no turns; give it one with af ask")
    return turn_queue, next(reversed(turn_queue.ledger.turns))


async def result(
    engine: Engine,
    turn: str,
    *,
    wait: bool = False,
    timeout: float | None = None,
    watcher: Watcher | None = None,
) -> Turn:
    """A turn with its result, by its id or as a session's latest. With none, it raises NoResultError."""
    turn_queue, turn_id = await _locate(engine, turn, or_session=True, timeout=timeout)
    if wait:
        await _follow(turn_queue, turn_id, timeout, watcher)
    return await _hand_over(turn_queue, turn_id)


async def turns(engine: Engine, session: str | None = None) -> list[Turn]:
    """One session's turns, or those of all sessions on the hosts that answer. Oldest first."""

    async def of(handle: SessionHandle) -> list[Turn]:
        turn_queue = await _settled(engine, handle)
        return [turn_queue.view(each) for each in turn_queue.ledger.turns]

    if session is not None:
        return await of(await find(engine, session))
    everyone = [
        SessionHandle(engine.on_host(each.host), each.id) for each in await overview.status(engine, all=True)
    ]
    found = await gather(
        of,
        [handle for handle in everyone if handle.state.input.had_turns and not handle.host_sessions.problem],
    )
    return sorted((turn for some in found for turn in some), key=lambda turn: turn.asked_at)


async def cancel(engine: Engine, turn: str) -> Turn:
    """Withdraws a turn, unless it has ended. Work that has begun is not interrupted."""
    turn_queue, turn_id = await _locate(engine, turn, or_session=False)
    if turn_queue.ledger.turns[turn_id].open:
        await turn_queue.handle.run("turns/cancel", turn=turn_id)
        await turn_queue.read()
    return turn_queue.view(turn_id)
