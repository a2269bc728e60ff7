"""Waiting for proof that an agent has taken the text that was submitted."""

import time
from collections.abc import Sequence

from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.input.drafts import take_back_prompt
from agentfactory.core.input.keys import press
from agentfactory.core.model.errors import AfError
from agentfactory.core.status import may_type
from agentfactory.core.status.phases import STEADY

_CONFIRM_TIMEOUT = 15.0
# If our text stays this long in the composer of an agent at rest, the key that should have queued it did
# nothing.
_LEFT_BEHIND = 1.0
_WRITING_LAG = 2.0  # how long an agent may take to write a prompt into its conversation file
_COMPOSER_LINES = 6


async def await_submission(
    handle: SessionHandle, submits: int, draft: str, submit_keys: Sequence[str]
) -> None:
    """Waits until the agent reports one more prompt than `submits`, or the text leaves its composer.

    `draft` is the checksum of the composer with our text in it, if that was seen. `submit_keys` are
    given where another key was pressed, to queue the text.
    """
    deadline, busy_at = time.monotonic() + _CONFIRM_TIMEOUT, time.monotonic()
    if not handle.is_fresh:
        await handle.refresh(fresh=True)
    while True:
        state, name = handle.state, handle.record.name
        if state.activity.submits > submits or (draft and not state.draft):
            return
        if not handle.record.live:
            if state.process.exit_code == 0:
                return  # the text was a command to quit
            raise AfError(f"{name} ended before it confirmed the text; see af logs {handle.id}")
        if time.monotonic() > deadline:
            raise AfError(
                f"{name} was given the text and Enter, but has not confirmed it;"
                f" check with af peek {handle.id} before sending it again"
            )
        if state.in_turn or not draft or state.draft != draft:
            busy_at = time.monotonic()
        elif submit_keys and time.monotonic() - busy_at > _LEFT_BEHIND:
            # The turn ended just before the key that queues, which then did nothing.
            submit_keys = () if await press(handle, submit_keys, unchanged=_COMPOSER_LINES) else submit_keys
        await handle.refresh(wait=0.25)


async def await_acceptance(handle: SessionHandle, prompt: str) -> None:
    """The user's own hooks may yet refuse a prompt that was submitted. The agent's conversation says which."""
    began = time.monotonic()
    while (state := handle.state).conversation.lacks_prompt and state.live:
        is_expected = state.in_turn and state.conversation.offset
        waited = time.monotonic() - began
        # At first, the screen may still show an earlier refusal.
        if (state.was_refused and waited > STEADY) or waited > (
            _CONFIRM_TIMEOUT if is_expected else _WRITING_LAG
        ):
            break
        await handle.refresh(wait=STEADY)
    if state.was_refused:
        why = may_type.refusal(state.activity.reply * state.conversation.refused)
        await take_back_prompt(handle, prompt)
        raise AfError(f"{handle.record.name} did not take the text, as {why}")
