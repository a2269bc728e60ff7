"""Answering the dialog on an agent's screen."""

import re
import time
from functools import partial

import anyio

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.input.delivery import deliver
from agentfactory.core.input.keys import await_change, leave_modes, press
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.model.session import Question
from agentfactory.core.status.dialog import same_question
from agentfactory.core.status.screen import ScreenMatch
from agentfactory.core.status.state import State

_NO = r"(?i)(no|reject|deny|decline|cancel|skip|don.t|continue without)\b"
_TICK_BOX = re.compile(r"(?:\[.\]|[•✓]) +(.*)")
_ATTEMPTS = 5
_MOST_STEPS = 20
_REDRAW = 0.3
_REACTION = 3.0


class DialogChangedError(AfError):
    """The dialog is not the one that the user was shown. Nothing was sent."""

    def __init__(self, handle: SessionHandle) -> None:
        super().__init__(f"{handle.record.name} no longer shows that dialog; nothing was sent")


def require_whole(question: Question) -> None:
    if question.partial:
        raise AfError(
            "af has only part of this request, so it will not approve it; read the rest in the agent's own"
            " view, with af attach, and answer there"
        )


def tick_box(option: str) -> str:
    """The label of an option that is one of several to tick, ticked or not. It is empty for any other option."""
    return found[1] if (found := _TICK_BOX.fullmatch(option)) else ""


def pick(question: Question, choice: str) -> int:
    """The index of the option that `N`, `yes` or `no` means. `yes` approves this request alone."""
    options = question.options
    if re.fullmatch(r"[0-9]{1,9}", choice):
        if not 1 <= int(choice) <= len(options):
            raise UsageError(f"the dialog has {len(options)} options; af inbox shows them")
        return int(choice) - 1
    if choice not in ("yes", "no"):
        raise UsageError(f"{choice!r} is not an answer; give a number, yes or no")
    if choice == "yes":
        require_whole(question)
        if question.once is None:
            raise AfError("no option is known to mean yes for this once; give a number, as af inbox shows")
        return question.once
    if not (refusals := [index for index, option in enumerate(options) if re.match(_NO, option)]):
        raise AfError("no option means a plain no; give its number, as af inbox shows")
    return refusals[0]


def _still_asked(handle: SessionHandle, question: Question) -> ScreenMatch:
    handle.require_live()
    if not (handle.state.question and same_question(handle.state.question, question)):
        raise DialogChangedError(handle)
    return handle.state.screen.match


async def _settle(handle: SessionHandle, others_keys_at: float) -> None:
    """A dialog that has just come up may ignore keys, and one that was just answered may still show."""
    ready_at = max(handle.state.screen.since + handle.harness.delivery.settle, others_keys_at + _REDRAW)
    if (pause := ready_at - time.time()) > 0:
        await anyio.sleep(min(pause, _REACTION))
        await handle.refresh(fresh=True)


async def _step_on(handle: SessionHandle) -> None:
    """Follows the rule's steps, and looks again after each key."""
    rule = handle.state.screen.match.rule
    for _ in range(_MOST_STEPS):
        before = handle.state
        if (matched := before.screen.match).rule != rule or not matched.step:
            break
        if not await press(handle, [matched.step.key], unchanged=matched.height):
            await handle.refresh(fresh=True)
        elif not await await_change(handle, partial(_moved_on, before), _REACTION):
            break
        elif not matched.step.again:
            return
    raise AfError(f"{handle.record.name}'s dialog does not follow the keys; finish it with af attach")


async def _choose(handle: SessionHandle, question: Question, index: int) -> None:
    """Enter is pressed only once the cursor has been seen on the option, since arrows can get lost."""
    name = handle.record.name
    await _settle(handle, handle.state.input.keys_at)
    for _ in range(_ATTEMPTS):
        matched, before = _still_asked(handle, question), handle.state
        if matched.step and index == len(question.options) - 1:
            return await _step_on(handle)
        if index < len(matched.shortcuts):
            keys = [matched.shortcuts[index]]
        elif matched.selected is None:
            raise AfError(f"cannot tell which option {name} has selected; answer it with af attach")
        else:
            back, forth = ("Left", "Right") if matched.sideways else ("Up", "Down")
            distance = index - matched.selected
            keys = [forth if distance > 0 else back] * abs(distance) or [matched.toggle or "Enter"]
        line = str(index + 1) if matched.has_numbers else ""
        if not (keys := await press(handle, keys, unchanged=matched.height, line=line, purpose="answer")):
            await handle.refresh(fresh=True)
            await _settle(handle, handle.state.input.keys_at)
        elif keys[0] in ("Left", "Right", "Up", "Down"):
            # A screen with no cursor on it may be only half drawn.
            await await_change(handle, lambda state: state.screen.match.selected == index, _REACTION)
        elif await await_change(handle, partial(_ticked if matched.toggle else _moved_on, before), _REACTION):
            return None
        else:
            raise AfError(f"{name} was sent the answer but still shows the dialog; see af peek {handle.id}")
    raise AfError(f"{name}'s dialog does not follow the keys, so nothing was chosen; use af attach")


def _moved_on(before: State, state: State) -> bool:
    return (state.screen.match, state.activity.phase) != (before.screen.match, before.activity.phase)


def _ticked(before: State, state: State) -> bool:
    return _moved_on(before, state) and state.screen.match.selected is not None


async def answer(engine: Engine, session: str, choice: str | int, *, shown: Question | None = None) -> str:
    """Picks an option of the dialog on screen, and returns its text. With `shown`, only of that dialog."""
    handle = await find(engine, session, fresh=True)
    handle.require_live()
    await leave_modes(handle)
    if shown:
        _still_asked(handle, shown)
    if not (question := handle.state.question):
        raise AfError(f"{handle.record.name} shows no dialog; use af send for text")
    if not handle.state.shows_dialog:
        if choice not in ("yes", "no"):
            raise AfError(
                f"{handle.record.name} asks for text, not an option; answer yes or no, or use af send"
            )
        if choice == "yes":
            require_whole(question)
        await deliver(
            engine, handle, str(choice) if re.search(r"(?i)yes/no", question.text) else str(choice)[0]
        )
        return str(choice)
    index = pick(question, str(choice))
    await _choose(handle, question, index)
    return question.options[index]
