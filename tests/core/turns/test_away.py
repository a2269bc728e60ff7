"""A host works through its queue with no af to deliver it. Sessions share a test, since each turn takes seconds."""

import tempfile
from pathlib import Path

import pytest

from agentfactory.app.demo.harness import HARNESS
from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.input import answers, delivery, keys
from agentfactory.core.sessions import termination
from agentfactory.core.turns import results
from tests.support import filing_agent
from tests.support.rig import Rig, until
from tests.support.sandbox import TMUX, is_running
from tests.support.shut import queue

# Its hooks give no reply, as Codex's give none for a turn that a hook refused.
UNHELPFUL = filing_agent.HARNESS | {
    "events": [
        {"event": "submit", "means": "submitted", "file": "file"},
        {"event": "stop", "means": "note", "file": "file"},
    ]
}
BY_FILE = HARNESS | {"events": [], "away": HARNESS["away"] | {"signs": HARNESS["away"]["signs"][-1:]}}


@pytest.fixture
async def away(sandbox, remote):
    sandbox.configure(harnesses={"filing": filing_agent.HARNESS, "unhelpful": UNHELPFUL, "by-file": BY_FILE})
    async with Engine(load_settings()[0]) as engine:
        yield Rig(sandbox, engine, remote.name, remote)


async def start(rig, harness):
    home = Path(tempfile.mkdtemp(dir=rig.sandbox.root))
    (home / "record").touch()
    return home, await rig.open(
        harness=harness, args=["--record", str(home / "record")], env={"AGENT_HOME": str(home)}
    )


def folder(rig, agent):
    return rig.data / "sessions" / agent.id


async def outcomes(rig, agent):
    return [each.result or each.state for each in await results.turns(rig.engine, agent.id)]


async def rounds_pass(rig):
    """Until the host has delivered a turn to a new agent, which takes it longer than for one that is free already."""
    other = await rig.standin()
    await queue(rig.engine, other.id, "SAY it")
    await until(lambda: rig.received(other))


async def in_order_but_for_the_cancelled(rig):
    agent = await rig.standin()
    _, second, _ = await queue(rig.engine, agent.id, "SAY it's\n$one.", "SAY two", "!three")
    await results.cancel(rig.engine, second)
    await until(lambda: rig.received(agent) == ["SAY it's\n$one.", " !three"])
    await results.result(rig.engine, agent.id, wait=True)
    assert await outcomes(rig, agent) == ["it's\n$one.", "cancelled", "Echo:  !three"]
    await until(lambda: not [*folder(rig, agent).glob("watcher"), *folder(rig, agent).glob("turns/*")])


async def each_result_from_the_conversation(rig):
    _, agent = await start(rig, "unhelpful")
    first, _ = await queue(rig.engine, agent.id, "SAY one", "SAY two")
    await until(lambda: len(rig.received(agent)) == 2)
    assert (await results.result(rig.engine, agent.id, wait=True)).result == "two"
    async with Engine(load_settings()[0]) as other:
        assert (await results.result(other, first)).result == "one"


async def each_result_from_its_file(rig):
    _, agent = await start(rig, "by-file")
    first, _ = await queue(rig.engine, agent.id, "one", "two")
    await until(lambda: rig.received(agent))
    (folder(rig, agent) / f"turns/{first}.result").write_text("filed")
    (folder(rig, agent) / f"turns/{first}.done").touch()
    await until(lambda: len(rig.received(agent)) == 2)
    assert (await results.result(rig.engine, first)).result == "filed"


async def with_a_rebound_key(rig):
    home, agent = await start(rig, "filing")
    (home / "keys.json").write_text('{"submit": "ctrl+j"}')
    await queue(rig.engine, agent.id, "SAY one")
    await until(lambda: rig.received(agent) == ["SAY one"])


async def only_once_nothing_is_in_the_way(rig):
    home, overruled = await start(rig, "filing")
    trust, dialog, draft, attached, failed, killed, old = await gather(
        lambda args: rig.standin(*args), [["--trust"], *[[]] * 6]
    )
    (folder(rig, old) / "watch.sh").unlink()  # as one that 0.5.0 opened
    rig.sandbox.terminal(f"{TMUX} -L {rig.remote.socket} attach -t af-{attached.id}").shows("Stand-in")

    async def obstruct(pair):
        agent, text = pair
        await delivery.send(rig.engine, agent.id, text, enter=agent is not draft)

    await gather(
        obstruct,
        [(overruled, "TWICE"), (dialog, "RUN x"), (draft, "mine"), (failed, "LIMIT"), (killed, "PONDER")],
    )
    everyone = [overruled, trust, dialog, draft, attached, failed, killed, old]
    await gather(lambda agent: queue(rig.engine, agent.id, "SAY next"), everyone)
    await rounds_pass(rig)
    assert [
        each.name for each in everyone if "delivering" in (folder(rig, each) / "events").read_text()
    ] == []

    watcher = int((folder(rig, killed) / "watcher").read_text())
    await termination.kill(rig.engine, killed.id)
    await until(lambda: not is_running(watcher))
    assert not [*folder(rig, killed).glob("turns/*"), *folder(rig, old).glob("turns/*")]

    rig.tmux("detach-client", "-s", f"af-{attached.id}")
    (home / "go-on").touch()
    await answers.answer(rig.engine, trust.id, 2)
    await answers.answer(rig.engine, dialog.id, "yes")
    await keys.key(rig.engine, draft.id, "C-u")
    await until(lambda: all(rig.received(each)[-1:] == ["SAY next"] for each in everyone[:5]))
    assert rig.received(failed) == ["LIMIT"]
    assert (await results.result(rig.engine, old.id, wait=True)).result == "next"


async def test_a_host_delivers_turns_by_itself(away):
    scenes = [
        in_order_but_for_the_cancelled,
        each_result_from_the_conversation,
        each_result_from_its_file,
        with_a_rebound_key,
        only_once_nothing_is_in_the_way,
    ]
    await gather(lambda scene: scene(away), scenes)
