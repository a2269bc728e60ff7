"""Delivering text to an agent: once, whole, and never into a dialog or over a draft."""

import re
import time

from msgspec import Struct

from agentfactory.core.errors import AfError, UsageError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.harness.schema import Delivery, Harness
from agentfactory.core.ops.driving.keys import key_arguments, press
from agentfactory.core.scripts import Reply, write
from agentfactory.core.status.events import HOOK
from agentfactory.core.status.screen import read_screen
from agentfactory.core.text import inert, one_line

MAX_PROMPT = 4 << 20
_CONFIRM_TIMEOUT = 15.0
_REACTION = 2.0  # how long an agent may take to begin the turn of the last send
_REDRAW = 4.0  # how long its screen may be out of date, or between two views
_LEFT_BEHIND = 1.0  # how long text stays in the composer of a resting agent before its key counts as ignored
_COMPOSER_LINES = 6
_MOST_PIECES = 5000


class NotFreeError(AfError):
    """A dialog or a draft is in the way. Nothing was typed, so it is safe to try again."""


class Receipt(Struct, frozen=True):
    id: str
    name: str
    bytes: int
    confirmed: bool  # False: written, to a program that cannot say whether it took it
    queued: bool = False


def check_size(text: str) -> None:
    if len(text.encode()) > MAX_PROMPT:
        raise UsageError(f"the text is over {MAX_PROMPT >> 20} MiB; put it in a file and name that")


def prepare(text: str, delivery: Delivery, *, literal: bool) -> str:
    """The text as it is pasted: nothing in it can act as a key."""
    text = inert(re.sub(r"\r\n?", "\n", text))
    for rewrite in [*(delivery.literal if literal else []), *delivery.rewrite]:
        text = re.sub(rewrite.match, rewrite.to, text, count=1)
    return text


def _pieces(text: str, chunk: int) -> list[str]:
    pieces = re.findall(rf"[^\n]{{1,{chunk}}}\n?|\n", text) if chunk else []
    return [text] if text and not 0 < len(pieces) <= _MOST_PIECES else pieces


def _blocking_hooks(harness: Harness) -> str:
    """The start of each event that announces a dialog, one to a line."""
    names = {rule.event for rule in harness.events if rule.means in ("permission", "question")}
    return "\n".join(f" {HOOK}{name} " for name in sorted(names))


def _obstacle(agent: Agent, text: str) -> str:
    state, name = agent.state, agent.record.name
    sight = state.sight
    if sight.dialog and sight.question:
        asked = one_line(sight.question.text, 80)
        return f"{name} shows a dialog ({asked}); answer it with af answer or af attach, or give --force"
    if sight.covered or (state.verdict.reason in ("permission", "question") and not sight.question):
        return f"{name} is not showing its composer; see af peek {agent.id}, or give --force"
    if sight.draft and not state.own_draft and text:
        return f"{name} holds an unsent draft; send or clear it with af attach, or give --force"
    return ""


def _is_unsettled(agent: Agent, obstacle: str, waited: float) -> bool:
    """Whether what the screen shows is about to change."""
    state, known = agent.state, agent.harness.has_ready_rule
    if state.sending:
        return known or bool(obstacle)
    if state.sight.dialog:
        return False
    if known and state.verdict.status == "starting":
        return True
    taking = known and state.unanswered and state.verdict.status != "working"
    since_send = time.time() - state.sent_at
    if taking and since_send < _REACTION:
        return True
    if state.sight.draft and not state.own_draft and since_send < _REDRAW:
        return True
    # The screen may know of an interrupt before the status does.
    return (state.sight.covered or (state.in_turn and state.sight.certain)) and waited < _REDRAW


async def _await_free(agent: Agent, text: str) -> None:
    began = time.monotonic()
    while True:
        agent.require_live()
        obstacle = _obstacle(agent, text)
        if not _is_unsettled(agent, obstacle, time.monotonic() - began):
            break
        await agent.look(fresh=True, wait=0.1)
    if obstacle:
        raise NotFreeError(obstacle)


async def _await_submission(agent: Agent, submits: int, was_drafted: bool, queue_key: bool) -> None:
    deadline, busy_at = time.monotonic() + _CONFIRM_TIMEOUT, time.monotonic()
    await agent.look(fresh=True)
    while agent.state.submits <= submits and not (was_drafted and not agent.state.sight.draft):
        state, name = agent.state, agent.record.name
        if not agent.record.live:
            if state.exit_code == 0:
                return  # the text was a command to quit
            raise AfError(f"{name} ended before it confirmed the text; see af logs {agent.id}")
        if time.monotonic() > deadline:
            raise AfError(
                f"{name} was given the text and Enter, but has not confirmed it;"
                f" check with af peek {agent.id} before sending it again"
            )
        if state.in_turn or not state.sight.draft:
            busy_at = time.monotonic()
        elif queue_key and time.monotonic() - busy_at > _LEFT_BEHIND:
            # The turn ended just before the key that queues, which then did nothing.
            queue_key = not await press(agent, ["Enter"], unchanged=_COMPOSER_LINES)
        await agent.look(wait=0.25)


def _check_written(agent: Agent, reply: Reply, tag: str) -> None:
    name = agent.record.name
    match reply.word:
        case "dead":
            raise AfError(f"{name} ended before the text could be submitted; see af logs {agent.id}")
        case "dialog":
            raise NotFreeError(f"{name} has just opened a dialog; answer it with af answer or af attach")
        case "dialog-after-paste":
            raise AfError(
                f"{name} opened a dialog as the text was pasted, so Enter was not pressed; see af attach"
            )
        case "too-long":
            raise AfError(
                f"{name} reads whole lines, which its terminal cuts at {reply.detail} bytes; send shorter ones"
            )
        case "repeated":
            raise AfError(f"{tag} has already been delivered to {name}")


async def deliver(
    engine: Engine,
    agent: Agent,
    text: str,
    *,
    enter: bool = True,
    delay: float | None = None,
    force: bool = False,
    literal: bool = False,
    confirm: bool = True,
    tag: str = "",
    postscript: str = "",
) -> Receipt:
    """For an agent that was just looked at afresh. A `tag` is delivered at most once, whoever tries.

    A `postscript` is af's own, and is left out where the prompt is shown.
    """
    check_size(text)
    harness, delivery, name = agent.harness, agent.harness.delivery, agent.record.name
    pasted = prepare(
        text + postscript, delivery if enter else Delivery(literal=delivery.literal), literal=literal
    )
    pieces = _pieces(pasted, delivery.chunk)
    writes = "".join(f"{write(str(index), piece)} || return\n" for index, piece in enumerate(pieces))
    while True:
        agent.require_live()
        if not force:
            await _await_free(agent, text)
        state = agent.state
        # An agent that has signalled is still in its turn.
        busy = state.in_turn and harness.has_ready_rule
        reply = await agent.run(
            "driving/send",
            write_pieces=writes,
            number=state.sends + 1,
            strict=harness.has_ready_rule and not force,
            pieces=len(pieces),
            longest_line=max(map(len, pasted.encode().split(b"\n"))),
            mode=("queue" if busy else "submit") if enter else "draft",
            preview=one_line(text, 120),
            submit_key=key_arguments(delivery.busy_key if busy else "Enter"),
            delay=float(engine.settings.send_delay if delay is None else delay),
            gap=delivery.gap or 0,
            echo_polls=150 if harness.has_ready_rule else 15,
            settle_polls=(15 if harness.has_ready_rule else 1) + len(pieces) + len(pasted) // 2000,
            guard="" if force else delivery.guard,
            blocking_hooks="" if force else _blocking_hooks(harness),
            events_offset=state.events_offset,
            guard_lines=delivery.guard_lines,
            tag=tag,
        )
        if reply.word != "overtaken":
            break
        await agent.look(fresh=True)

    _check_written(agent, reply, tag)
    was_drafted = harness.has_ready_rule and read_screen(harness.detect, reply.text).draft
    confirmable = any(rule.means == "submitted" for rule in harness.events) or was_drafted
    confirmed = confirm and enter and bool(text) and confirmable and state.sight.question is None
    if confirmed:
        await _await_submission(agent, state.submits, was_drafted, busy and delivery.busy_key != "Enter")
    return Receipt(agent.id, name, len(text.encode()), confirmed, busy and enter)


async def send(
    engine: Engine,
    session: str,
    text: str,
    *,
    enter: bool = True,
    delay: float | None = None,
    force: bool = False,
    literal: bool = False,
) -> Receipt:
    """Pastes text into a session and submits it. With `literal`, `!cmd` and `/cmd` reach the model as text."""
    agent = await find(engine, session, fresh=True)
    return await deliver(engine, agent, text, enter=enter, delay=delay, force=force, literal=literal)
