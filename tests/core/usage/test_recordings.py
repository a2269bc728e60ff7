"""What the real agents recorded. Each request to the mock model is 1,000 tokens in, 600 from the cache and 50 out."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.config.settings import Settings
from agentfactory.core.model.meters import Limit, Meters
from agentfactory.core.status.advance import Evidence, advance
from agentfactory.core.status.meters import format_tokens
from agentfactory.core.status.state import State
from agentfactory.core.usage.collection import parse
from tests.support.timeline import CATALOG, RECORDINGS

# The number of requests, and the meters at the end.
EXPECTED = {
    "claude-code": (5, Meters("claude-opus-5-6", 1650)),
    "codex": (4, Meters("mock-model", 1650, 258400)),
    "opencode": (5, Meters("mock-model", 1650)),
    "gemini": (4, Meters("gemini-2.5-flash", 1650, 1048576)),
    "pi": (2, Meters("", 1650)),
    "grok": (5, Meters("mock-model", 1658)),
    "copilot": (5, Meters("mock-model", 1650, 1000000)),
    "qwen": (5, Meters("mock-model", 1650, 1000000)),
}
LATER = 2e9


def recorded(harness):
    return next(RECORDINGS.glob(f"usage/{harness}.*")).read_bytes()


def requests(harness, data):
    return parse(CATALOG.get(harness), data, events=harness == "opencode")[0]


def fed(harness, state=None, *, lines=b"", events=b""):
    state = state or State()
    size = state.conversation.offset + len(lines) if lines else None
    evidence = Evidence(events=events, conversation=lines, conversation_size=size)
    return advance(state, evidence, CATALOG.get(harness), Settings(), LATER)


def line(at, **fields):
    return json.dumps({"timestamp": at, **fields}).encode() + b"\n"


def reply(at, model, tokens, **fields):
    return line(at, type="assistant", message={"model": model, "usage": {"input_tokens": tokens}}, **fields)


def hook(at, name, **fields):
    return f"{at} 0 hook:{name} {json.dumps(fields)}\n".encode()


@pytest.mark.parametrize("harness", EXPECTED)
def test_each_request_counts_once_and_the_meters_are_the_latest(harness):
    (count, meters), data = EXPECTED[harness], recorded(harness)
    found = requests(harness, data + data)
    totals = [
        sum(getattr(each, kind) for each in found) for kind in ("calls", "input", "cache_read", "output")
    ]
    assert totals == [count, count * 1000, count * 600, count * 50]
    assert {each.cost for each in found} == {None}  # a cost of 0 is no figure
    assert all(each.model for each in found)
    assert fed(harness, **{"events" if harness == "opencode" else "lines": data}).metering.meters == meters


_ODD = st.sampled_from([None, True, -1, 1e300, 10**30, "12", [], {}, {"": 1}, "\x1b[2J"])


@given(st.sampled_from(sorted(EXPECTED.keys() - {"opencode"})), st.data())
def test_a_damaged_line_costs_only_itself(harness, data):
    def spoil(value):
        if isinstance(value, dict):
            return {key: spoil(each) for key, each in value.items()}
        return odd if not isinstance(value, str) and random.random() < 0.5 else value

    whole, odd, random = recorded(harness), data.draw(_ODD), data.draw(st.randoms(use_true_random=True))
    victim = data.draw(st.sampled_from(whole.splitlines()))
    cut = victim[: data.draw(st.integers(0, len(victim) - 1))] + b"\xff\0\n"
    assert requests(harness, cut + whole + cut) == requests(harness, whole)
    spoiled = json.dumps(spoil(json.loads(victim))).encode() + b"\n"
    assert set(requests(harness, spoiled + whole)) >= set(requests(harness, whole))
    meters = fed(harness, lines=whole + cut + spoiled).metering.meters
    assert "\x1b" not in meters.model and 0 <= (meters.context_percent or 0) <= 100


def test_a_window_is_not_carried_over_to_another_model_nor_a_context_past_a_clear():
    stop = hook(11, "Stop", context_window={"context_window_size": 200_000})
    state = fed(
        "claude-code", lines=reply(10, "opus", 170_000) + reply(10, "haiku", 5, isSidechain=True), events=stop
    )
    assert state.metering.meters.warning == "85% of the context is used"
    state = fed("claude-code", state, lines=reply(20, "sonnet", 171_000))
    assert (state.metering.meters, state.metering.meters.context_percent) == (Meters("sonnet", 171_000), None)
    state = fed(
        "claude-code", state, lines=reply(29, "sonnet", 9), events=hook(30, "SessionStart", source="compact")
    )
    assert state.metering.meters == Meters("sonnet")


def test_a_plans_limits_show_until_they_reset():
    limits = {
        "primary": {"used_percent": 91.5, "window_minutes": 299, "resets_at": 500},
        "secondary": {"used_percent": 0.0, "window_minutes": 10080, "resets_at": 9000},
    }
    meters = fed(
        "codex", lines=line(10, payload={"type": "token_count", "rate_limits": limits})
    ).metering.meters
    assert meters.limits == (Limit("5h", 91, 500), Limit("7d", 0, 9000))
    assert (meters.as_of(499).warning, meters.as_of(501).warning) == ("91% of the 5h limit is used", "")


def test_tokens_in_short():
    counts = (999, 1000, 9949, 9999, 162_400, 999_600, 1_048_576, 12 * 10**9)
    assert " ".join(map(format_tokens, counts)) == "999 1.0k 9.9k 10k 162k 1.0M 1.0M 12G"
