"""The inbox and alerts, against stand-in agents."""

import pytest

from agentfactory.core.fleet.tasks import gather
from agentfactory.core.input import answers, delivery, replies
from agentfactory.core.monitor import triage
from tests.app.workspace.real_terminal import click, launch, selected, tap
from tests.support.rig import until
from tests.support.sandbox import eventually

pytestmark = pytest.mark.anyio


async def test_ten_blocked_agents_take_ten_keys(here):
    sessions = await gather(lambda n: here.standin(f"RUN task {n}", name=f"agent{n}"), range(10), limit=3)
    for each in sessions:
        await here.becomes(each, "awaiting-input", "permission")
    order = await triage.inbox(here.engine)
    terminal = launch(here.sandbox, ready="10 blocked")
    terminal.press("t", *"y3y2ydyy1y")
    await until(lambda: all(here.received(each, "answer") for each in sessions))
    yes, always, no = ["Yes"], ["Yes, and always allow it"], ["No"]
    assert [here.received(each, "answer") for each in order] == [yes, no, yes, always, yes, no, *[yes] * 4]
    terminal.shows("10 replied")


async def test_an_item_that_was_answered_elsewhere_holds_the_cursor(here):
    first = await here.standin("RUN make one", "SLOW 60", name="first")
    await here.becomes(first, "awaiting-input", "permission")
    second = await here.standin("RUN rm -rf build", name="second")
    terminal = launch(here.sandbox, ready="2 blocked")
    terminal.press("t")
    terminal.shows("first asks permission")
    await answers.answer(here.engine, first.id, "no")
    terminal.shows("That one is settled")
    terminal.press("y")
    terminal.shows("nothing was sent")
    assert here.received(second, "answer") == []
    terminal.press("Space")
    terminal.shows("second asks permission")
    click(terminal, "3  No")
    assert await until(lambda: here.received(second, "answer")) == ["No"]


async def test_replying_in_words_approves_nothing(rig):
    session = await rig.standin("RUN rm -rf build", name="eager")
    terminal = launch(rig.sandbox, ready="1 blocked")
    terminal.press("t", "r")
    terminal.type("Keep the build")
    terminal.press("Enter")
    await until(lambda: rig.received(session)[1:] == ["Keep the build"])
    assert rig.received(session, "answer") == []
    terminal.shows("eager has replied")
    eventually(lambda: terminal.press("Enter") or "Nobody needs you" in terminal.screen())
    await until(lambda: not_waiting(rig))


async def not_waiting(rig):
    return not await triage.inbox(rig.engine)


async def test_words_go_only_to_the_dialog_that_was_shown(here):
    session = await here.standin("RUN one", "RUN two")
    shown = (await here.becomes(session, "awaiting-input", "permission")).question
    await answers.answer(here.engine, session.id, "yes")
    await here.shows(session, "$ two")
    for stale in (shown, None):
        with pytest.raises(answers.DialogChangedError):
            await replies.reply(here.engine, session.id, "stop", shown=stale)
    assert here.received(session) == ["RUN one", "RUN two"]


async def test_each_need_is_announced_once_and_everywhere(here):
    told = here.sandbox.root / "told"
    told.touch()
    here.sandbox.configure(notify={"command": f'echo "$AF_ALERT_NAME $AF_ALERT_REASON" >>{told}'})
    other = await here.open("echo listening; cat", name="other")
    session = await here.standin(name="api#{pid}%d")
    await here.becomes(session, "idle")
    attached = here.sandbox.terminal(f"af attach {other.id}")
    attached.shows("listening")
    terminal, second = launch(here.sandbox, ready="listening"), launch(here.sandbox, ready="listening")
    written, told_attached = tap(terminal), tap(attached)

    await delivery.send(here.engine, session.id, "RUN make [bold]deploy")
    for each in (terminal, second):
        each.shows("api#{pid}%d asks permission")
    eventually(lambda: b"api#{pid}%d asks permission" in told_attached.read_bytes())
    eventually(lambda: terminal.tmux("display", "-p", "#{pane_title}") == "(1) af\n")
    eventually(
        lambda: b"\x07\x1b]9;af: api#{pid}%d asks permission: $ make [bold]deploy\x07" in written.read_bytes()
    )

    await answers.answer(here.engine, session.id, "yes")
    terminal.shows("has replied")
    second.shows("has replied")
    await until(lambda: "turn-ended" in told.read_text())
    assert told.read_text() == "api#{pid}%d permission\napi#{pid}%d turn-ended\n"
    assert written.read_bytes().count(b"\x1b]9;") == 1

    terminal.press("l", "n")
    eventually(lambda: selected(terminal) == "api#{pid}%d")
    eventually(lambda: second.tmux("display", "-p", "#{pane_title}") == "af\n")  # it has been read


async def test_a_usage_limit_shows_when_it_resets(here):
    session = await here.standin("LIMIT", name="spent")
    resets = (await here.becomes(session, "awaiting-input", "limit")).metadata["resets"]
    terminal = launch(here.sandbox, ready=f"▌  resets {resets}")
    terminal.press("t")
    terminal.shows("spent has hit a usage limit")
    terminal.press("Enter")
    terminal.shows("Nobody needs you")
    await until(lambda: not_waiting(here))
