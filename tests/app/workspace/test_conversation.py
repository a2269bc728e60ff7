"""The conversation view, and what the inbox shows of a reply or of a session that has ended."""

import json

import pytest

from agentfactory.app.workspace.errors import with_keys
from agentfactory.app.workspace.state.absence import note_presence
from agentfactory.app.workspace.views.conversation import Conversation
from agentfactory.core.conversations.entries import Call
from agentfactory.core.history.calls import describe
from agentfactory.core.history.messages import Message
from agentfactory.core.store.records import Record
from agentfactory.core.turns.turn import Turn
from agentfactory.widgets.conversation import lay_out
from agentfactory.widgets.markdown import markdown_rows, opening
from agentfactory.widgets.rows import text_of as row_text
from tests.app.workspace.fake_fleet import NOW
from tests.app.workspace.picture import matches, text_of
from tests.support.rig import until

REPLY = """## Rounding

The tax is now a `Decimal`, so **no cent is lost**.

- `round` used banker's rounding
- List<int> and [bold]this[/] stay text

```python
def tax(total: Decimal) -> Decimal:
    return (total * RATE).quantize(CENT)  # half up
```"""
EDIT = {"file_path": "billing/tax.py", "old_string": "round(total * rate, 2)", "new_string": "tax(total)"}


def turn(number, prompt, reply, *calls):
    """In Claude Code's format."""
    blocks = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in calls]
    lines = [
        {"type": "user", "origin": {"kind": "human"}, "message": {"content": prompt}},
        *(
            {"type": "assistant", "message": {"content": [each]}}
            for each in [*blocks, {"type": "text", "text": reply}]
        ),
    ]
    return "".join(json.dumps(each | {"timestamp": NOW - 60_000 + 60 * number}) + "\n" for each in lines)


@pytest.fixture
def file(fake_fleet, sandbox):
    path = sandbox.work / "conversation.jsonl"
    calls = (
        ("Read", {"file_path": "billing/tax.py"}),
        ("Edit", EDIT),
        ("Bash", {"command": "pytest -q\necho ok"}),
    )
    earlier = "".join(turn(number, f"Question {number}", f"Answer {number}") for number in range(200))
    path.write_text(earlier + turn(200, "Fix the rounding of tax", REPLY, *calls))
    fake_fleet.add("billing", "idle", harness="claude-code")
    ((session_id, record),) = fake_fleet.engine.local.records.items()
    fake_fleet.engine.local.records[session_id] = Record(
        record.recipe, record.state.with_search(0, str(path))
    )
    return path


async def shows(pilot, text):
    await until(lambda: text in text_of(pilot.app))


@pytest.mark.parametrize("size", [(60, 15), (120, 36)], ids=["small", "large"])
async def test_the_picture(fake_fleet, file, size):
    async with fake_fleet.workspace(size) as pilot:
        await pilot.press("h")
        await shows(pilot, "half up")
        await matches(pilot, "conversation")
        await pilot.press("T")
        await matches(pilot, "conversation-light")


async def test_stepping_searching_copying_and_following(fake_fleet, file):
    async with fake_fleet.workspace((100, 30)) as pilot:
        await pilot.press("h")
        await shows(pilot, "$ pytest -q ⏎ echo ok")
        await pilot.press("Y")
        assert pilot.app.clipboard == REPLY
        await pilot.press("o")
        assert "$ pytest -q ⏎ echo ok" not in text_of(pilot.app)
        with file.open("a") as out:
            out.write(turn(201, "And then?", "A live reply"))
        await shows(pilot, "A live reply")

        await pilot.press("/", *"Answer", "space", *"17", "0", "enter")
        await shows(pilot, "Answer 170")
        await pilot.press("escape", "home")
        await shows(pilot, "Question 0")
        await pilot.press("]", "]", "]", "[", "Y")
        assert pilot.app.clipboard == "Answer 2"


async def test_page_up_reaches_it_where_there_is_no_scrollback(fake_fleet, file):
    async with fake_fleet.workspace((100, 30)) as pilot:
        await pilot.press("pageup")
        await until(lambda: isinstance(pilot.app.screen, Conversation))


def test_markdown_keeps_every_word_and_passes_on_no_escape_code():
    text = "\n".join(
        map(row_text, markdown_rows("a <b>tag</b>\nnext \x1b[2Jline, [link](http://x.test)", 60))
    )
    assert text.split("\n")[0].strip() == "a <b>tag</b>"
    assert "\x1b" not in text and "http://x.test" in text


def rows_of(*calls, **options):
    messages = [Message("tool", each, 0) for each in calls]
    return [row_text(row).strip() for row in lay_out(messages, 60, unfolded=False, **options).rows]


def test_each_file_of_an_edit_has_a_heading():
    changes = {
        "/shop/new.txt": {"type": "add", "content": "hi\n"},
        "/shop/a.sql": {"type": "update", "unified_diff": "--- old\n+++ new\n", "move_path": "/shop/b.sql"},
        "/else/gone.txt": {"type": "delete", "content": "bye\n"},
    }
    assert rows_of(describe(Call("FileChange", {"changes": changes})), folder="/shop") == [
        *("▾ Write new.txt +1", "+hi"),
        *("▾ Move a.sql to b.sql +1 -1", "--- old", "+++ new"),
        *("▾ Delete /else/gone.txt -1", "-bye"),
    ]


async def test_a_long_run_of_calls_is_cut_short_until_it_is_searched(fake_fleet, file):
    calls = [("Bash", {"command": f"step{number}x"}) for number in range(12)]
    file.write_text(turn(0, "Go", "Done", *calls))
    async with fake_fleet.workspace((100, 30)) as pilot:
        await pilot.press("h")
        await shows(pilot, "… 6 more calls")
        assert "step5x" not in text_of(pilot.app)
        await pilot.press("/", *"step5")
        await shows(pilot, "$ step5x")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (REPLY, "Rounding: The tax is now a Decimal, so no cent is lost."),
        ("Two\nthings:\n\n- `a`\n- b", "Two things: a"),
        ("```\ncode\n```", "``` code ```"),
    ],
)
def test_the_opening_of_a_reply(text, line):
    assert opening(text) == line


def test_advice_for_a_shell_becomes_advice_for_keys():
    said = "api shows a dialog (rm); answer it with af answer or af attach, or give --force before the text"
    keys = {"inbox": "t", "attach": "a"}.get
    assert with_keys(said, keys) == "api shows a dialog (rm); answer it with inbox (t) or attach (a)"
    assert with_keys("af has stopped; see af doctor", keys) == "af has stopped; see :doctor"


async def test_a_search_of_all_conversations_leads_to_the_place(fake_fleet, file):
    async with fake_fleet.workspace((100, 30)) as pilot:
        await pilot.press("S", *"answer", "space", *"17")
        await until(lambda: "11 messages" in (text := text_of(pilot.app)) and "still reading" not in text)
        await matches(pilot, "search")
        await pilot.resize_terminal(150, 20)
        await matches(pilot, "search")
        await pilot.press("x")
        await shows(pilot, "No message has all of these words.")
        await pilot.press("backspace")
        await shows(pilot, "11 messages")
        await pilot.press(*["down"] * 10, "enter")
        await shows(pilot, "Question 17 ")
        await pilot.press("end")
        await shows(pilot, "half up")


async def test_what_happened_since_the_user_left(fake_fleet):
    fake_fleet.fill()
    fake_fleet.add(
        "sweep", "exited", age=500, state={"exit_code": 1, "is_news": True, "tail": b"CUDA out of memory\n"}
    )
    turn = Turn(
        id="t", session="id0005", state="done", prompt="Document paging", result="Done.", ended_at=NOW - 90
    )
    fake_fleet.turns[:] = [turn]
    async with fake_fleet.workspace((100, 30)) as pilot:
        layout = pilot.app.saved.layout
        layout.present_at = NOW - 3600
        assert (note_presence(layout, NOW), note_presence(layout, NOW + 70)) == (True, False)
        await pilot.press("w")
        await shows(pilot, "CUDA out of memory")
        assert "Sweep the learning rate" not in text_of(pilot.app)
        await matches(pilot, "catch-up")
        await pilot.press("t", "end", "up")
        await shows(pilot, "sweep")


async def test_the_inbox_shows_a_job_that_has_failed(fake_fleet):
    ended = {"exit_code": 1, "is_news": True, "tail": b"epoch 3/8  loss 0.447\nCUDA out of memory\n"}
    fake_fleet.add("sweep", "exited", age=500, state=ended)
    async with fake_fleet.workspace((80, 24)) as pilot:
        await pilot.press("t")
        await shows(pilot, "sweep has failed")
        await matches(pilot, "inbox-failed")
