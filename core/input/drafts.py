"""Clearing af's own text out of a composer."""

import re

from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.input.keys import await_change, press
from agentfactory.core.status.screen import draft_on
from agentfactory.core.status.state import State
from agentfactory.core.status.styles import last_lines

_REACTION = 2.0
_WARNING_LASTS = 4.0
_FOOTER_LINES = 8
_ATTEMPTS = 4


def _is_only(composer: str, prompt: str) -> bool:
    """Whether the composer holds this prompt, or the part of it that fits, with nothing that a person has added."""
    letters, wanted = (re.sub(r"(?m)^.*──.*$|\W", "", text) for text in (composer, prompt))
    is_cut_short = prompt.endswith("…") and letters.startswith(wanted)
    return bool(letters) and (letters in wanted or is_cut_short)


async def take_back_prompt(handle: SessionHandle, prompt: str) -> None:
    """Some agents put an interrupted or refused prompt back in the composer, where it would pass for a person's draft."""
    if not (handle.harness.clear_keys and handle.record.live):
        return

    def is_safe(state: State) -> bool:
        warning = re.search(handle.harness.detect.quit_warning, last_lines(handle.screen, _FOOTER_LINES))
        return state.screen.match.state != "working" and not warning

    for _ in range(_ATTEMPTS):  # the footer may change just after the text has come back
        if not (await await_change(handle, is_safe, _WARNING_LASTS) and handle.pane and handle.state.draft):
            return
        typed = draft_on(handle.harness.detect, handle.screen, handle.pane.title)
        if not _is_only(typed, prompt):
            return
        if await press(handle, handle.harness.clear_keys, unchanged=_FOOTER_LINES):
            await await_change(handle, lambda state: not state.draft, _REACTION)
            return
