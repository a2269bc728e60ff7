"""Turns on the stand-in, whose hooks carry its replies."""

import os
import signal

import anyio
import pytest

import agentfactory
from agentfactory.app.demo.harness import NAME
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.input import answers, delivery, interrupts
from agentfactory.core.model.errors import AfError, NotFoundError, UsageError
from agentfactory.core.monitor import triage
from agentfactory.core.sessions import termination
from agentfactory.core.turns import delegation, results
from agentfactory.core.turns.delegation import NoResultError, TurnTimedOutError
from tests.support.remote import Remote
from tests.support.rig import until


async def reaches(rig, turn, state, detail=""):
    async def matches():
        [now] = [each for each in await results.turns(rig.engine, turn.session) if each.id == turn.id]
        return now if now.state == state and detail in now.detail else None

    return await until(matches)


async def detached(rig, agent, prompt):
    return await delegation.ask(rig.engine, agent.id, prompt, detach=True)


async def outcome(rig, turn):
    with pytest.raises(NoResultError) as raised:
        await results.result(rig.engine, turn.id, wait=True)
    return raised.value.turn


async def test_each_turn_gets_its_own_answer_and_raises_no_alert(rig):
    agent = await rig.standin()
    first = await delegation.ask(rig.engine, agent.id, "SAY one")
    second = await delegation.ask(rig.engine, agent.id, "SAY two\n  héllo 世界")
    assert (first.result, second.result) == ("one", "two\n  héllo 世界")
    assert await results.result(rig.engine, first.id) == first
    assert await results.result(rig.engine, agent.id) == second
    assert await triage.inbox(rig.engine) == []


async def test_turns_asked_at_once_run_in_order_and_once(rig):
    agent = await rig.standin()
    prompts = [f"SAY {number}" for number in range(4)]
    done = await gather(lambda prompt: delegation.ask(rig.engine, agent.id, prompt), prompts)
    assert [turn.result for turn in done] == ["0", "1", "2", "3"]
    assert rig.received(agent) == [turn.prompt for turn in await results.turns(rig.engine, agent.id)]


async def test_a_caller_that_times_out_fetches_its_own_result_later(rig):
    agent = await rig.standin()
    first = await detached(rig, agent, "ASK")
    await reaches(rig, first, "blocked", "Which database")
    with pytest.raises(TurnTimedOutError) as raised:
        await delegation.ask(rig.engine, agent.id, "SAY second", timeout=0.1)
    late = raised.value.turn
    assert (late.state, late.detail) == ("queued", f"turn {first.id} comes first")
    assert "Postgres" in raised.value.screen

    await answers.answer(rig.engine, agent.id, 2)
    await until(lambda: rig.received(agent) == ["ASK", "SAY second"])  # by the background process
    assert (await results.result(rig.engine, late.id, wait=True)).result == "second"
    assert (await results.result(rig.engine, first.id)).result == "Using Postgres."


async def test_a_first_prompt_arrives_whole_after_a_trust_dialog(rig):
    prompt = "".join(f"line {number} é\n" for number in range(5500)) + "end"
    agent = await rig.standin("--trust", prompt=prompt)
    [turn] = await results.turns(rig.engine, agent.id)
    assert (await reaches(rig, turn, "queued", "trust this folder")).needs_person
    assert rig.received(agent, "answer") == []

    await answers.answer(rig.engine, agent.id, "yes")
    await until(lambda: rig.received(agent))
    assert (await results.result(rig.engine, agent.id, wait=True)).result == f"Echo: {prompt}"
    assert rig.received(agent) == [prompt]


async def test_a_draft_survives_and_its_answer_is_not_the_turns(rig):
    agent = await rig.standin()
    await rig.becomes(agent, "idle")
    rig.tmux("send-keys", "-t", f"af-{agent.id}", "-l", "SAY mine")
    await rig.shows(agent, "SAY mine")
    turn = await detached(rig, agent, "SAY theirs")
    await reaches(rig, turn, "queued", "draft")

    rig.tmux("send-keys", "-t", f"af-{agent.id}", "Enter")
    assert (await results.result(rig.engine, turn.id, wait=True)).result == "theirs"
    assert rig.received(agent) == ["SAY mine", "SAY theirs"]


async def test_an_interrupt_and_an_api_error_are_not_successes(rig):
    agent = await rig.standin()
    turn = await detached(rig, agent, "SILENT 60")
    await rig.shows(agent, "Working")
    await interrupts.interrupt(rig.engine, agent.id)
    assert (await outcome(rig, turn)).state == "interrupted"

    with pytest.raises(NoResultError, match="failed: API Error: 400"):
        await delegation.ask(rig.engine, agent.id, "ERR")
    assert (await delegation.ask(rig.engine, agent.id, "SAY fine")).result == "fine"


async def test_an_interrupt_that_nobody_saw_is_not_answered_by_the_next_prompt(rig):
    agent = await rig.standin()
    turn = await detached(rig, agent, "SILENT 60")
    await rig.shows(agent, "Working")
    await interrupts.interrupt(rig.engine, agent.id)
    await rig.shows(agent, "Interrupted")
    await delivery.send(rig.engine, agent.id, "SAY a person's")
    await rig.shows(agent, "a person's")
    ended = await outcome(rig, turn)
    assert (ended.state, ended.result) == ("interrupted", None)


async def test_a_session_that_dies_fails_its_turns(rig):
    agent = await rig.standin()
    running, queued = await detached(rig, agent, "SILENT 60"), await detached(rig, agent, "SAY never")
    await rig.shows(agent, "Working")
    await termination.kill(rig.engine, agent.id)
    for turn in (running, queued):
        assert "the session ended first" in (await outcome(rig, turn)).detail
    with pytest.raises(AfError, match="has finished"):
        await delegation.ask(rig.engine, agent.id, "SAY late")


async def test_a_cancelled_turn_is_never_delivered(rig):
    agent = await rig.standin("--trust")
    withdrawn, kept = await detached(rig, agent, "SAY no"), await detached(rig, agent, "SAY yes")
    assert (await results.cancel(rig.engine, withdrawn.id)).state == "cancelled"
    await rig.becomes(agent, "awaiting-input", "trust")
    await answers.answer(rig.engine, agent.id, "yes")
    assert (await results.result(rig.engine, kept.id, wait=True)).result == "yes"
    assert (await results.cancel(rig.engine, kept.id)).state == "done"
    assert rig.received(agent) == ["SAY yes"]


async def test_a_signal_ends_a_turn_and_the_closing_reply_is_not_the_next_ones(rig):
    agent = await rig.standin()
    prompt = 'SH af signal "$AF_SESSION_ID" done --result signalled; sleep 0.3; echo closing words'
    assert (await delegation.ask(rig.engine, agent.id, prompt)).result == "signalled"
    assert (await delegation.ask(rig.engine, agent.id, "SAY next")).result == "next"


async def test_an_abandoned_ask_goes_on(rig):
    agent = await rig.standin("--trust")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(delegation.ask, rig.engine, agent.id, "SAY still")
        await until(lambda: results.turns(rig.engine, agent.id))
        tasks.cancel_scope.cancel()
    await rig.becomes(agent, "awaiting-input", "trust")
    await answers.answer(rig.engine, agent.id, "yes")
    await until(lambda: rig.received(agent) == ["SAY still"])


async def test_a_wait_outlasts_a_lost_link(sandbox):
    with Remote(sandbox) as remote:
        async with agentfactory.connect() as fleet, anyio.create_task_group() as tasks:
            agent = await fleet.open(harness=NAME, host="box", work_dir=str(sandbox.work))

            async def cut_the_link():
                await until((sandbox.work / "begun").exists)
                for pid in remote.server_pids:
                    os.killpg(pid, signal.SIGKILL)
                await until(lambda: remote.authentications > 1)
                (sandbox.work / "go").touch()

            tasks.start_soon(cut_the_link)
            task = "SH echo once >>begun; until [ -e go ]; do sleep 0.05; done; cat begun"
            assert (await fleet.ask(agent.id, task)).result == "once"


async def test_wrong_calls_are_refused(rig):
    agent = await rig.standin()
    for prompt in (" \n", "x" * (delivery.MAX_PROMPT + 1)):
        with pytest.raises(UsageError):
            await delegation.ask(rig.engine, agent.id, prompt)
    for reference in ("nobody", f"{agent.id}.0bad", agent.id):
        with pytest.raises(NotFoundError):
            await results.result(rig.engine, reference)
    rig.engine.caller = Caller(agent.id)
    with pytest.raises(UsageError, match="cannot ask itself"):
        await delegation.ask(rig.engine, agent.id, "SAY hello")
    assert await results.turns(rig.engine) == []
