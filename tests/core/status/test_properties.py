"""What must hold of the status function and its parsers, whatever they are given."""

import json
from itertools import groupby, pairwise
from operator import attrgetter

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.harness.schema import Delivery, Rule
from agentfactory.core.input.delivery import prepare
from agentfactory.core.status.dialog import read_dialog
from agentfactory.core.status.events import interpret, parse_events
from agentfactory.core.status.screen import read_screen
from agentfactory.core.status.state import State
from agentfactory.core.status.terminal import scan
from tests.support.timeline import CATALOG, EVENTS, Timeline, recording, recordings

harnesses = st.sampled_from(CATALOG.names())
cuts = st.lists(st.integers(0, 300), max_size=12)
_PIECES = [
    "\x1b",
    "]",
    "[",
    "\x07",
    "\x1b\\",
    "\x1bP",
    "tmux;",
    "\x1b]0;",
    "\x1b]9;",
    "\x1b]133;D",
    "4;",
    "m",
]
_PIECES += ["\x1b]7501;state=done", "\x1b[1;2m", "\x1b(B", "\x1b\x1b", "é", "世", "⠋", "a", " ", "\r\n"]
streams = st.lists(st.sampled_from([piece.encode() for piece in _PIECES]), max_size=30).map(b"".join)
words = st.from_regex(r"[A-Za-z]{2,8}( [a-z]{1,8}){0,3}", fullmatch=True)


def cut_up(data, places):
    return [data[start:end] for start, end in pairwise([0, *sorted(places), len(data) + 300])]


def marks_of(chunks):
    marks, carry = [], b""
    for chunk in chunks:
        found, carry = scan(carry + chunk)
        marks += found
    return [each for mark, run in groupby(marks) for each in ([mark] if mark.kind == "output" else run)]


@given(streams, cuts)
def test_a_stream_means_the_same_however_it_is_cut(data, places):
    whole = marks_of([data])
    assert marks_of(cut_up(data, places)) == whole
    assert marks_of(data[index : index + 1] for index in range(len(data))) == whole


@given(st.binary(max_size=200))
def test_any_bytes_leave_only_their_own_end_unread(data):
    assert data.endswith(scan(data)[1])


@given(st.lists(st.text(max_size=20).map(lambda text: text.replace("\x1e", "")), max_size=5), cuts)
def test_events_survive_cuts_and_torn_lines(payloads, places):
    data = "".join("torn\n1.5 7 signal " + text.replace("\n", "\x1e") + "\n" for text in payloads).encode()
    events, carry = [], b""
    for chunk in cut_up(data, places):
        found, carry = parse_events(carry + chunk)
        events += found
    assert [event.payload for event in events] == payloads


_json = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3))


@given(st.sampled_from(EVENTS), st.data())
def test_a_payload_of_any_shape_gives_text_or_nothing(event, data):
    body = {key: data.draw(st.just(value) | _json) for key, value in event["payload"].items()}
    report = interpret(CATALOG.get(event["harness"]), event["event"], json.dumps(body))
    assert report is None or all(isinstance(field, str | None) for field in report[2:6])


def test_half_a_surrogate_pair_does_not_lose_a_reply():
    payload = r'{"last_assistant_message": "a\ud83d \ud83d\ude42 \\ud83d"}'
    assert interpret(CATALOG.get("claude-code"), "Stop", payload).reply == "a\ufffd 🙂 \\ud83d"


@given(words, st.lists(words, min_size=2, max_size=12), st.data(), st.sampled_from(["", " │ ", "  ┃ "]))
def test_a_dialog_reads_the_same_wherever_its_cursor_is(text, labels, data, edge):
    at = data.draw(st.integers(0, len(labels) - 1))
    for layout, number in (("numbered", "{}. "), ("list", "")):
        rows = [f"{'❯' if n == at else ' '} {number.format(n + 1)}{label}" for n, label in enumerate(labels)]
        region = "\n".join(edge + line for line in [text, *rows, "esc to cancel"])
        question, selected = read_dialog(region, Rule(name="", state="permission", layout=layout))
        assert (question.text, question.options, selected) == (text, tuple(labels), at)


@given(harnesses, st.sampled_from(recordings()), st.integers(0, 4000), st.text(max_size=30))
def test_any_screen_is_read_without_error(harness, name, place, noise):
    screen, title = recording(*name)
    matched = read_screen(CATALOG.get(harness).detect, screen[:place] + noise + screen[place + 200 :], title)
    assert not (matched.question and matched.draft)
    assert matched.selected is None or matched.selected < len(matched.question.options)


@given(harnesses, st.text(), st.booleans())
def test_no_prompt_holds_a_key(harness, text, literal):
    pasted = prepare(text, CATALOG.get(harness).delivery, literal=literal)
    assert not any((char < " " and char not in "\n\t") or "\x7f" <= char <= "\x9f" for char in pasted)
    assert prepare(pasted, Delivery(), literal=False) == pasted


_steps = st.lists(
    st.sampled_from(
        [("event", f"hook:{e['event']}", json.dumps(e["payload"])) for e in EVENTS if e["means"]]
        + [
            ("event", "signal", "done"),
            ("event", "sending", "submit hi"),
            ("event", "seen"),
            ("event", "keys"),
        ]
        * 3
        + [("prints", text) for text in ("words", "\x07", "\x1b]7501;state=working\x07", "\x1b]0;◇\x07")] * 3
    ),
    max_size=15,
)


@given(harnesses, _steps)
def test_looking_late_tells_the_same_as_looking_all_along(harness, steps):
    watched, unwatched = Timeline(harness), Timeline(harness)
    for method, *args in steps:
        getattr(unwatched, method)(*args)
        getattr(watched, method)(*args).refresh()
    assert watched.refresh(2) == unwatched.refresh(2)
    facts = attrgetter("activity.submits", "activity.reply", "activity.conversation", "outcomes.seen")
    assert facts(watched.state) == facts(unwatched.state)


@given(harnesses, _steps)
def test_a_second_look_changes_nothing_and_the_state_can_be_stored(harness, steps):
    agent = Timeline(harness)
    for method, *args in steps:
        getattr(agent, method)(*args)
    agent.refresh()
    before = msgspec.json.decode(msgspec.json.encode(agent.state), type=State)
    agent.refresh()
    assert agent.state == before
