"""Weighs the evidence. Strongest first:

1. tmux says that the pane is dead or gone.
2. `af signal`, unless a dialog has come up since.
3. A dialog on the screen.
4. Where the agent is in its turn (see `phases`).
5. The rest of the screen, and the title.
6. Terminal signals.
7. Real output.
"""

from agentfactory.core.config.settings import Settings
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model import Reason
from agentfactory.core.status.phases import QUEUE_LAG, STEADY, deadlines
from agentfactory.core.status.screen import Sight
from agentfactory.core.status.state import Phase, State, Verdict

QUIET = 1.0  # a pause in output after which `quiet` rules count
STARTUP_LIMIT = 30.0  # after this, a ready rule that never matched is no longer waited for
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


def _sight(state: State, settings: Settings, now: float) -> Sight:
    """The screen, if it counts at this moment."""
    paused = now - state.last_output >= min(QUIET, settings.idle_threshold)
    return state.sight if settings.detect and (paused or not state.sight.needs_quiet) else Sight()


def _reported(phase: Phase, sight: Sight, now: float) -> Verdict | None:
    seen_as = f"screen rule {sight.rule}"
    if phase.means == "ready":
        return None
    if phase.means == "note":
        return Verdict("working", None, "a queued prompt is next", phase.at)
    if phase.in_turn and sight.state == "working":
        return Verdict("working", None, seen_as if phase.blocked else phase.source, phase.at)
    # The dialog is about to be drawn, and it tells what kind it is.
    if phase.in_turn and (not phase.blocked or (now - phase.at < STEADY and sight.covered)):
        return Verdict("working", None, phase.source, phase.at)
    if not phase.in_turn and sight.state in ("limit", "error") and phase.means != "limit":
        return Verdict("awaiting-input", REASONS[sight.state], seen_as, phase.at)
    return Verdict("awaiting-input", REASONS.get(phase.means, "turn-ended"), phase.source, phase.at)


def judge(state: State, harness: Harness, settings: Settings, now: float) -> Verdict:
    if state.ended_at is not None:
        if state.exit_code is None:
            return Verdict("failed", None, "its pane vanished and left no exit code", state.ended_at)
        return Verdict("exited", None, f"it ended with code {state.exit_code}", state.ended_at)

    sight = _sight(state, settings, now)
    seen_as = f"screen rule {sight.rule}"
    if state.signal and not (sight.question and state.last_output > state.signal.at):
        return state.signal
    if sight.question and sight.state:
        since = state.phase.at if state.phase and state.phase.blocked else state.last_output
        return Verdict("awaiting-input", REASONS[sight.state], seen_as, since)
    if state.phase and (reported := _reported(state.phase, sight, now)):
        return reported
    if sight.state in REASONS:
        return Verdict("awaiting-input", REASONS[sight.state], seen_as, state.last_output)
    known = settings.detect and harness.has_ready_rule
    # A start-up dialog may have been up for any length of time.
    if known and not state.was_ready and now - max(state.started_at, state.sight_at) < STARTUP_LIMIT:
        return Verdict("starting", None, "it is not ready for a prompt yet", state.started_at)
    if sight.state:
        return Verdict("working" if sight.state == "working" else "idle", None, seen_as, state.last_output)
    if not (known or state.had_output or state.phase) and now - state.started_at < settings.idle_threshold:
        return Verdict("starting", None, "no output yet", state.started_at)
    if state.phase:
        return Verdict("idle", None, state.phase.source, state.phase.at)
    if state.terminal:
        return state.terminal
    if now - state.last_output < settings.idle_threshold:
        return Verdict("working", None, "real output within idle_threshold", state.last_output)
    return Verdict(
        "idle", None, "no real output within idle_threshold", state.last_output or state.started_at
    )


def next_change(state: State, settings: Settings, now: float) -> float:
    """Seconds until time alone could change the verdict."""
    moments = [
        state.last_output + settings.idle_threshold,
        state.started_at + settings.idle_threshold,
        state.sent_at + settings.idle_threshold,
    ]
    if state.sight.needs_quiet:
        moments.append(state.last_output + QUIET)
    if state.verdict.status == "starting":
        moments.append(now + _STARTUP_POLL)
    if state.phase:
        moments += [state.phase.at + STEADY]
        moments += [max(state.phase.at, state.sent_at) + QUEUE_LAG, *deadlines(state, state.phase)]
    return min((moment - now for moment in moments if moment > now), default=float("inf"))
