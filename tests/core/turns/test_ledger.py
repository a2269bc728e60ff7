"""The fold from events to turns, with the built-in harnesses' own rules."""

import json

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.session import MAX_RESULT
from agentfactory.core.turns.ledger import Ledger

CLAUDE, CODEX = Catalog({}).get("claude-code"), Catalog({}).get("codex")
KEYLESS = msgspec.convert(
    {
        "events": [
            {"event": "in", "means": "submitted", "prompt": "text"},
            {"event": "out", "means": "ended", "reply": "text"},
        ]
    },
    Harness,
)


def lines(*events):
    return "".join(f"\n1.5 0 {event.replace(chr(10), chr(30))}\n" for event in events).encode()


def fold(harness, *events):
    ledger = Ledger("abcdef", harness)
    ledger.feed(lines(*events))
    return [(turn.state, turn.result) for turn in ledger.turns.values()]


def delivered(turn, prompt):
    return f"turn {json.dumps({'id': turn, 'prompt': prompt})}", f"delivering {turn}"


def submit(key, prompt):
    return "hook:UserPromptSubmit " + json.dumps({"prompt_id": key, "prompt": prompt})


def stop(key, reply):
    return "hook:Stop " + json.dumps({"prompt_id": key, "last_assistant_message": reply})


def notify(prompt, reply):
    body = {"type": "agent-turn-complete", "input-messages": [prompt], "last-assistant-message": reply}
    return "hook:notify " + json.dumps(body)


def test_a_prompt_is_known_however_the_agent_respells_it():
    reported = ' <pasted_content id="1">\nfix    it\n</pasted_content> '
    assert fold(CLAUDE, *delivered("t", "fix\tit"), submit("a", reported), stop("a", "ok")) == [
        ("done", "ok")
    ]


def test_a_persons_prompts_before_and_after_are_not_the_turn():
    events = (submit("a", "mine"), submit("b", "task"), submit("c", "also mine"), stop("a", "A"))
    assert fold(CLAUDE, *delivered("t", "task"), *events) == [("running", None)]
    assert fold(CLAUDE, *delivered("t", "task"), *events, stop("b", "B"), stop("c", "C")) == [("done", "B")]
    assert fold(CLAUDE, *delivered("t", "task"), *events, stop("c", "C")) == [("interrupted", None)]


def test_an_ending_that_names_its_prompt_needs_no_key():
    events = (*delivered("t", "hi"), notify("this is not hi", "wrong"))
    assert fold(CODEX, *events) == [("running", None)]
    assert fold(CODEX, *events, notify("hi ", "right")) == [("done", "right")]


def test_without_keys_an_ending_counts_once_every_prompt_has_had_one():
    events = (*delivered("t", "task"), "hook:in task", "hook:in mine", "hook:out first")
    assert fold(KEYLESS, *events) == [("running", None)]
    assert fold(KEYLESS, *events, "hook:out second") == [("done", "first")]


def test_the_first_ending_stands():
    events = (*delivered("t", "task"), submit("a", "task"))
    assert fold(CLAUDE, *events, stop("a", "ok"), "turn-ended t interrupted late") == [("done", "ok")]
    assert fold(CLAUDE, *events, "turn-ended t cancelled", stop("a", "ok")) == [("cancelled", None)]


def test_a_bare_signal_leaves_the_result_to_the_hook():
    events = (*delivered("t", "task"), submit("a", "task"), "signal done ", stop("a", "ok"))
    assert fold(CLAUDE, *events) == [("done", "ok")]


def test_a_restart_ends_what_was_open():
    events = (*delivered("t", "task"), "start 1 1", submit("a", "task"), stop("a", "ok"))
    assert fold(CLAUDE, *events) == [("failed", None)]


def test_a_reply_past_the_limit_is_a_failure():
    assert fold(CODEX, *delivered("t", "task"), notify("task", "x" * (MAX_RESULT + 1))) == [("failed", None)]


@given(st.lists(st.tuples(st.text(), st.booleans(), st.booleans()), max_size=6), st.data())
def test_results_are_never_crossed_however_the_file_is_cut(script, data):
    events, expected = [], []
    for number, (reply, interrupted, person) in enumerate(script):
        events += [*delivered(f"t{number}", "the same prompt"), submit(f"k{number}", "the same prompt")]
        events += [submit(f"p{number}", "the same prompt")] * (person or interrupted)
        events += [stop(f"k{number}", reply)] * (not interrupted)
        events += [stop(f"p{number}", "the person's")] * (person or interrupted)
        expected.append(("interrupted", None) if interrupted else ("done", reply))
    ledger, whole = Ledger("abcdef", CLAUDE), lines(*events)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=5)))
    for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True):
        ledger.feed(whole[start:end])
    assert [(turn.state, turn.result) for turn in ledger.turns.values()] == expected


@given(st.lists(st.tuples(st.sampled_from(["turn", "delivering", "turn-ended", "hook:Stop"]), st.text())))
def test_garbage_makes_no_turn(events):
    assert fold(CLAUDE, *(f"{kind} {payload}" for kind, payload in events)) == []
