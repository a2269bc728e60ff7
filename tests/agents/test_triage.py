"""An answer goes only to the dialog that was shown, and picks only the option that was meant."""

import json

import anyio
import pytest

from agentfactory.core.config.loading import load_settings
from agentfactory.core.errors import AfError, UsageError
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Question
from agentfactory.core.ops.driving import answering, keys
from agentfactory.core.ops.looking import triage, waiting
from agentfactory.core.ops.sessions import opening
from tests.agents.programs import chooser
from tests.support.rig import until


async def test_blocked_come_first_and_seen_ones_leave(rig):
    finished = await rig.standin("SAY hi")
    await rig.becomes(finished, "awaiting-input", "turn-ended")
    older = await rig.standin("RUN make")
    await rig.becomes(older, "awaiting-input", "permission")
    newer = await rig.standin("ASK")
    await rig.becomes(newer, "awaiting-input", "question")
    assert [each.id for each in await triage.inbox(rig.engine)] == [older.id, newer.id, finished.id]
    for each in (finished, older):
        await triage.mark_seen(rig.engine, each.id)
    assert [each.id for each in await triage.inbox(rig.engine)] == [older.id, newer.id]


async def test_a_dialog_that_has_changed_gets_nothing(rig):
    agent = await rig.standin("RUN make", "RUN make; rm -rf .")
    shown = (await rig.becomes(agent, "awaiting-input", "permission")).question
    stale = await find(rig.engine, agent.id, fresh=True)
    rig.tmux("send-keys", "-t", f"=af-{agent.id}:", "3")
    await until(lambda: "$ make; rm" in rig.tmux("capture-pane", "-p", "-t", f"=af-{agent.id}:"))
    assert not await keys.press(stale, ["1"], unchanged=stale.state.sight.height)
    with pytest.raises(answering.DialogChangedError):
        await answering.answer(rig.engine, agent.id, "yes", shown=shown)
    assert rig.received(agent, "answer") == ["No"]


async def test_two_answers_to_one_dialog_press_one_key(rig):
    agent = await rig.standin("RUN make")
    shown, refused = (await rig.becomes(agent, "awaiting-input", "permission")).question, []

    async def answer():
        try:
            await answering.answer(rig.engine, agent.id, "yes", shown=shown)
        except answering.DialogChangedError as error:
            refused.append(error)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(answer)
        tasks.start_soon(answer)
    await rig.becomes(agent, "awaiting-input", "turn-ended")
    assert (len(refused), rig.site.records[agent.id].state.sight.draft) == (1, False)


@pytest.mark.parametrize("layout", ["list", "buttons"])
async def test_a_dialog_without_numbers_in_a_harness_from_config(sandbox, layout):
    sandbox.configure(harnesses={"mine": chooser(chosen := sandbox.work / "chosen", layout)})
    async with Engine(load_settings()[0]) as engine:
        agent = await opening.open(engine, harness="mine")
        blocked = await waiting.wait(engine, agent.id, until=["awaiting-input"], timeout=30)
        assert blocked.question == Question("Run make?", ("Allow once", "Allow always", "Reject"))
        await answering.answer(engine, agent.id, "no")
    assert chosen.read_text() == "Reject"


async def test_lost_arrows_never_lead_to_the_wrong_option(sandbox, monkeypatch):
    monkeypatch.setattr(answering, "_REACTION", 0.05)
    sandbox.configure(harnesses={"mine": chooser(chosen := sandbox.work / "chosen", "list", "deaf")})
    async with Engine(load_settings()[0]) as engine:
        agent = await opening.open(engine, harness="mine")
        await waiting.wait(engine, agent.id, until=["awaiting-input"], timeout=30)
        with pytest.raises(AfError, match="nothing was chosen"):
            await answering.answer(engine, agent.id, "no")
    assert not chosen.exists()


@pytest.mark.parametrize(
    ("options", "yes", "no"),
    [
        (("Yes", "Yes, and always allow", "Yes, and switch to auto mode", "No"), 0, 3),
        (("No, exit", "Yes, I trust this folder"), 1, 0),
        (("Allow for this session", "Allow", "Always allow", "Cancel"), 1, 3),
        (("Yes, auto-accept edits", "Yes, manually approve edits", "No, keep planning"), 1, 2),
        (("Trust parent folder (tmp)", "Trust folder (all-auto)", "Don't trust"), 1, 2),
        (("Yes, and switch to default (ask each time) for this session", "No"), 0, 1),
    ],
)
def test_yes_is_the_narrowest_approval(options, yes, no):
    assert [answering.pick(Question("", options), word) for word in ("yes", "no")] == [yes, no]


def test_answers_that_fit_no_option():
    question = Question("", ("Review hooks", "Trust all and continue"))
    with pytest.raises(AfError, match="plain yes"):
        answering.pick(question, "yes")
    for choice in ("0", "3", "maybe", "9" * 5000):
        with pytest.raises(UsageError):
            answering.pick(question, choice)


def test_triage_from_a_shell(sandbox):
    sandbox.af("open", "--harness", "stand-in", "--name", "api")
    assert json.loads(sandbox.af("send", "--json", "api", "RUN make").stdout)["confirmed"]
    assert sandbox.af("wait", "api").stdout == "awaiting-input\n"
    assert "$ make" in sandbox.af("inbox").stdout
    assert sandbox.json("explain", "api")["reason"] == "permission"
    sandbox.af("send", "api", "hello", code=1)
    assert sandbox.af("answer", "api", "no").stdout == "answered: No\n"
    assert "no dialog" in sandbox.af("answer", "api", "yes", code=1).stderr
