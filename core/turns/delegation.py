"""Handing a task to an agent, and getting that task's answer."""

import contextlib
import os
from collections.abc import AsyncIterator, Callable

import anyio

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.input.delivery import check_size
from agentfactory.core.logs import screens
from agentfactory.core.model.errors import (
    AfError,
    SetupError,
    TimedOutError,
    UnreachableError,
    UsageError,
)
from agentfactory.core.status.styles import plain
from agentfactory.core.text.display import escape_controls
from agentfactory.core.turns.ledger import Request
from agentfactory.core.turns.pending import PendingTurn, PendingTurns, start_background_if_needed
from agentfactory.core.turns.queue import TurnQueue
from agentfactory.core.turns.turn import Turn

Watcher = Callable[[Turn], object]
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
    return PendingTurns(engine.settings)


async def last_lines(handle: SessionHandle) -> str:
    """The end of the screen, or nothing if the host does not answer: the caller must still get the turn's id."""
    with contextlib.suppress(SetupError), anyio.move_on_after(_SCREEN_TIMEOUT):
        await handle.refresh(fresh=True)
        lines = escape_controls(plain(await screens.last_screen(handle))).split("\n")
        return "\n".join([line for line in lines if line.strip()][-_SCREEN_LINES:])
    return ""


async def follow(turn_queue: TurnQueue, turn_id: str, timeout: float | None, watcher: Watcher | None) -> None:
    """Until the turn ends. A host that drops out is waited for, since the turn goes on there."""
    told = None
    pending_turn: PendingTurn | None = PendingTurn(turn_id, turn_queue.handle.host.name)
    with anyio.move_on_after(timeout):
        while turn_queue.ledger.turns[turn_id].open:
            try:
                await turn_queue.settle()
                if turn_queue.ledger.turns[turn_id].state == "queued":
                    await turn_queue.deliver_next(own=[turn_id])
                if pending_turn and turn_queue.ledger.turns[turn_id].state != "queued":
                    _pending_turns(turn_queue.engine).drop(pending_turn)
                    pending_turn = None
                if turn_queue.ledger.turns[turn_id].open:
                    now = turn_queue.view(turn_id)
                    if watcher and told != (now.state, now.detail):
                        watcher(now)
                    told = (now.state, now.detail)
                    await turn_queue.pause()
            except UnreachableError:
                await anyio.sleep(1)
    if turn_queue.ledger.turns[turn_id].open:
        screen = await last_lines(turn_queue.handle)
        raise TurnTimedOutError(turn_queue.view(turn_id), screen)


async def hand_over(turn_queue: TurnQueue, turn_id: str) -> Turn:
    turn = turn_queue.view(turn_id)
    if turn.state != "done":
        raise NoResultError(turn)
    if turn_queue.ledger.unseen == turn_id and turn.asker == turn_queue.engine.caller.session:
        with contextlib.suppress(AfError):  # the result matters more than the inbox
            handle = turn_queue.handle
            await handle.host.post(
                runner.compose(handle.host, "fleet/record", id=handle.id, kind="seen", payload="collected")
            )
    return turn


@contextlib.asynccontextmanager
async def _queued(turn_queue: TurnQueue, prompt: str) -> AsyncIterator[str]:
    """Queues a turn and gives its id. If it is undelivered when the block ends, the background process takes over."""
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
            with anyio.CancelScope(shield=True):
                await start_background_if_needed(engine.settings)


async def queue(engine: Engine, handle: SessionHandle, prompt: str) -> Turn:
    """Leaves a turn for the background process."""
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
        await follow(turn_queue, turn_id, timeout, watcher)
    return await hand_over(turn_queue, turn_id)
