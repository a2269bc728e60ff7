"""Stopping what an agent is doing."""

import re

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.input.keys import await_change, press
from agentfactory.core.status import may_type
from agentfactory.core.status.screen import draft_on

_REACTION = 2.0


async def _take_back_prompt(handle: SessionHandle, prompt: str) -> None:
    """Some agents put an interrupted prompt back in the composer, where it would pass for a person's draft."""
    await await_change(handle, lambda state: state.screen.match.state != "working", _REACTION)
    if handle.pane and handle.state.draft:
        typed = draft_on(handle.harness.detect, handle.screen, handle.pane.title)
        letters, wanted = (re.sub(r"\W", "", text) for text in (typed, prompt))
        if wanted and wanted[:40] in letters and await press(handle, handle.harness.clear_keys, unchanged=3):
            await await_change(handle, lambda state: not state.draft, _REACTION)


async def interrupt(engine: Engine, session: str) -> bool:
    """Presses the harness's own interrupt keys. False if a known agent had no turn to interrupt."""
    handle = await find(engine, session, fresh=True)
    handle.require_live()
    state, harness = handle.state, handle.harness
    if not may_type.may_interrupt(state, harness):
        return False
    await press(handle, harness.interrupt_keys)
    if harness.clear_keys and state.input.sent_at and not (state.draft or state.activity.queued):
        await _take_back_prompt(handle, state.activity.prompt)
    return True
