"""A session that ends by itself is in the inbox, with its last output, until it is dismissed."""

from agentfactory.core.alerts.text import headline, summary
from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.input import delivery
from agentfactory.core.monitor import triage
from agentfactory.core.sessions import recovery, termination
from tests.support.rig import until

JOB = r"printf 'epoch 1\rEpoch 2\n\033[31mout of memory\033[0m\n'; exit 3"


async def test_a_crash_is_an_item_for_every_reader_until_one_dismisses_it(rig):
    job = await rig.open(JOB, name="train")

    async def with_its_output():
        return [each for each in await triage.inbox(rig.engine) if "memory" in each.output]

    (item,) = await until(with_its_output)
    assert item.metadata["output"] == "Epoch 2\nout of memory"
    assert (headline(item).endswith("train has failed with code 3"), summary(item)) == (True, "out of memory")
    async with Engine(load_settings()[0]) as other:
        assert [each.id for each in await triage.inbox(other)] == [job.id]
        await triage.mark_seen(other, job.id)
        assert await triage.inbox(other) == []
    assert await triage.inbox(rig.engine) == []
    await recovery.resume(rig.engine, job.id)
    await until(with_its_output)


async def test_what_was_closed_killed_or_told_to_quit_is_no_news(here):
    closed, killed, agent = await here.open("cat"), await here.open("cat"), await here.standin()
    await termination.close(here.engine, closed.id)
    await termination.kill(here.engine, killed.id)
    await delivery.send(here.engine, agent.id, "/exit")
    await here.becomes(agent, "exited")
    assert await triage.inbox(here.engine) == []


def test_from_a_shell(sandbox):
    job = sandbox.open("echo all done", "--name", "train")
    sandbox.af("wait", job, "--for", "exited")
    assert sandbox.af("inbox").stdout.startswith("train  exited(0)")
    sandbox.af("dismiss", "train")
    assert sandbox.json("inbox") == []
