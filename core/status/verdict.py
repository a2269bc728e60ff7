"""Weighs the evidence. Strongest first:

1. tmux says that the pane is dead or gone.
2. `af signal`, unless a dialog has come up since.
3. A dialog on the screen.
4. A known agent that nothing has accounted for in a while, which is `unreadable`.
5. Where the agent is in its turn (see `phases`).
6. The rest of the screen, and the title.
7. Terminal signals.
8. Real output.
"""

from agentfactory.core.config.settings import Settings
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.session import Reason
from agentfactory.core.status.phases import DIALOG_LAG, QUEUE_LAG, STEADY, WORK_LINGERS, deadlines
from agentfactory.core.status.screen import ScreenMatch
from agentfactory.core.status.state import Phase, State, Verdict

QUIET = 1.0  # a pause in output after which `quiet` rules count
STARTUP_LIMIT = 30.0  # after this, a ready rule that never matched is no longer waited for
UNREADABLE_AFTER = 15.0
_STARTUP_POLL = 0.25

REASONS: dict[str, Reason] = {
    "permission": "permission",
    "question": "question",
    "menu": "question",
    "prompt": "question",
    "trust": "trust",
    "login": "login",
    "limit": "limit",
    "error": "error",
    "ended": "turn-ended",
    "interrupted": "turn-ended",
}


def _current_match(state: State, settings: Settings, now: float) -> ScreenMatch:
    """The rule that matches the screen, unless it needs a pause in the output and there is none."""
    paused = now - state.output.real_at >= min(QUIET, settings.idle_threshold)
    return (
        state.screen.match
        if settings.detect and (paused or not state.screen.match.needs_quiet)
        else ScreenMatch()
    )


def _reported(phase: Phase, matched: ScreenMatch, now: float) -> Verdict | None:
    seen_as = f"screen rule {matched.rule}"
    if phase.means == "ready":
        return None
    if phase.means == "note":
        return Verdict("working", None, "a queued prompt is next", phase.at)
    if phase.in_turn and matched.state == "working":
        return Verdict("working", None, seen_as if phase.blocked else phase.source, phase.at)
    # The dialog is about to be drawn, and it tells what kind it is.
    lag = DIALOG_LAG if matched.state == "ready" else STEADY * matched.composer_hidden
    if phase.in_turn and (not phase.blocked or now - phase.at < lag):
        return Verdict("working", None, phase.source, phase.at)
    if not phase.in_turn and matched.state in ("limit", "error") and phase.means != "limit":
        return Verdict("awaiting-input", REASONS[matched.state], seen_as, phase.at)
    return Verdict("awaiting-input", REASONS.get(phase.means, "turn-ended"), phase.source, phase.at)


def _unreadable_at(state: State) -> float:
    """When a known agent counts as unreadable, if nothing more is heard of it."""
    phase, shown = state.activity.phase, state.screen.match.state
    since = max(state.process.started_at, state.screen.since, phase.at if phase else 0)
    if shown in ("working", "blocked", "hidden") or (phase and phase.blocked):
        return float("inf")
    if phase and phase.in_turn and (shown or not phase.by_screen):
        # It has reported a turn that the screen does not show. Output is then the only sign of life.
        return max(since, state.output.drawn_at) + UNREADABLE_AFTER
    return float("inf") if shown else since + UNREADABLE_AFTER


def judge(state: State, harness: Harness, settings: Settings, now: float) -> Verdict:
    if state.process.ended_at is not None:
        if state.process.exit_code is None:
            return Verdict("failed", None, "its pane vanished and left no exit code", state.process.ended_at)
        return Verdict(
            "exited", None, f"it ended with code {state.process.exit_code}", state.process.ended_at
        )

    matched = _current_match(state, settings, now)
    seen_as = f"screen rule {matched.rule}"
    if state.activity.signal and not (matched.question and state.output.real_at > state.activity.signal.at):
        return state.activity.signal
    if matched.question and matched.state:
        since = (
            state.activity.phase.at
            if state.activity.phase and state.activity.phase.blocked
            else state.output.real_at
        )
        return Verdict("awaiting-input", REASONS[matched.state], seen_as, since)
    if matched.state == "blocked" and not (state.activity.phase and state.activity.phase.blocked):
        return Verdict(
            "awaiting-input",
            "permission" if state.verdict.reason == "permission" else "question",
            seen_as,
            state.screen.since,
        )
    if settings.detect and harness.is_known and now >= (since := _unreadable_at(state)):
        why = "it reported a turn, and then fell silent" if state.in_turn else "no rule knows its screen"
        return Verdict("awaiting-input", "unreadable", why, since)
    if state.activity.phase and (reported := _reported(state.activity.phase, matched, now)):
        return reported
    # A resumed agent shows how its last turn ended, which is no news.
    is_history = matched.state == "interrupted" and state.is_unused
    if matched.state in REASONS and not is_history:
        return Verdict("awaiting-input", REASONS[matched.state], seen_as, state.output.real_at)
    known = settings.detect and harness.has_ready_rule
    # A start-up dialog may have been up for any length of time.
    if (
        known
        and not state.activity.was_ready
        and now - max(state.process.started_at, state.screen.since) < STARTUP_LIMIT
    ):
        return Verdict("starting", None, "it is not ready for a prompt yet", state.process.started_at)
    if matched.state:
        # An agent that has reported being ready would report a turn. A brief spinner is the end of its start-up.
        is_brief = state.activity.phase and now - state.screen.since < WORK_LINGERS
        is_working = matched.state == "working" and not is_brief
        return Verdict("working" if is_working else "idle", None, seen_as, state.output.real_at)
    if (
        not (known or state.output.has_begun or state.activity.phase)
        and now - state.process.started_at < settings.idle_threshold
    ):
        return Verdict("starting", None, "no output yet", state.process.started_at)
    if state.activity.phase:
        return Verdict("idle", None, state.activity.phase.source, state.activity.phase.at)
    if state.activity.terminal_signal:
        return state.activity.terminal_signal
    if known and harness.is_known:
        return Verdict("idle", None, "no turn has begun", state.screen.since)
    if now - state.output.real_at < settings.idle_threshold:
        return Verdict("working", None, "real output within idle_threshold", state.output.real_at)
    return Verdict(
        "idle", None, "no real output within idle_threshold", state.output.real_at or state.process.started_at
    )


def judge_without_signal(state: State, harness: Harness, settings: Settings, now: float) -> Verdict:
    """An agent that signals is still in its turn. This is the status that the signal hides."""
    if not state.activity.signal:
        return state.verdict
    unsignalled = state.copy()
    unsignalled.activity.signal = None
    return judge(unsignalled, harness, settings, now)


def next_change(state: State, harness: Harness, settings: Settings, now: float) -> float:
    """Seconds until time alone could change the verdict."""
    moments = [
        state.output.real_at + settings.idle_threshold,
        state.process.started_at + settings.idle_threshold,
        state.input.sent_at + settings.idle_threshold,
        _unreadable_at(state),
    ]
    if harness.conversation:
        moments.append(max(state.conversation.next_search, now + 0.001))
    if state.screen.match.needs_quiet:
        moments.append(state.output.real_at + QUIET)
    if state.verdict.status == "starting":
        moments.append(now + _STARTUP_POLL)
    if state.activity.phase:
        moments += [state.activity.phase.at + STEADY, state.screen.since + WORK_LINGERS]
        moments += [
            max(state.activity.phase.at, state.input.sent_at) + QUEUE_LAG,
            *deadlines(state, state.activity.phase),
        ]
    return min((moment - now for moment in moments if moment > now), default=float("inf"))
