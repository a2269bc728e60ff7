"""Turns of an agent that has no hooks."""

import pytest

from agentfactory.core.model.session import MAX_RESULT
from agentfactory.core.turns import delegation, results
from agentfactory.core.turns.delegation import NoResultError
from tests.support.rig import until

# Runs each prompt as a command, with the paths from the line after it.
AGENT = r"""
while read -r task && read -r line; do
    result=/${line#* /}; result=${result%% and *}; done=/${line##* /}
    eval "$task"
done
"""


@pytest.fixture(autouse=True)
def impatient(sandbox):
    sandbox.configure(idle_threshold="200ms")


async def test_the_file_is_the_result_and_is_new_for_each_turn(rig):
    agent = await rig.open(AGENT)
    first = await delegation.ask(rig.engine, agent.id, r'printf "a\n\n é \n" >"$result"; touch "$done"')
    second = await delegation.ask(rig.engine, agent.id, 'touch "$done"')
    third = await delegation.ask(
        rig.engine, agent.id, 'echo kept >"$result"; af signal "$AF_SESSION_ID" done'
    )
    assert [turn.result for turn in (first, second, third)] == ["a\n\n é ", "", "kept"]
    assert (await rig.now(agent)).doing == third.prompt


async def test_silence_is_reported_and_ends_nothing(rig):
    agent = await rig.open(AGENT)
    task = (
        'echo half >"$result"; until [ -e go ]; do sleep 0.05; done; echo all >"$result"; touch "$done"; exit'
    )
    turn = await delegation.ask(rig.engine, agent.id, task, detach=True)

    async def quiet():
        return (await results.turns(rig.engine, agent.id))[0].state == "quiet"

    await until(quiet)
    (rig.work / "go").touch()
    await rig.becomes(agent, "exited")
    assert (await results.result(rig.engine, turn.id)).result == "all"


async def test_a_result_past_the_limit_is_refused(rig):
    agent = await rig.open(AGENT)
    with pytest.raises(NoResultError, match="over 8 MiB"):
        await delegation.ask(
            rig.engine, agent.id, f'yes | head -c {MAX_RESULT + 1} >"$result"; touch "$done"'
        )
