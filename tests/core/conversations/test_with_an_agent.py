"""Turns and status by an agent's own conversation file, where its hooks mislead or are switched off."""

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.input import delivery, interrupts
from agentfactory.core.logs import screens
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import recovery, termination
from agentfactory.core.turns import delegation, results
from tests.support import filing_agent
from tests.support.rig import until


@pytest.fixture
def sandbox(sandbox):
    unmarked = filing_agent.HARNESS["conversation"]
    unmarked = unmarked | {"lines": [each for each in unmarked["lines"] if each["kind"] != "ended"]}
    sandbox.configure(
        harnesses={
            filing_agent.NAME: filing_agent.HARNESS,
            "no-end": filing_agent.HARNESS | {"events": [], "conversation": unmarked},
        }
    )
    return sandbox


async def start(rig, habits=""):
    (record := rig.work / f"record{len(list(rig.work.glob('record*')))}").touch()
    return await rig.open(
        harness="no-end" if "no-end" in habits else filing_agent.NAME,
        env={"AGENT_HOME": str(rig.work), "HABITS": habits},
        args=["--record", str(record)],
    )


async def ask(rig, agent, prompt):
    return (await delegation.ask(rig.engine, agent.id, prompt, timeout=30)).result


async def test_an_ending_that_another_hook_overrules_is_not_the_result(rig):
    agent = await start(rig)
    turn = await delegation.ask(rig.engine, agent.id, "TWICE", detach=True)

    async def has_reported_an_ending():
        return (await rig.now(agent)).reply == "a draft"

    await until(has_reported_an_ending)
    assert (await rig.now(agent)).status == "working"
    assert [each.state for each in await results.turns(rig.engine, agent.id)] == ["running"]
    (rig.work / "go-on").touch()
    assert (await results.result(rig.engine, turn.id, wait=True)).result == "the final reply"
    assert (await rig.becomes(agent, "awaiting-input", "turn-ended")).reply == "the final reply"


@pytest.mark.parametrize("habits", ["no-hooks", "no-hooks no-end"])
async def test_with_no_hooks_the_file_has_the_reply_and_no_result_file_is_asked_for(rig, habits):
    agent = await start(rig, habits)
    assert [await ask(rig, agent, f"SAY {word}") for word in ("one", "two", "two")] == ["one", "two", "two"]
    assert rig.received(agent) == ["SAY one", "SAY two", "SAY two"]
    assert (await rig.becomes(agent, "awaiting-input", "turn-ended")).reply == "two"
    with pytest.raises(delegation.NoResultError, match="failed: API Error: 400"):
        await ask(rig, agent, "ERR")


@pytest.mark.parametrize("habits", ["", "no-hooks"])
async def test_a_file_that_moves_in_mid_turn_is_followed(here, habits):
    assert await ask(here, await start(here, habits), "MOVE") == "Echo: MOVE"


async def test_a_reply_longer_than_one_reading_comes_whole(rig):
    agent = await start(rig, "no-hooks")
    assert await ask(rig, agent, "SH seq 200000") == "\n".join(map(str, range(1, 200001)))


@pytest.mark.parametrize("habits", ["", "no-hooks", "no-hooks no-end"])
async def test_a_result_that_nobody_watched_outlasts_later_prompts_and_a_resume(here, habits):
    agent = await start(here, habits)
    turn = await delegation.ask(here.engine, agent.id, "SILENT 0.5", detach=True)
    await here.shows(agent, "Finished thinking.")
    await delivery.send(here.engine, agent.id, "SAY later")
    await here.shows(agent, "● later")
    await termination.close(here.engine, agent.id)
    await recovery.resume(here.engine, agent.id)
    assert (await results.result(here.engine, turn.id)).result == "Finished thinking."


async def test_a_new_conversation_is_followed_and_never_a_neighbours(rig):
    agent, neighbour = await start(rig, "no-hooks no-end"), await start(rig, "no-hooks no-end")
    for each in (agent, neighbour):
        await ask(rig, each, "SAY before")
    first = (await rig.now(agent)).metadata["conversation"]
    for each in (agent, neighbour):
        await delivery.send(rig.engine, each.id, "/clear")
    await delivery.send(rig.engine, neighbour.id, "SH echo $AF_SESSION_ID next door")
    await rig.shows(neighbour, f"{neighbour.id} next door")
    assert await ask(rig, agent, "SH echo $AF_SESSION_ID") == agent.id
    second = (await rig.now(agent)).metadata["conversation"]
    assert first != second == rig.received(agent, "conversation")[-1]
    await termination.close(rig.engine, agent.id)
    assert second in (await recovery.resume(rig.engine, agent.id)).command


@pytest.mark.parametrize("give", [delivery.send, delegation.ask])
async def test_a_prompt_that_a_hook_refuses_is_an_error_and_leaves_no_draft(rig, give):
    agent = await start(rig)
    with pytest.raises(AfError, match="a hook refused the prompt: not allowed"):
        await give(rig.engine, agent.id, "SAY FORBIDDEN")
    assert (await rig.now(agent)).reason == "error"
    assert await ask(rig, agent, "SAY allowed") == "allowed"


async def test_a_rebound_submit_key_is_pressed_in_place_of_enter(rig):
    agent = await start(rig)
    (rig.work / "keys.json").write_text('// "submit": "ctrl+k"\n{"submit": "ctrl+j"}')
    assert await ask(rig, agent, "SAY arrived") == "arrived"
    assert (await termination.close(rig.engine, agent.id)).session.exit_code == 0


async def test_one_interrupt_stops_a_turn_in_insert_mode(here):
    agent = await start(here, "vim")
    await delivery.send(here.engine, agent.id, "SILENT 600")
    assert await interrupts.interrupt(here.engine, agent.id)
    assert (await here.now(agent)).reason == "turn-ended"


async def test_an_interrupt_that_stops_nothing_says_so(here, monkeypatch):
    monkeypatch.setattr(interrupts, "_STOPPING", 0.3)
    agent = await start(here, "stubborn")
    await delivery.send(here.engine, agent.id, "SILENT 600")
    with pytest.raises(AfError, match="its turn goes on"):
        await interrupts.interrupt(here.engine, agent.id)


async def test_a_refused_prompt_that_a_person_has_added_to_is_left_alone(here):
    agent = await start(here)
    turn = await delegation.ask(here.engine, agent.id, "SAY FORBIDDEN " + "word " * 12, detach=True)
    await here.shows(agent, "Refused")
    here.tmux("send-keys", "-t", f"=af-{agent.id}:", "-l", "mine")
    await here.shows(agent, "word mine")
    with pytest.raises(AfError, match="refused"):
        await results.result(here.engine, turn.id, wait=True)
    assert "word mine" in await screens.peek(here.engine, agent.id)


async def test_a_faulty_script_for_finding_the_file_breaks_no_status(sandbox, here):
    here.engine.catalog.get(filing_agent.NAME).conversation.find = "if ("
    agent = await start(here, "no-hooks")
    await delivery.send(here.engine, agent.id, "SILENT 1")
    await here.becomes(agent, "awaiting-input", "turn-ended")
    assert here.host_sessions.records[agent.id].state.conversation.searches


async def test_an_agent_with_no_safe_key_takes_no_text_during_a_turn(here):
    here.engine.catalog.get(filing_agent.NAME).delivery.busy_key = ""
    agent = await start(here)
    await delivery.send(here.engine, agent.id, "TWICE")
    with pytest.raises(delivery.NotFreeError, match="use af ask"):
        await delivery.send(here.engine, agent.id, "SAY sent")
    (here.work / "go-on").touch()
    assert await ask(here, agent, "SAY asked") == "asked"
    assert here.received(agent) == ["TWICE", "SAY asked"]


async def test_a_turn_that_nothing_reported_and_nobody_watched_counts(here):
    agent = await here.open(
        harness="no-end", env={"AGENT_HOME": str(here.work), "HABITS": "no-hooks"}, args=["SAY hi"]
    )
    await until(lambda: any("ended" in path.read_text() for path in here.work.glob("*.jsonl")))
    async with Engine(load_settings()[0], in_memory=True) as other:

        async def has_the_reply():
            return (await overview.session(other, agent.id)).reply == "hi"

        await until(has_the_reply)
