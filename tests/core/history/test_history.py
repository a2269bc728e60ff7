"""`af history`, and the turns that come from it."""

import json
from datetime import UTC, datetime

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.conversations.entries import Call, read_entries
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.history import reader
from agentfactory.core.history.calls import describe
from agentfactory.core.history.messages import history, messages_of, open_history
from agentfactory.core.input import delivery, interrupts, signals
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import waits
from agentfactory.core.sessions import termination
from agentfactory.core.turns import delegation, results
from agentfactory.core.turns.queue import TurnQueue
from tests.core.conversations.test_with_an_agent import ask, sandbox, start  # noqa: F401
from tests.support.timeline import CATALOG, RECORDINGS


async def said(rig, agent, **options):
    return [(each.role, each.text) for each in await history(rig.engine, agent.id, **options)]


@pytest.mark.parametrize(
    "path", sorted((RECORDINGS / "conversations").glob("*.jsonl")), ids=lambda path: path.stem
)
def test_each_agents_file_gives_its_prompts_and_replies(path):
    found = list(messages_of(read_entries(CATALOG.get(path.stem).conversation, path.read_bytes())[0]))
    assert found[0].role == "user"
    assert any(each.role == "assistant" for each in found)
    assert not any(each.text.startswith(("<", "{", "[")) for each in found if each.role != "assistant")
    if path.stem in ("claude-code", "gemini", "grok", "qwen"):
        assert any(each.role == "tool" and each.text.startswith("$ ") for each in found)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (Call("Bash", {"command": "make\nmake test", "description": "Build"}), "$ make\nmake test"),
        (Call("CommandExecution", {"command": ["bash", "-lc", "ls"]}), "$ ls"),
        (Call("Read", {"file_path": "a.py"}), "Read a.py"),
        (
            Call("Edit", {"file_path": "a.py", "old_string": "x", "new_string": "y"}),
            "Edit a.py\n--- a.py\n+++ a.py\n-x\n+y",
        ),
        (
            Call("edit", {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}),
            "Edit a\n--- a\n+++ a\n-x\n+y",
        ),
        (
            Call("FileChange", {"changes": {"a": {"unified_diff": "@@\n-x\n"}}}),
            "Edit a\n--- a\n+++ a\n@@\n-x",
        ),
        (Call("lookup", {"id": 7}), 'lookup {"id":7}'),
        (Call("stop", None), "stop"),
    ],
)
def test_a_tool_call_in_words(call, text):
    assert describe(call) == text


@pytest.mark.parametrize("habits", ["", "no-hooks no-end"])
async def test_it_spans_a_new_conversation_and_outlasts_the_session(rig, habits):
    agent = await start(rig, habits)
    assert await said(rig, agent) == []
    await ask(rig, agent, "SAY one")
    await delivery.send(rig.engine, agent.id, "/clear")
    await ask(rig, agent, "SAY two")
    await termination.close(rig.engine, agent.id)
    whole = [("user", "SAY one"), ("assistant", "one"), ("user", "SAY two"), ("assistant", "two")]
    assert (await said(rig, agent), await said(rig, agent, last=3)) == (whole, whole[1:])


async def test_with_no_file_the_hooks_tell_what_was_said(here):
    agent = await here.standin()
    await ask(here, agent, "SAY one")
    assert await said(here, agent) == [("user", "SAY one"), ("assistant", "one")]
    with pytest.raises(AfError, match="keeps no conversation"):
        await said(here, await here.open("cat"))


def line(kind, text):
    return json.dumps({"kind": kind, "text": text, "timestamp": datetime.now(UTC).isoformat()}) + "\n"


async def test_a_long_file_is_read_from_its_end_and_a_damaged_line_costs_only_itself(rig, monkeypatch):
    monkeypatch.setattr(reader, "_FIRST_BLOCK", 300)
    agent = await start(rig)
    await ask(rig, agent, "SAY first")
    texts = [f"é{number} " * (number * 37 % 400) + "." for number in range(60)]
    (file,) = rig.work.glob("*.jsonl")
    with file.open("a") as out:
        out.write("".join(line("reply", each) for each in texts[:30]) + '{"kind": "rep\n')
        out.write("".join(line("reply", each) for each in texts[30:]) + (last := line("reply", "late"))[:20])
    assert await said(rig, agent, last=2) == [("assistant", each) for each in texts[-2:]]
    assert not rig.engine.warnings
    assert [text for _, text in await said(rig, agent)] == ["SAY first", "first", *texts]
    assert rig.engine.warnings == {"1 damaged line of the conversation could not be read"}

    following = open_history(await find(rig.engine, agent.id))
    await following.read_older()
    with file.open("a") as out:
        out.write(last[20:])
    await following.read_newer(5)
    assert following.entries[-1].text == "late"


@pytest.mark.parametrize("habits", ["", "no-hooks no-end", None])
async def test_every_prompt_is_a_turn_and_the_result_is_the_latest_answer(rig, habits):
    agent = await rig.standin() if habits is None else await start(rig, habits)
    await ask(rig, agent, "SAY asked")
    await delivery.send(rig.engine, agent.id, "SAY asked")
    await waits.wait(rig.engine, agent.id)
    await delivery.send(rig.engine, agent.id, "SILENT 1")
    assert (await results.result(rig.engine, agent.id, wait=True, timeout=30)).result == "Finished thinking."
    turns = await results.turns(rig.engine, agent.id)
    assert [(each.prompt, each.result) for each in turns] == [
        ("SAY asked", "asked"),
        ("SAY asked", "asked"),
        ("SILENT 1", "Finished thinking."),
    ]
    assert [each.id for each in await results.turns(rig.engine)] == [each.id for each in turns]
    assert (await results.result(rig.engine, turns[1].id)).prompt == "SAY asked"
    assert await ask(rig, agent, "SAY last") == (await results.result(rig.engine, agent.id)).result == "last"


async def test_a_sent_prompt_with_no_answer_never_gives_an_older_one(here):
    agent = await start(here)
    await ask(here, agent, "SAY older")
    await delivery.send(here.engine, agent.id, "SILENT 600")
    with pytest.raises(delegation.NoResultError, match="still running"):
        await results.result(here.engine, agent.id)
    await delegation.ask(here.engine, agent.id, "SILENT 600", detach=True)
    assert (await here.now(agent)).metadata["queued"] == "1"
    sent, queued = (await results.turns(here.engine, agent.id))[1:]
    await results.cancel(here.engine, queued.id)
    with pytest.raises(AfError, match="af interrupt"):
        await results.cancel(here.engine, sent.id)
    await interrupts.interrupt(here.engine, agent.id)
    with pytest.raises(delegation.NoResultError, match="interrupted"):
        await results.result(here.engine, sent.id, wait=True, timeout=30)


async def test_a_new_reader_skips_old_results_until_one_is_asked_for(here):
    agent = await here.standin()
    first = await delegation.ask(here.engine, agent.id, "SH seq 100000")
    await ask(here, agent, "SAY second")
    async with Engine(load_settings()[0]) as other:
        assert (await results.result(other, agent.id)).result == "second"
        assert TurnQueue(other, await find(other, agent.id)).ledger.start > len(first.result)
        assert (await results.result(other, first.id)).result == first.result
    await signals.signal(here.engine, agent.id, "done", result="third")
    async with Engine(load_settings()[0]) as other:
        assert (await results.result(other, agent.id)).id == f"{agent.id}.3"
