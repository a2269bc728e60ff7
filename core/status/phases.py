"""Where an agent is in its turn.

Its own reports move it. The screen fills in what agents leave unsaid, such as an interrupt or an approval,
but only once it has been drawn since the last report and has held still, for it trails the reports.
These functions change the state that they are given.
"""

from msgspec.structs import replace

from agentfactory.core.harness.schema import Detect
from agentfactory.core.status.events import Report
from agentfactory.core.status.state import Phase, State, Verdict
from agentfactory.core.text import one_line

REPLY_PREVIEW = 4000
QUEUE_LAG = 1.5  # how soon a queued prompt starts its own turn
STEADY = 0.25  # how long the screen may disagree with the last report
_MOST_REQUESTS = 8
_AFTERGLOW = 1.0  # how long work may show on the screen after a turn's end
_LONGEST_STALL = 5.0  # after this, a screen that has not been drawn again is believed


def claim(state: State, verdict: Verdict) -> None:
    """Notes a signal or a turn's end, for `wait`."""
    state.claims = {**state.claims, verdict.status: verdict}
    state.unanswered, state.seen = False, state.collected


def note_answer(state: State) -> None:
    """Some dialog has been answered, and nothing says which."""
    state.requests = tuple(replace(each, answered=True) for each in state.requests)


def _begin(state: State) -> None:
    state.submits, state.collected = state.submits + 1, False
    state.signal, state.unanswered, state.own_draft, state.reply = None, False, False, ""
    state.claims = {status: each for status, each in state.claims.items() if each.why == "af signal"}


def report(state: State, said: Report, at: float) -> None:
    phase, means = state.phase, said.means
    in_turn = phase is not None and phase.in_turn
    state.conversation = said.conversation or state.conversation
    if said.prompt and not (said.late and in_turn):
        state.prompt = one_line(said.prompt)
    if said.reply is not None:
        state.reply = said.reply[:REPLY_PREVIEW]
    if said.late or means == "note":
        return
    if said.request:
        state.requests = (*state.requests, said.request)[-_MOST_REQUESTS:]
    elif means in ("unblocked", "submitted", "ended", "interrupted"):
        note_answer(state)
    if means == "unblocked":
        if phase and phase.blocked:
            state.phase = Phase("working", said.source, at)
        return
    if means in ("ready", "interrupted") and not in_turn:
        state.phase = phase or Phase("ready", said.source, at)
        return
    if means == "working" and phase and in_turn and not (phase.blocked or phase.by_screen):
        return

    means = "ended" if means == "ready" else means
    if means == "submitted" or (means == "working" and not in_turn):
        _begin(state)
    elif means in ("ended", "error", "limit", "interrupted") and state.queued:
        state.queued -= 1
        means = "note" if means == "ended" else means
    elif means == "ended":
        claim(state, Verdict("awaiting-input", "turn-ended", said.source, at))
    if means in ("permission", "question", "error", "limit"):
        state.seen = False
    state.phase = Phase(means, said.source, at)


def deadlines(state: State, phase: Phase) -> tuple[float, float]:
    """When the screen may overrule the phase: if it has been drawn since, and if not."""
    lag = STEADY if phase.in_turn or phase.means == "note" else _AFTERGLOW
    return max(state.sight_at + STEADY, phase.at + lag), phase.at + _LONGEST_STALL


def _has_started(state: State, detect: Detect, now: float) -> bool:
    phase, sight = state.phase, state.sight
    if phase is None:
        warm = any(rule.warm and rule.name == sight.rule for rule in detect.rules)
        return (
            sight.state is not None and not sight.question and (warm or now - state.sight_at >= detect.warmup)
        )
    # What it shows as work before its first turn is its own start-up.
    return phase.means != "ready" or (sight.state not in (None, "working") and not sight.question)


def follow_screen(state: State, detect: Detect, now: float) -> None:
    # An agent may start afresh after either dialog.
    restarts = state.phase is None and state.sight.state in ("trust", "login")
    state.was_ready = (state.was_ready and not restarts) or _has_started(state, detect, now)
    phase, sight = state.phase, state.sight
    source, working = f"screen rule {sight.rule}", sight.state == "working"
    if working and state.was_ready and not (state.heard or (phase and phase.in_turn)):
        _begin(state)
        state.phase = Phase("working", source, state.sight_at, by_screen=True)
    if phase is None or phase is not state.phase or phase.means == "ready":
        return
    if sight.question:
        if phase.blocked and sight.state in ("permission", "question"):
            state.phase = Phase(sight.state, phase.source, phase.at)
        return
    if_drawn, regardless = deadlines(state, phase)
    if phase.means == "ended" and sight.state in ("error", "limit") and state.sent_at > phase.at:
        if_drawn = regardless = now  # the next prompt is about to push the notice off the screen
    if now < (if_drawn if state.drawn_at > phase.at else regardless):
        return
    at = max(state.sight_at, phase.at)
    if working and (phase.blocked or not phase.in_turn):
        state.phase = Phase("working", source, at, by_screen=not phase.in_turn)
    elif phase.means == "ended" and sight.state in ("error", "limit"):
        state.phase = Phase(sight.state, source, phase.at)
    elif phase.in_turn and not working and (sight.certain or (phase.by_screen and not sight.covered)):
        source = source if sight.state else "the screen stopped showing work"
        if sight.state in ("interrupted", "error", "limit"):
            report(state, Report(sight.state, source), at)
        else:
            report(state, Report("ended", source), at)


def drain_queue(state: State, now: float) -> None:
    """A queued prompt that starts no turn of its own was taken into the last one, or was dropped."""
    if state.sending or (phase := state.phase) is None:
        return
    if phase.means == "note" and now - max(phase.at, state.sent_at) >= QUEUE_LAG and not state.sight.question:
        state.queued = 0
        report(state, Report("ended", phase.source), phase.at)
    elif not state.in_turn:
        state.queued = 0
