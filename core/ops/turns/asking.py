"""Handing a task to an agent, and getting that task's answer."""

import contextlib
import os
import re
from collections.abc import AsyncIterator, Callable

import anyio

from agentfactory.core.errors import (
    AfError,
    NotFoundError,
    SetupError,
    TimedOutError,
    UnreachableError,
    UsageError,
)
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.ops.driving.sending import check_size
from agentfactory.core.ops.looking import listing, screens
from agentfactory.core.ops.turns.desk import Desk
from agentfactory.core.ops.turns.errands import Errand, Errands, carry_on
from agentfactory.core.status.styles import plain
from agentfactory.core.text import inert
from agentfactory.core.turns.ledger import Request
from agentfactory.core.turns.turn import Turn

Watcher = Callable[[Turn], object]
_TURN_ID = r"([a-z0-9]{6})\.[a-z0-9]+"
_SCREEN_LINES, _SCREEN_PATIENCE = 15, 2.0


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


def _errands(engine: Engine) -> Errands:
    return Errands(engine.settings.data_dir, engine.settings.socket)


async def _last_lines(agent: Agent) -> str:
    """Nothing, if the host does not answer: the caller must still learn the turn's id."""
    with contextlib.suppress(SetupError), anyio.move_on_after(_SCREEN_PATIENCE):
        await agent.look(fresh=True)
        lines = inert(plain(await screens.last_screen(agent))).split("\n")
        return "\n".join([line for line in lines if line.strip()][-_SCREEN_LINES:])
    return ""


async def _follow(desk: Desk, turn_id: str, timeout: float | None, watcher: Watcher | None) -> None:
    """Until the turn ends. A host that drops out is waited for, since the turn goes on there."""
    turns, told = desk.ledger.turns, None
    errand: Errand | None = Errand(turn_id, desk.agent.site.host.name)
    with anyio.move_on_after(timeout):
        while turns[turn_id].open:
            try:
                await desk.settle()
                if turns[turn_id].state == "queued":
                    await desk.deliver_next(own=[turn_id])
                if errand and turns[turn_id].state != "queued":
                    _errands(desk.engine).drop(errand)
                    errand = None
                if turns[turn_id].open:
                    now = desk.view(turn_id)
                    if watcher and told != (now.state, now.detail):
                        watcher(now)
                    told = (now.state, now.detail)
                    await desk.pause()
            except UnreachableError:
                await anyio.sleep(1)
    if turns[turn_id].open:
        screen = await _last_lines(desk.agent)
        raise TurnTimedOutError(desk.view(turn_id), screen)


async def _hand_over(desk: Desk, turn_id: str) -> Turn:
    turn = desk.view(turn_id)
    if turn.state != "done":
        raise NoResultError(turn)
    if desk.ledger.unseen == turn_id and turn.asker == desk.engine.caller.session:
        with contextlib.suppress(AfError):  # the result matters more than the inbox
            await desk.agent.note("seen", "collected")
    return turn


@contextlib.asynccontextmanager
async def _queued(desk: Desk, prompt: str) -> AsyncIterator[str]:
    """Queues a turn and gives its id. If it is undelivered when the block ends, a courier takes over."""
    engine, errands = desk.engine, _errands(desk.engine)
    errand = Errand(f"{desk.agent.id}.{os.urandom(4).hex()}", desk.agent.site.host.name)
    try:
        with errands.attending(errand):
            await desk.queue(Request(errand.turn, prompt, engine.caller.session))
            yield errand.turn
    except SetupError as error:
        # The host may have the turn, and a caller who simply asked again would have the task done twice.
        raise type(error)(f"{error}; before asking again, see af result {errand.turn}") from None
    finally:
        if (known := desk.ledger.turns.get(errand.turn)) and known.state != "queued":
            errands.drop(errand)
        else:
            carry_on(engine.settings)


async def queue(engine: Engine, agent: Agent, prompt: str) -> Turn:
    """Leaves a turn for the courier."""
    desk = Desk(engine, agent)
    async with _queued(desk, prompt) as turn_id:
        return desk.view(turn_id)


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
    agent = await find(engine, session, timeout=timeout)
    if agent.id == engine.caller.session:
        raise UsageError("a session cannot ask itself, as it would wait for ever; do the task here")
    agent.require_live()
    if agent.state.question and agent.state.question.secret:
        raise AfError(
            f"{agent.record.name} is asking for a password, and a turn's prompt is stored; give it with af send"
        )
    if detach:
        return await queue(engine, agent, prompt)
    desk = Desk(engine, agent)
    async with _queued(desk, prompt) as turn_id:
        await _follow(desk, turn_id, timeout, watcher)
    return await _hand_over(desk, turn_id)


async def _settled(engine: Engine, agent: Agent) -> Desk:
    desk = Desk(engine, agent)
    await desk.settle()
    return desk


async def _locate(
    engine: Engine, reference: str, *, or_session: bool, timeout: float | None = None
) -> tuple[Desk, str]:
    kind = "turn or session" if or_session else "turn"
    unknown = NotFoundError(f"no {kind} {reference!r}; af turns lists them")
    if parts := re.fullmatch(_TURN_ID, reference):
        with contextlib.suppress(NotFoundError):
            desk = await _settled(engine, await find(engine, parts[1], timeout=timeout))
            if reference in desk.ledger.turns:
                return desk, reference
    if not or_session:
        raise unknown
    try:
        desk = await _settled(engine, await find(engine, reference, timeout=timeout))
    except NotFoundError:
        raise unknown from None
    if not desk.ledger.turns:
        raise NotFoundError(f"{desk.agent.record.name} has had no turns; give it one with af ask")
    return desk, next(reversed(desk.ledger.turns))


async def result(
    engine: Engine,
    turn: str,
    *,
    wait: bool = False,
    timeout: float | None = None,
    watcher: Watcher | None = None,
) -> Turn:
    """A turn with its result, by its id or as a session's latest. With none, it raises NoResultError."""
    desk, turn_id = await _locate(engine, turn, or_session=True, timeout=timeout)
    if wait:
        await _follow(desk, turn_id, timeout, watcher)
    return await _hand_over(desk, turn_id)


async def turns(engine: Engine, session: str | None = None) -> list[Turn]:
    """One session's turns, or those of all sessions on the hosts that answer. Oldest first."""

    async def of(agent: Agent) -> list[Turn]:
        desk = await _settled(engine, agent)
        return [desk.view(each) for each in desk.ledger.turns]

    if session is not None:
        return await of(await find(engine, session))
    everyone = [Agent(engine.site(each.host), each.id) for each in await listing.status(engine, all=True)]
    found = await gather(
        of, [agent for agent in everyone if agent.state.input.had_turns and not agent.site.problem]
    )
    return sorted((turn for some in found for turn in some), key=lambda turn: turn.asked_at)


async def cancel(engine: Engine, turn: str) -> Turn:
    """Withdraws a turn, unless it has ended. Work that has begun is not interrupted."""
    desk, turn_id = await _locate(engine, turn, or_session=False)
    if desk.ledger.turns[turn_id].open:
        await desk.agent.run("turns/cancel", turn=turn_id)
        await desk.read()
    return desk.view(turn_id)
