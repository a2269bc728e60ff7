"""Answering an agent in words, even when it shows a dialog."""

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.input import answers, delivery, keys
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Question
from agentfactory.core.status.dialog import same_question
from agentfactory.core.status.state import State

_REACTION = 3.0


def _is_free(state: State) -> bool:
    return not state.shows_dialog and not state.working


async def reply(engine: Engine, session: str, text: str, *, shown: Question | None) -> delivery.Receipt:
    """Turns down the dialog that the user was `shown`, if it is one, then sends the text. Nothing is approved."""
    delivery.check_size(text)
    handle = await find(engine, session, fresh=True)
    await keys.leave_modes(handle)
    name, matched, asked = handle.record.name, handle.state.screen.match, handle.state.question
    if (shown or asked) and not (shown and asked and same_question(shown, asked)):
        raise answers.DialogChangedError(handle)
    if matched.dialog:
        # To turn down any other kind, such as whether to trust a folder, can end the agent.
        if matched.state not in ("permission", "question"):
            raise AfError(f"{name} takes no words at this dialog; pick one of its options, or attach")
        if not await keys.press(handle, ["Escape"], unchanged=matched.height):
            raise answers.DialogChangedError(handle)
        await keys.await_change(handle, _is_free, _REACTION)
    return await delivery.send(engine, session, text)
