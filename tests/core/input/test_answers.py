"""An answer goes only to the dialog that was shown, and picks only the option that was meant."""

import json

import anyio
import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.harness.schema import Rule
from agentfactory.core.input import answers, keys
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.model.session import Question
from agentfactory.core.monitor import triage, waits
from agentfactory.core.sessions import creation
from agentfactory.core.status.dialog import read_dialog
from tests.support.programs import chooser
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
    assert not await keys.press(stale, ["1"], unchanged=stale.state.screen.match.height)
    with pytest.raises(answers.DialogChangedError):
        await answers.answer(rig.engine, agent.id, "yes", shown=shown)
    assert rig.received(agent, "answer") == ["No"]


async def test_two_answers_to_one_dialog_press_one_key(rig):
    agent = await rig.standin("RUN make")
    shown, refused = (await rig.becomes(agent, "awaiting-input", "permission")).question, []

    async def answer():
        try:
            await answers.answer(rig.engine, agent.id, "yes", shown=shown)
        except answers.DialogChangedError as error:
            refused.append(error)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(answer)
        tasks.start_soon(answer)
    await rig.becomes(agent, "awaiting-input", "turn-ended")
    assert (len(refused), rig.host_sessions.records[agent.id].state.draft) == (1, "")


@pytest.mark.parametrize("layout", ["list", "buttons"])
async def test_a_dialog_without_numbers_in_a_harness_from_config(sandbox, layout):
    sandbox.configure(harnesses={"mine": chooser(chosen := sandbox.work / "chosen", layout)})
    async with Engine(load_settings()[0]) as engine:
        agent = await creation.open(engine, harness="mine")
        blocked = await waits.wait(engine, agent.id, until=["awaiting-input"], timeout=30)
        assert blocked.question.to_json() == {
            "text": "Run make?",
            "options": ["Allow once", "Allow always", "Reject"],
            "partial": False,
        }
        await answers.answer(engine, agent.id, "no")
    assert chosen.read_text() == "Reject"


async def test_lost_arrows_never_lead_to_the_wrong_option(sandbox, monkeypatch):
    monkeypatch.setattr(answers, "_REACTION", 0.05)
    sandbox.configure(harnesses={"mine": chooser(chosen := sandbox.work / "chosen", "list", "deaf")})
    async with Engine(load_settings()[0]) as engine:
        agent = await creation.open(engine, harness="mine")
        await waits.wait(engine, agent.id, until=["awaiting-input"], timeout=30)
        with pytest.raises(AfError, match="nothing was chosen"):
            await answers.answer(engine, agent.id, "no")
    assert not chosen.exists()


async def test_a_menu_that_reads_a_line_gets_the_number(rig):
    options = "❯ 1. Yes (always)\\n  2. Yes (once)\\n  3. No"
    session = await rig.open(f"printf 'Run rm -rf build?\\n{options}\\n'; read x; echo picked $x; cat")
    await rig.becomes(session, "awaiting-input", "question")
    assert await answers.answer(rig.engine, session.id, "yes") == "Yes (once)"
    await rig.shows(session, "picked 2")


def menu(*options, asked="Run rm -rf build?", state="menu"):
    rows = [f"{'❯' if number == 1 else ' '} {number}. {text}" for number, text in enumerate(options, 1)]
    return read_dialog("\n".join([asked, *rows]), Rule(name="", state=state))[0]


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        (menu("Yes", "Yes, and always allow", "Yes, and switch to auto mode", "No"), 0, 3),
        (menu("Allow for this session", "Allow", "Always allow", "Cancel"), 1, 3),
        (menu("Yes (always)", "Yes (once)", "No"), 1, 2),
        (menu("Yes (don't ask again)", "Yes", "No"), 1, 2),
        (menu("Allow permanently", "Allow once", "Deny"), 1, 2),
        (menu("Allow", "Allow this time", "Skip"), 1, 2),
        (menu("Yes, and remember this", "Yes, proceed (y)", "No"), 1, 2),
        (menu("No, exit", "Yes, I trust this folder", state="trust"), 1, 0),
        (menu("Trust parent folder (tmp)", "Trust folder (all-auto)", "Don't trust", state="trust"), 1, 2),
    ],
)
def test_yes_is_for_this_once(question, yes, no):
    assert [answers.pick(question, word) for word in ("yes", "no")] == [yes, no]


@pytest.mark.parametrize(
    "question",
    [
        menu("Yes, for this repository", "Yes, until I quit", "No"),
        menu("Yes  (always)", "No"),
        menu("Yes\n     and never ask again", "No"),
        menu("Allow   Adds a rule", "Deny    Stops"),
        menu("Yes", "No", asked="Always allow rm?"),
        menu("No, exit", "Yes, I accept", state="trust"),
        menu("Confirm", "Cancel"),
    ],
)
def test_yes_refuses_an_option_that_may_approve_more(question):
    with pytest.raises(AfError, match="for this once"):
        answers.pick(question, "yes")


def test_answers_that_fit_no_option():
    question = Question("", ("Review hooks", "Trust all and continue"))
    with pytest.raises(AfError, match="for this once"):
        answers.pick(question, "yes")
    for choice in ("0", "3", "maybe", "9" * 5000):
        with pytest.raises(UsageError):
            answers.pick(question, choice)


def test_triage_from_a_shell(sandbox):
    sandbox.af("open", "--harness", "stand-in", "--name", "api")
    assert json.loads(sandbox.af("send", "--json", "api", "RUN make").stdout)["confirmed"]
    assert sandbox.af("wait", "api").stdout == "awaiting-input\n"
    assert "$ make" in sandbox.af("inbox").stdout
    assert sandbox.json("explain", "api")["reason"] == "permission"
    sandbox.af("send", "api", "hello", code=1)
    assert sandbox.af("answer", "api", "no").stdout == "answered: No\n"
    assert "no dialog" in sandbox.af("answer", "api", "yes", code=1).stderr
