"""Conversation files that the real agents wrote against the mock model, with their long texts cut short."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.conversations.entries import conversation_id, read_entries
from agentfactory.core.conversations.exchange import find_exchange, same_prompt
from tests.support.timeline import CATALOG, RECORDINGS

HARNESSES = ["claude-code", "codex", "gemini"]


def recorded(harness):
    return CATALOG.get(harness).conversation, (RECORDINGS / "conversations" / f"{harness}.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("harness", "prompt", "reply", "ending"),
    [
        ("claude-code", "SAY plain", "plain", "ended"),
        ("claude-code", "SAY draft", "Echo (0 chars):", "ended"),  # a Stop hook sent it back to work
        ("claude-code", "SLOW 9", "word0", "interrupted"),
        ("claude-code", "ERR 400", None, "error"),
        ("claude-code", "SILENT 9", None, "prompt"),  # an interrupt before any reply leaves no mark
        ("claude-code", "SAY plain queued", "plain queued", "ended"),
        ("claude-code", "RUN touch x", None, "interrupted"),
        ("codex", "SAY plain", "plain", "ended"),
        ("codex", "SAY draft", "Echo (101 chars)", "ended"),
        ("codex", "SLOW 9", None, "interrupted"),
        ("codex", "ERR 400 plain", None, "error"),
        ("gemini", "SAY plain", "plain", "prompt"),  # its file marks no end of a turn
        ("gemini", "SAY draft", "final", "prompt"),
        ("gemini", "SLOW 9", None, "interrupted"),
        ("gemini", "ERR 400 plain", None, "error"),
        ("gemini", "RUN touch x plain", "The tool call is over.", "prompt"),
        ("gemini", "RUN touch y", None, "interrupted"),
    ],
)
def test_what_came_of_a_prompt(harness, prompt, reply, ending):
    entries, _ = read_entries(*recorded(harness))
    since = next(each.at for each in entries if each.kind == "prompt" and each.text == prompt)
    found = find_exchange(entries, prompt, since)
    assert (found.taken, found.ending.kind) == (True, ending)
    assert found.reply is None if reply is None else found.reply.startswith(reply)


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_prompt_that_a_hook_refused(harness):
    entries, _ = read_entries(*recorded(harness))
    refusal = [each for each in entries if each.kind == "refused"][-1]
    assert find_exchange(entries, "SAY FORBID", refusal.at - 0.1) == (False, None, refusal)


def test_what_an_agent_adds_by_itself_is_no_prompt():
    entries, _ = read_entries(*recorded("claude-code"))
    prompts = " ".join(each.text for each in entries if each.kind == "prompt")
    assert "SAY plain" in prompts
    assert not any(word in prompts for word in ("Stop hook", "interrupted", "<", "continued"))


def test_the_id_is_in_the_path_or_in_the_first_line():
    format, data = recorded("gemini")
    line = data.decode().partition("\n")[0]
    assert conversation_id(format, "/chats/session-1.jsonl", line) == json.loads(line)["sessionId"]
    assert conversation_id(recorded("claude-code")[0], "/projects/-app/a-b.jsonl", "") == "a-b"


@given(st.sampled_from(HARNESSES), st.data())
def test_it_does_not_matter_where_a_file_is_cut(harness, data):
    format, whole = recorded(harness)
    cut = data.draw(st.integers(0, len(whole)))
    first, carry = read_entries(format, whole[:cut])
    assert first + read_entries(format, carry + whole[cut:])[0] == read_entries(format, whole)[0]


_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["user", "gemini", "0001-01-01", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "timestamp", "content", "text", "message"]), inner)
    ),
)


@given(
    st.sampled_from(HARNESSES), st.binary(max_size=40) | _VALUES.map(lambda each: json.dumps(each).encode())
)
def test_a_damaged_line_costs_only_itself(harness, damage):
    format, whole = recorded(harness)
    sound = read_entries(format, whole)[0]
    assert read_entries(format, damage + b"\n" + whole)[0][-len(sound) :] == sound


@pytest.mark.parametrize(
    ("typed", "reported", "same"),
    [
        ("fix\tthe bug ", "fix    the bug", True),
        ("fix it", '<pasted_content id="1">fix it</pasted_content>', True),
        ("look at\n/tmp/My shot.png", "look at\n[Image #1]", True),
        ("/tmp/a.png and then this", "[Image 1] and then this", True),
        ("look at /tmp/a.png", "delete [Image #1]", False),
        ("fix it", "fix it now", False),
        pytest.param("long " * 5000, '<pasted_content file="/p/1.txt" size="25 KB" />', True, id="saved"),
        ("short", '<pasted_content file="/p/1.txt" size="25 KB" />', False),
    ],
)
def test_a_prompt_is_known_again_after_what_agents_do_to_it(typed, reported, same):
    assert same_prompt(typed, reported) == same


def test_a_note_that_the_agent_puts_before_a_prompt_is_no_part_of_it():
    reported = "<system-reminder>\n1 background agent was restored.\n</system-reminder>\n\nrun the tests"
    assert same_prompt("run the tests", reported)
    assert same_prompt(reported, reported)
    assert not same_prompt("1 background agent was restored", reported)
