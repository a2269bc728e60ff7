"""One agent's day, end to end, on the stand-in."""

from agentfactory.core.ops.driving import answering, sending
from agentfactory.core.ops.looking import waiting
from agentfactory.core.ops.sessions import ending


async def test_a_prompt_a_dialog_and_a_close(rig):
    agent = await rig.standin()
    receipt = await sending.send(rig.engine, agent.id, "RUN make")
    assert receipt.confirmed

    blocked = await waiting.wait(rig.engine, agent.id)
    assert (blocked.status, blocked.reason) == ("awaiting-input", "permission")
    assert blocked.question.options == ("Yes", "Yes, and always allow it", "No")

    assert await answering.answer(rig.engine, agent.id, "yes") == "Yes"
    assert (await rig.becomes(agent, "awaiting-input", "turn-ended")).reply == "Ran make."

    assert (await ending.close(rig.engine, agent.id)).session.exit_code == 0
    assert rig.received(agent) == ["RUN make"]
