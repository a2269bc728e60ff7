"""What events and lines of the conversation file do to the meters. This changes the state that it is given."""

from msgspec.structs import replace

from agentfactory.core.conversations.entries import parse_time
from agentfactory.core.conversations.figures import fitting, model_at, sum_at
from agentfactory.core.harness.schema import Harness, LimitFields, MeterRule
from agentfactory.core.model.meters import Limit
from agentfactory.core.status.events import Event
from agentfactory.core.status.state import State
from agentfactory.core.text.fields import decode, fits, value_at

_PERIODS = (("d", 24 * 60), ("h", 60), ("m", 1))


def _limit(fields: LimitFields, body: object) -> Limit | None:
    percent, minutes = sum_at(body, [fields.percent]), sum_at(body, [fields.minutes])
    if percent is None or not minutes:
        return None
    # A period may be reported a minute short.
    unit, size = next((unit, size) for unit, size in _PERIODS if (minutes + 1) % size <= 1)
    period = f"{round(minutes / size)}{unit}"
    return Limit(period, min(percent, 100), parse_time(value_at(body, fields.resets)))


def _apply(state: State, rule: MeterRule, body: object, at: float) -> None:
    metering = state.metering
    meters = metering.meters
    if (model := model_at(body, rule.model)) and at >= metering.model_at:
        # Another model may have another window.
        is_outdated = meters.model not in ("", model) and metering.window_at < at
        meters = replace(meters, model=model, window=0 if is_outdated else meters.window)
        metering.model_at = at
    if window := rule.window_size or sum_at(body, [rule.window]):
        meters, metering.window_at = replace(meters, window=window), at
    if ((context := sum_at(body, rule.context)) or rule.clears) and at >= metering.context_at:
        meters, metering.context_at = replace(meters, context=context or 0), at
    if limits := tuple(limit for fields in rule.limits if (limit := _limit(fields, body))):
        meters = replace(meters, limits=limits)
    metering.meters = meters


def apply_event(state: State, harness: Harness, name: str, event: Event) -> None:
    if rules := [rule for rule in harness.meters if rule.event == name]:
        body = decode(event.payload)
        for rule in rules:
            if fits(body, rule.when, rule.unless):
                _apply(state, rule, body, event.at)


def apply_lines(state: State, harness: Harness, data: bytes, skew: float, now: float) -> None:
    """Only the last line that fits each rule matters, so few are decoded."""
    assert harness.conversation
    lines, latest = data.split(b"\n"), []
    for rule in harness.meters:
        body = None if rule.event else next(fitting(rule, reversed(lines)), None)
        if (at := parse_time(value_at(body, harness.conversation.at))) is not None:
            latest.append((min(at + skew, now), rule, body))
    for at, rule, body in sorted(latest, key=lambda each: each[0]):
        _apply(state, rule, body, at)


def forget_context(state: State) -> None:
    """The session has gone on to another conversation, which may be an older one."""
    state.metering.meters, state.metering.context_at = replace(state.metering.meters, context=0), 0
