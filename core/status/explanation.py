"""Why a session has its status."""

from typing import Any

from msgspec import Struct

from agentfactory.core.config.settings import Settings
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.session import Question, Reason, Status
from agentfactory.core.status.screen import read_screen
from agentfactory.core.status.state import Output, Screen, State
from agentfactory.core.status.verdict import STARTUP_LIMIT, judge
from agentfactory.core.text.durations import format_age


class Explanation(Struct, frozen=True):
    status: Status
    reason: Reason | None
    rule: str  # what decided it
    question: Question | None
    evidence: dict[str, str] = {}  # all that was weighed, strongest first


def _evidence(state: State, now: float) -> dict[str, str]:
    def ago(moment: float) -> str:
        return f"{format_age(now - moment)} ago"

    matched = state.screen.match
    found: dict[str, Any] = {
        "pane": "running" if state.process.ended_at is None else f"ended {ago(state.process.ended_at)}",
        "signal": state.activity.signal
        and f"{state.activity.signal.status}, {ago(state.activity.signal.at)}",
        "screen": f"rule {matched.rule} means {matched.state}" if matched.state else "no rule matches",
        "draft": bool(matched.draft) and "the composer holds unsent text",
        "composer": matched.composer_hidden and "not on the screen",
        "background": matched.background,
        "title": state.screen.title,
        "report": state.activity.phase
        and f"{state.activity.phase.source} means {state.activity.phase.means}, {ago(state.activity.phase.at)}",
        "terminal": state.activity.terminal_signal
        and f"{state.activity.terminal_signal.why}, {ago(state.activity.terminal_signal.at)}",
        "output": f"last real output {ago(state.output.real_at)}"
        if state.output.real_at
        else "no real output yet",
    }
    return {source: text for source, text in found.items() if text}


def explain_state(state: State, now: float) -> Explanation:
    verdict = state.verdict
    question = state.question if verdict.status == "awaiting-input" else None
    return Explanation(verdict.status, verdict.reason, verdict.why, question, _evidence(state, now))


def explain_screen(harness: Harness, screen: str, title: str = "") -> Explanation:
    """The same for a saved screen that has been still for a while, with no other evidence."""
    state = State(screen=Screen(read_screen(harness.detect, screen, title)), output=Output(has_begun=True))
    verdict = judge(state, harness, Settings(), STARTUP_LIMIT * 2)
    return Explanation(verdict.status, verdict.reason, verdict.why, state.screen.match.question)
