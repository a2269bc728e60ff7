"""Where an agent is in its turn. These functions change the state that they are given.

The agent's own reports move it from phase to phase. The screen fills in what agents leave unsaid, such as
an interrupt or an approval. It trails the reports, so it counts only once it has been drawn since the last
report and has then held still.
"""

from msgspec.structs import replace

from agentfactory.core.harness.schema import Detect
from agentfactory.core.model.session import REPLY_PREVIEW
from agentfactory.core.status.events import Report
from agentfactory.core.status.state import Phase, State, Verdict
from agentfactory.core.text.display import one_line

QUEUE_LAG = 1.5  # how soon a queued prompt starts its own turn
STEADY = 0.25  # how long the screen may disagree with the last report
_MOST_REQUESTS = 8
_PROMPT_LEAD = 2.0  # how long before a turn shows the agent may have written its prompt down
WORK_LINGERS = 1.0  # how long work may show on the screen after a turn's end
DIALOG_LAG = 2.0  # how long an agent may hold back a dialog that it has announced, as after a key
_CLOCK_TICK = 1.5
_LONGEST_STALL = 5.0  # after this, a screen that has not been drawn again is believed


def note_outcome(state: State, verdict: Verdict) -> None:
    """Keeps a signal or a turn's end, for `wait`."""
    outcomes = state.outcomes
    outcomes.reached = {**outcomes.reached, verdict.status: verdict}
    state.input.unanswered, outcomes.seen = False, outcomes.collected


def _begin_turn(state: State, at: float) -> None:
    activity, outcomes = state.activity, state.outcomes
    if not (state.input.unanswered or state.in_turn):
        state.conversation.expect_prompt(at - _PROMPT_LEAD)
    activity.submits, activity.signal, activity.reply = activity.submits + 1, None, ""
    state.input.unanswered = state.input.own_draft = outcomes.collected = False
    outcomes.reached = {status: each for status, each in outcomes.reached.items() if each.why == "af signal"}


def hear(state: State, report: Report | None, at: float) -> None:
    """Takes in a report that the agent itself has made."""
    if report:
        state.activity.has_reported = True
        apply_report(state, report, at)


def apply_report(state: State, report: Report, at: float) -> None:
    activity = state.activity
    phase, means = activity.phase, report.means
    in_turn = phase is not None and phase.in_turn
    activity.conversation = report.conversation or activity.conversation
    activity.folder = report.folder or activity.folder
    if report.prompt and not (report.late and in_turn):
        activity.prompt = one_line(report.prompt)
    if report.reply is not None:
        activity.reply = report.reply[:REPLY_PREVIEW]
    if report.file:
        state.conversation.move_to(report.file)
        state.conversation.is_reported = True
    if report.request:
        activity.requests = (*activity.requests, report.request)[-_MOST_REQUESTS:]
    if (
        state.conversation.refused
        and means in ("working", "ended")
        and at < state.conversation.prompt_at + WORK_LINGERS
    ):
        return  # these trail the refusal, and are about the turn that it stopped
    if report.late or means == "note":
        activity.is_ending = report.provisional and in_turn if report.late else activity.is_ending
        return
    if means == "error" and activity.is_ending and report.reply is None and report.source.startswith("OSC"):
        means = "ended"  # its Stop hook has fired, so the error is only that another hook once objected
    activity.is_ending = report.provisional and state.in_turn and bool(state.conversation.path)
    if activity.is_ending:
        activity.phase = Phase("working", report.source, at, by_screen=True)
        return
    if not report.request and means in ("unblocked", "submitted", "ended", "interrupted"):
        # Some dialog has been answered, and nothing says which.
        activity.requests = tuple(replace(each, answered=True) for each in activity.requests)
    if means == "unblocked":
        if phase and phase.blocked:
            activity.phase = Phase("working", report.source, at)
        return
    if means in ("ready", "interrupted") and not in_turn:
        activity.phase = phase or Phase("ready", report.source, at)
        return
    if means == "working" and phase and in_turn and not (phase.blocked or phase.by_screen):
        return

    means = "ended" if means == "ready" else means
    if means == "submitted" or (means == "working" and not in_turn):
        _begin_turn(state, at)
    elif means in ("ended", "error", "limit", "interrupted") and activity.queued:
        # The phase `note` stands for the moment between one turn and the queued one.
        activity.queued -= 1
        means = "note" if means == "ended" else means
    elif means == "ended":
        note_outcome(state, Verdict("awaiting-input", "turn-ended", report.source, at))
    if means in ("permission", "question", "error", "limit"):
        state.outcomes.seen = False
    activity.phase = Phase(means, report.source, at)


def deadlines(state: State, phase: Phase) -> tuple[float, float]:
    """When the screen may overrule the phase: if it has been drawn since, and if not."""
    lag = STEADY if phase.in_turn or phase.means == "note" else WORK_LINGERS
    if phase.blocked and state.screen.match.state == "ready":
        lag = DIALOG_LAG
    # A draft can take the place of the hint that shows work. At work, an agent then at least redraws its clock.
    was_told_to_stop = state.input.interrupted_at > phase.at
    if phase.in_turn and state.draft and state.screen.match.state == "ready" and not was_told_to_stop:
        lag = max(lag, state.output.drawn_at + _CLOCK_TICK - phase.at)
    return max(state.screen.since + STEADY, phase.at + lag), phase.at + _LONGEST_STALL


def _has_started(state: State, detect: Detect, now: float) -> bool:
    phase, shown = state.activity.phase, state.screen.match
    if phase is None:
        warm = any(rule.warm and rule.name == shown.rule for rule in detect.rules)
        return (
            shown.state is not None
            and not shown.question
            and (warm or now - state.screen.since >= detect.warmup)
        )
    # What it shows as work before its first turn is its own start-up.
    return phase.means != "ready" or (shown.state not in (None, "working") and not shown.question)


def follow_screen(state: State, detect: Detect, now: float) -> None:
    activity, shown = state.activity, state.screen.match
    if shown.state in ("trust", "login") and not activity.submits:
        activity.phase = None  # whatever it has reported of this dialog, no turn has begun
    phase, source, working = activity.phase, f"screen rule {shown.rule}", shown.state == "working"
    # An agent may start afresh after either dialog.
    restarts = phase is None and shown.state in ("trust", "login")
    activity.was_ready = (activity.was_ready and not restarts) or _has_started(state, detect, now)
    # Work that was on the screen before the last turn ended is that turn's.
    is_new = phase is None or (not phase.in_turn and state.screen.since > phase.at)
    if working and activity.was_ready and is_new and not activity.has_reported:
        _begin_turn(state, state.screen.since)
        activity.phase = Phase("working", source, state.screen.since, by_screen=True)
        return
    if phase is None or phase.means == "ready":
        return
    if shown.question:
        if phase.blocked and shown.state in ("permission", "question"):
            activity.phase = Phase(shown.state, phase.source, phase.at)
        return
    if_drawn, regardless = deadlines(state, phase)
    if phase.means == "ended" and shown.state in ("error", "limit") and state.input.sent_at > phase.at:
        if_drawn = regardless = now  # the next prompt is about to push the notice off the screen
    if now < (if_drawn if state.output.drawn_at > phase.at else regardless):
        return
    at, tells_nothing = max(state.screen.since, phase.at), shown.composer_hidden or shown.state == "hidden"
    if working and (phase.blocked or not phase.in_turn):
        activity.phase = Phase("working", source, at, by_screen=not phase.in_turn)
    elif phase.means == "ended" and shown.state in ("error", "limit"):
        activity.phase = Phase(shown.state, source, phase.at)
    elif phase.in_turn and not working and (shown.certain or (phase.by_screen and not tells_nothing)):
        source = source if shown.state else "the screen stopped showing work"
        if shown.state in ("interrupted", "error", "limit"):
            apply_report(state, Report(shown.state, source), at)
        else:
            apply_report(state, Report("ended", source), at)


def drain_queue(state: State, now: float) -> None:
    """A queued prompt that starts no turn of its own was taken into the last one, or was dropped."""
    activity = state.activity
    if state.input.sending or (phase := activity.phase) is None:
        return
    is_overdue = now - max(phase.at, state.input.sent_at) >= QUEUE_LAG
    if phase.means == "note" and is_overdue and not state.screen.match.question:
        activity.queued = 0
        apply_report(state, Report("ended", phase.source), phase.at)
    elif not state.in_turn:
        activity.queued = 0
