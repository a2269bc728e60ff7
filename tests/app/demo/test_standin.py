"""One agent's day, end to end, on the stand-in."""

from agentfactory.core.input import answers, delivery
from agentfactory.core.monitor import waits
from agentfactory.core.sessions import termination


async def test_a_prompt_a_dialog_and_a_close(rig):
    agent = await rig.standin()
    receipt = await delivery.send(rig.engine, agent.id, "RUN make")
    assert receipt.confirmed

    blocked = await waits.wait(rig.engine, agent.id)
    assert (blocked.status, blocked.reason) == ("awaiting-input", "permission")
    assert blocked.question.options == ("Yes", "Yes, and always allow it", "No")

    assert await answers.answer(rig.engine, agent.id, "yes") == "Yes"
    assert (await rig.becomes(agent, "awaiting-input", "turn-ended")).reply == "Ran make."

    assert (await termination.close(rig.engine, agent.id)).session.exit_code == 0
    assert rig.received(agent) == ["RUN make"]
