"""The status is true, and `wait` ends when it should."""

import pytest

from agentfactory.core.input import answers, delivery, keys
from agentfactory.core.monitor import overview, waits
from tests.support.marks import local_only
from tests.support.rig import until

SIGNAL = 'af signal "$AF_SESSION_ID" done'


@pytest.fixture(autouse=True)
def _quick_to_idle(sandbox):
    sandbox.configure(idle_threshold="400ms")


async def test_closing_words_do_not_hide_done(rig):
    agent = await rig.open(f"read line; {SIGNAL}; echo all finished; cat")
    await delivery.send(rig.engine, agent.id, "go")
    await rig.shows(agent, "all finished")
    assert (await waits.wait(rig.engine, agent.id, until=["done"], timeout=30)).status == "done"


async def test_only_the_last_line_can_be_a_prompt(rig):
    asking = await rig.open("printf 'Go on? (y/n) '; read word; echo got $word; cat")
    telling = await rig.open(r"printf 'it asks (y/n)\nand then\ngoes on\n\033]9;4;1;50\007'; cat")
    assert (await rig.becomes(asking, "awaiting-input", "question")).question.text == "Go on? (y/n)"
    await rig.shows(telling, "goes on")
    await rig.becomes(telling, "idle")
    await answers.answer(rig.engine, asking.id, "yes")
    await rig.shows(asking, "got y")


@local_only
async def test_a_notification_calls_for_the_user(rig):
    agent = await rig.open(r"printf 'hi\033]9;look at me\007'; cat")
    assert (await rig.becomes(agent, "awaiting-input", "terminal")).needs_user


async def test_a_redraw_after_a_resize_leaves_done_alone(rig):
    agent = await rig.open(f"trap 'echo redrawn' WINCH; {SIGNAL}; while :; do sleep 0.05; done")
    await rig.becomes(agent, "done")
    terminal = rig.sandbox.terminal(f"af attach {agent.id}", (90, 25))
    await rig.shows(agent, "redrawn")
    await until(lambda: terminal.shows("redrawn"))
    assert (await rig.now(agent)).status == "done"


@local_only
async def test_a_spinner_beside_a_prompt_is_not_work(rig):
    agent = await rig.open(
        r"echo hello; while :; do for c in '|' / -; do printf '\r%s' $c; sleep 0.03; done; done"
    )
    await rig.shows(agent, "hello")
    await rig.becomes(agent, "idle")
    with pytest.raises(waits.WaitTimedOutError):
        await waits.wait(rig.engine, agent.id, until=["working"], timeout=0.5)


@local_only
async def test_silent_thinking_is_work(rig):
    agent = await rig.standin()
    await delivery.send(rig.engine, agent.id, "SILENT 1.5")
    assert (await waits.wait(rig.engine, agent.id, timeout=30)).reply == "Finished thinking."


async def test_what_no_hook_reports_is_read_from_the_screen(rig):
    agent = await rig.standin("RUN make", "PONDER")
    await rig.becomes(agent, "awaiting-input", "permission")
    await keys.key(rig.engine, agent.id, "1")
    await until(lambda: len(rig.received(agent)) == 2)
    await rig.becomes(agent, "working")
    await keys.key(rig.engine, agent.id, "Escape")
    assert not (await rig.becomes(agent, "awaiting-input", "turn-ended")).needs_user
    assert (await overview.explain(rig.engine, agent.id)).rule == "screen rule interrupted"


@local_only
async def test_background_work_is_shown_apart(rig):
    agent = await rig.standin("BG")
    ended = await rig.becomes(agent, "awaiting-input", "turn-ended")
    assert ended.metadata["background"] == "1 shell"


@local_only
async def test_an_error_and_a_limit_have_their_reasons(rig):
    agent = await rig.standin("ERR")
    await rig.becomes(agent, "awaiting-input", "error")
    await delivery.send(rig.engine, agent.id, "LIMIT")
    assert (await rig.becomes(agent, "awaiting-input", "limit")).metadata["resets"] == "3pm"


@local_only
async def test_waiting_for_any_and_for_all(rig):
    quick, slow = await rig.standin("SAY hi"), await rig.standin("PONDER")
    both, wanted = [slow.id, quick.id], ["awaiting-input"]
    assert [each.id for each in await waits.wait_all(rig.engine, both, until=wanted, any=True)] == [quick.id]
    with pytest.raises(waits.WaitTimedOutError) as timeout:
        await waits.wait_all(rig.engine, both, until=wanted, timeout=0.3)
    assert slow.id in [each.id for each in timeout.value.sessions]


async def test_an_exit_ends_the_wait(rig):
    agent = await rig.open("exit 3")
    with pytest.raises(waits.EndedOtherwiseError, match=r"exited\(3\)"):
        await waits.wait(rig.engine, agent.id, until=["done"])
