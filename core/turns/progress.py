"""What a session's status says about its open turns: why one waits, and whether one ended unreported."""

from agentfactory.core.config.settings import Settings
from agentfactory.core.conversations.exchange import Exchange
from agentfactory.core.harness.schema import Harness
from agentfactory.core.status import may_type
from agentfactory.core.status.state import State
from agentfactory.core.status.verdict import judge_without_signal
from agentfactory.core.text.display import one_line
from agentfactory.core.turns.ledger import ENDED_FIRST, Run, ending_of
from agentfactory.core.turns.turn import DIALOG, DRAFT, UNREADABLE, EndState, TurnState

NO_REPLY = "the agent stopped without a reply to this prompt"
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
    if verdict.reason == "unreadable":
        return UNREADABLE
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


def recorded_ending(exchange: Exchange) -> tuple[EndState, str] | None:
    if not (ending := exchange.ending):
        return None
    if ending.kind == "refused":
        return "failed", may_type.refusal(ending.text)
    if ending.kind == "prompt":
        return (
            ("done", exchange.reply) if exchange.reply else ("interrupted", "another prompt took its place")
        )
    return ending_of(ending.kind, ending.text or (exchange.reply or "") * (ending.kind == "ended"))


def earlier_ending(exchange: Exchange) -> tuple[EndState, str]:
    """How a turn ended that the host has gone on from, which it does only once the agent has finished."""
    unmarked: tuple[EndState, str] = (
        ("interrupted", NO_REPLY) if exchange.reply is None else ("done", exchange.reply)
    )
    return recorded_ending(exchange) or unmarked


def unreported_ending(
    state: State,
    harness: Harness,
    settings: Settings,
    now: float,
    run: Run,
    exchange: Exchange,
    *,
    by_file: bool,
) -> tuple[EndState, str] | None:
    """How the running turn ended, by the agent's conversation or by its coming to rest, where no hook settled it.

    `by_file` says that the agent was asked to write its result to a file.
    """
    if ending := recorded_ending(exchange):
        return ending
    last_words = exchange.reply if exchange.taken else run.provisional and (run.provisional.reply or "")
    if run.was_cut_off or not state.live:
        # Where the file marks a turn's end, it would have marked this one.
        is_whole = not (exchange.taken and harness.records("ended"))
        if last_words is not None and is_whole:
            return "done", last_words
        return ("failed", ENDED_FIRST) if run.was_cut_off else None
    verdict = judge_without_signal(state, harness, settings, now)
    rested = now - max(verdict.at, state.input.sent_at)
    if state.was_refused and rested >= _SHOWN_LAG and not state.input.sending:
        return "failed", may_type.refusal("")
    if state.input.sending or state.input.unanswered or state.question:
        return None
    is_at_rest = verdict.reason == "turn-ended" or verdict.status == "idle"
    has_replied = is_at_rest and last_words is not None and not state.was_interrupted
    if rested < _SHOWN_LAG and not (has_replied and not harness.records("ended") and exchange.taken):
        return None
    if verdict.reason in ("error", "limit"):
        return (
            "failed",
            "the agent hit a usage limit" if verdict.reason == "limit" else "an API error ended it",
        )
    if has_replied:
        return "done", last_words or ""
    if is_at_rest and state.was_interrupted:
        return ending_of("interrupted", "")
    if is_at_rest and not by_file and rested >= _HOOK_LAG:
        return "interrupted", NO_REPLY
    return None


def running_state(state: State, settings: Settings, now: float) -> tuple[TurnState, str]:
    """The state of a turn that has been delivered and has not ended."""
    if state.verdict.reason in ("permission", "question", "trust", "login", "signal"):
        return "blocked", _dialog(state) or "the agent awaits a person"
    if state.is_unreadable:
        return "blocked", UNREADABLE
    if state.silence(now) >= (QUIET_AFTER if state.working else settings.idle_threshold):
        if state.draft:
            return "quiet", "text is still in the agent's composer"
        return "quiet", "the agent has gone quiet without finishing"
    return "running", ""
