"""Delivering text to an agent: once, whole, and never into a dialog or over a draft."""

import contextlib
import re
import time
from collections.abc import Sequence

from msgspec import Struct

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.harness.schema import Delivery, Harness
from agentfactory.core.input.confirmation import await_acceptance, await_submission
from agentfactory.core.input.keymap import Bindings, bindings
from agentfactory.core.input.keys import key_arguments, leave_modes
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.shell.scripts import Reply, Value, write
from agentfactory.core.status import may_type
from agentfactory.core.status.screen import read_screen
from agentfactory.core.text.display import escape_controls, one_line

MAX_PROMPT = 4 << 20
_MOST_PIECES = 5000
# How many times, 50 ms apart, the host looks for the text in the composer.
_TEXT_POLLS, _ATTACHMENT_POLLS = 60, 200
# How many times, 20 ms apart, it checks for the first output after a paste. A plain program may never print any.
_AGENT_ECHO_POLLS, _PLAIN_ECHO_POLLS = 150, 15
# How many times, 30 ms apart, it checks for that output to stop. A long paste gets more, as it takes longer to draw.
_AGENT_SETTLE_POLLS, _PLAIN_SETTLE_POLLS, _CHARACTERS_PER_POLL = 15, 1, 2000
# How often the composer may change between a refresh and the paste before a send gives up.
_MOST_CHANGES = 10


class NotFreeError(AfError):
    """A dialog or a draft is in the way. Nothing was typed, so it is safe to try again."""


class Receipt(Struct, frozen=True):
    id: str
    name: str
    bytes: int
    confirmed: bool  # False: written, to a program that cannot say whether it took it
    queued: bool = False
    hidden: bool = False  # the program did not show the text, so af keeps no record of it


def check_size(text: str) -> None:
    if len(text.encode()) > MAX_PROMPT:
        raise UsageError(f"the text is over {MAX_PROMPT >> 20} MiB; put it in a file and name that")


def prepare(text: str, delivery: Delivery, *, literal: bool) -> str:
    """The text as it is pasted: nothing in it can act as a key."""
    text = escape_controls(re.sub(r"\r\n?", "\n", text))
    for rewrite in [*(delivery.literal if literal else []), *delivery.rewrite]:
        text = re.sub(rewrite.match, rewrite.to, text, count=1)
    return text


def _pieces(text: str, chunk: int) -> list[str]:
    """The text in lines of at most `chunk` characters, or whole if there is no limit or that makes too many."""
    whole = [text] if text else []
    if not chunk:
        return whole
    pieces = re.findall(rf"[^\n]{{1,{chunk}}}\n?|\n", text)
    return pieces if len(pieces) <= _MOST_PIECES else whole


def key_lines(keys: Sequence[str]) -> str:
    return "\n".join(map(key_arguments, keys))


def text_inputs(
    harness: Harness, text: str, pasted: str, delay: float, *, force: bool = False
) -> dict[str, Value]:
    """The inputs of the script `input/send` that are the same whenever this text is typed."""
    delivery = harness.delivery
    pieces = _pieces(pasted, delivery.chunk)
    attachments = len(re.findall(delivery.attaches, pasted)) if delivery.attaches else 0
    settle_polls = _AGENT_SETTLE_POLLS if harness.has_ready_rule else _PLAIN_SETTLE_POLLS
    return {
        "write_pieces": "".join(
            f"{write(str(index), piece)} || return\n" for index, piece in enumerate(pieces)
        ),
        "pieces": len(pieces),
        "longest_line": max(map(len, pasted.encode().split(b"\n"))),
        "is_one_line": "\n" not in pasted,
        "preview": one_line(text, 120),
        "delay": float(delay),
        "gap": delivery.gap or 0,
        "attachments": attachments,
        "text_polls": _ATTACHMENT_POLLS if attachments else _TEXT_POLLS,
        "echo_polls": _AGENT_ECHO_POLLS if harness.has_ready_rule else _PLAIN_ECHO_POLLS,
        "settle_polls": settle_polls + len(pieces) + len(pasted) // _CHARACTERS_PER_POLL,
        **may_type.text_checks(harness, pasted, force=force),
    }


def _refusal(handle: SessionHandle, obstacle: may_type.Obstacle) -> NotFreeError:
    name, question = handle.record.name, handle.state.question
    if obstacle == "draft":
        why = "holds an unsent draft; send or clear it with af attach"
    elif question:
        why = f"shows a dialog ({one_line(question.summary, 80)}); answer it with af answer or af attach"
    elif handle.state.is_unreadable:
        why = f"is unreadable: af does not know what its screen shows; see af peek {handle.id}"
    else:
        why = f"is not showing its composer; see af peek {handle.id}"
    return NotFreeError(f"{name} {why}, or give --force before the text")


async def _await_free(handle: SessionHandle, purpose: may_type.Purpose) -> None:
    await leave_modes(handle)
    began = time.monotonic()
    while may_type.is_unsettled(handle.state, handle.harness, time.time(), time.monotonic() - began):
        await handle.refresh(fresh=True, wait=0.1)
        handle.require_live()
    if obstacle := may_type.obstacle(handle.state, handle.harness, purpose):
        raise _refusal(handle, obstacle)


def _failure(handle: SessionHandle, reply: Reply, tag: str) -> AfError:
    name = handle.record.name
    match reply.word:
        case "dead":
            return AfError(f"{name} ended before the text could be submitted; see af logs {handle.id}")
        case "dialog":
            return NotFreeError(f"{name} has just opened a dialog; answer it with af answer or af attach")
        case "changed":
            return NotFreeError(f"{name}'s composer is not taking text, so nothing was typed; see af attach")
        case "dialog-after-paste":
            return AfError(
                f"{name} opened a dialog as the text was pasted, so Enter was not pressed; see af attach"
            )
        case "too-long":
            return AfError(
                f"{name} reads whole lines, which its terminal cuts at {reply.detail} bytes; send shorter ones"
            )
        case "repeated":
            return AfError(f"{tag} has already been delivered to {name}")
    return AfError(f"{name} did not show the text in its composer, so Enter was not pressed; see af attach")


async def deliver(
    engine: Engine,
    handle: SessionHandle,
    text: str,
    *,
    enter: bool = True,
    delay: float | None = None,
    force: bool = False,
    literal: bool = False,
    confirm: bool = True,
    purpose: may_type.Purpose = "text",
    tag: str = "",
    postscript: str = "",
    keys: Bindings | None = None,
) -> Receipt:
    """Pastes text into a session and submits it. The caller has just refreshed `handle`, screen included.

    Text with a `tag`, such as a turn's id, is delivered at most once, however many processes try. A `postscript`
    is af's addition to the text, and is left out where the prompt is shown. `keys` are the session's, if they have
    just been read.
    """
    check_size(text)
    harness, delivery, name = handle.harness, handle.harness.delivery, handle.record.name
    pasted = prepare(
        text + postscript, delivery if enter else Delivery(literal=delivery.literal), literal=literal
    )
    inputs = text_inputs(
        harness, text, pasted, engine.settings.send_delay if delay is None else delay, force=force
    )
    handle.require_live()
    keys, changes = keys or await bindings(handle, pasted), 0
    while True:
        handle.require_live()
        if not force:
            await _await_free(handle, purpose)
        state = handle.state
        # This goes by the turn, not the status, because `af signal` changes the status in the middle of a turn.
        busy = state.in_turn and harness.has_ready_rule
        if busy and not delivery.busy_key and not force:
            raise NotFreeError(
                f"{name} takes no text during a turn, since a dialog could take it for an answer;"
                " use af ask, which waits for the turn to end"
            )
        handle.is_fresh = False
        reply = await (handle.run_and_refresh if tag or (confirm and harness.reports_turns) else handle.run)(
            "input/send",
            number=state.input.ticket + 1,
            strict=harness.has_ready_rule and not force,
            mode=("queue" if busy else "submit") if enter else "draft",
            submit_keys=key_lines(keys.queue if busy else keys.submit),
            tag=tag,
            **inputs,
            **may_type.screen_checks(state, harness, handle.screen, force=force),
        )
        changes += reply.word == "changed"
        if reply.word not in ("overtaken", "changed") or changes > _MOST_CHANGES:
            break
        await handle.refresh(fresh=True)

    if reply.word != "written":
        raise _failure(handle, reply, tag)
    draft = read_screen(harness.detect, reply.text).draft
    # Text that was forced onto a person's draft is still the person's.
    if draft and not enter and may_type.obstacle(state, harness, "text") != "draft":
        await handle.note("drafted", draft)
    draft = draft if harness.has_ready_rule else ""
    confirmable = bool(draft) or any(rule.means == "submitted" for rule in harness.events)
    confirmed = confirm and enter and bool(text) and confirmable and state.question is None
    if confirmed:
        await await_submission(
            handle, state.activity.submits, draft, keys.submit if busy and keys.queue != keys.submit else ()
        )
        if harness.tells_refusals and not busy and not pasted.startswith(("/", "!")):
            await await_acceptance(handle, pasted)
    return Receipt(
        handle.id, name, len(text.encode()), confirmed, queued=busy and enter, hidden=reply.detail == "hidden"
    )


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
    keys: dict[str, Bindings] = {}

    async def read_keys(likely: SessionHandle) -> None:
        with contextlib.suppress(AfError):  # the send itself says what is wrong
            keys[likely.id] = await bindings(likely, prepare(text, likely.harness.delivery, literal=literal))

    handle = await find(engine, session, fresh=True, meanwhile=read_keys)
    return await deliver(
        engine, handle, text, enter=enter, delay=delay, force=force, literal=literal, keys=keys.get(handle.id)
    )
