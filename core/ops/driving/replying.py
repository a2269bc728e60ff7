"""Answering an agent in words, even when it shows a dialog."""

from agentfactory.core.errors import AfError
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Question
from agentfactory.core.ops.driving import answering, keys, sending
from agentfactory.core.status.dialog import same_question
from agentfactory.core.status.state import State

_REACTION = 3.0


def _is_free(state: State) -> bool:
    return not state.shows_dialog and not state.working


async def reply(engine: Engine, session: str, text: str, *, shown: Question | None) -> sending.Receipt:
    """Turns down the dialog that the user was `shown`, if it is one, then sends the text. Nothing is approved."""
    sending.check_size(text)
    agent = await find(engine, session, fresh=True)
    name, sight, asked = agent.record.name, agent.state.screen.match, agent.state.question
    if (shown or asked) and not (shown and asked and same_question(shown, asked)):
        raise answering.DialogChangedError(agent)
    if sight.dialog:
        # To turn down any other kind, such as whether to trust a folder, can end the agent.
        if sight.state not in ("permission", "question"):
            raise AfError(f"{name} takes no words at this dialog; pick one of its options, or attach")
        if not await keys.press(agent, ["Escape"], unchanged=sight.height):
            raise answering.DialogChangedError(agent)
        await keys.await_change(agent, _is_free, _REACTION)
    return await sending.send(engine, session, text)
