"""What a session's status says about its open turns: why one waits, and whether one ended unreported."""

from agentfactory.core.config.settings import Settings
from agentfactory.core.harness.schema import Harness
from agentfactory.core.status import may_type
from agentfactory.core.status.state import State
from agentfactory.core.status.verdict import judge_without_signal
from agentfactory.core.text.display import one_line
from agentfactory.core.turns.ledger import gives_replies
from agentfactory.core.turns.turn import DIALOG, DRAFT, EndState, TurnState

QUIET_AFTER = 60.0  # of a working agent that prints nothing
# How long to wait for a hook once the screen shows that a turn is over: less if it shows an error or an
# interrupt, more if it only shows the composer.
_SHOWN_LAG, _HOOK_LAG = 0.5, 3.0
_CLOSING_WORDS = 2.0


def _dialog(state: State) -> str:
    return f"{DIALOG} ({one_line(state.question.summary, 120)})" if state.question else ""


def reason_to_wait(
    state: State, harness: Harness, settings: Settings, now: float, last_end: float = 0
) -> str:
    """Why no prompt should be typed now, or "". `last_end` is when the previous turn ended."""
    verdict = judge_without_signal(state, harness, settings, now)
    obstacle = may_type.obstacle(state, harness, "turn")
    if obstacle and (dialog := _dialog(state)):
        return dialog
    if verdict.status == "starting":
        return "the agent is starting"
    if state.input.is_being_taken(now, settings.idle_threshold):
        return (
            ""
            if last_end > state.input.sent_at and not state.input.sending
            else "the agent is taking a prompt"
        )
    # A plain command counts as working for a while after any output, its last turn's included.
    winding_down = (
        not (state.activity.phase or state.activity.terminal_signal)
        and state.output.real_at < last_end + _CLOSING_WORDS
    )
    if verdict.reason in ("permission", "question") or (verdict.status == "working" and not winding_down):
        return "the agent is busy"
    if obstacle in ("draft", "own-draft"):
        return DRAFT
    return "the agent's composer is not on its screen" if obstacle else ""


def unreported_ending(
    state: State, harness: Harness, settings: Settings, now: float
) -> tuple[EndState, str] | None:
    """How the running turn ended, if the agent has come to rest and no hook said so."""
    verdict = judge_without_signal(state, harness, settings, now)
    rested = now - max(verdict.at, state.input.sent_at)
    if state.input.sending or state.input.unanswered or state.question or rested < _SHOWN_LAG:
        return None
    if verdict.reason in ("error", "limit"):
        return (
            "failed",
            "the agent hit a usage limit" if verdict.reason == "limit" else "an API error ended it",
        )
    if verdict.reason != "turn-ended" and verdict.status != "idle":
        return None
    if state.was_interrupted:
        return "interrupted", "it was interrupted, or a permission was refused"
    if gives_replies(harness) and rested >= _HOOK_LAG:
        return "interrupted", "the agent stopped without a reply to this prompt"
    return None


def running_state(state: State, settings: Settings, now: float) -> tuple[TurnState, str]:
    """The state of a turn that has been delivered and has not ended."""
    if state.verdict.reason in ("permission", "question", "trust", "login", "signal"):
        return "blocked", _dialog(state) or "the agent awaits a person"
    if state.silence(now) >= (QUIET_AFTER if state.working else settings.idle_threshold):
        if state.draft:
            return "quiet", "text is still in the agent's composer"
        return "quiet", "the agent has gone quiet without finishing"
    return "running", ""
