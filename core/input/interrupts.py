"""Stopping what an agent is doing."""

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.input.drafts import take_back_prompt
from agentfactory.core.input.keymap import bindings
from agentfactory.core.input.keys import await_change, press
from agentfactory.core.model.errors import AfError
from agentfactory.core.status import may_type
from agentfactory.core.status.state import State

_STOPPING = 5.0  # how long an agent may take to stop


async def interrupt(engine: Engine, session: str) -> bool:
    """Presses the harness's own interrupt keys. False if a known agent had no turn to interrupt.

    It is an error if a known agent's turn goes on.
    """
    handle = await find(engine, session, fresh=True)
    handle.require_live()
    before, harness = handle.state, handle.harness
    if not may_type.may_interrupt(before, harness):
        return False
    keys = (await bindings(handle)).interrupt
    if before.draft and keys == harness.clear_keys:
        raise AfError(
            f"{handle.record.name} holds an unsent draft, which its interrupt key would erase; use af attach"
        )
    await press(handle, [*before.screen.match.before_interrupt, *keys], purpose="interrupt")

    def has_stopped(state: State) -> bool:
        # A prompt that was queued may start a turn of its own at once.
        is_next_turn = (
            state.activity.queued < before.activity.queued or state.activity.submits > before.activity.submits
        )
        return not state.in_turn or is_next_turn

    if harness.is_known and before.in_turn and not await await_change(handle, has_stopped, _STOPPING):
        raise AfError(
            f"{handle.record.name} was sent its interrupt keys, but its turn goes on; see af peek {handle.id}"
        )
    if before.input.sent_at and not (before.draft or before.activity.queued):
        await take_back_prompt(handle, before.activity.prompt)
    return True
