"""Why a session has its status."""

import time
from typing import Any

from msgspec import Struct

from agentfactory.core.config.settings import Settings
from agentfactory.core.durations import format_age
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model import Question, Reason, Status
from agentfactory.core.status.screen import read_screen
from agentfactory.core.status.state import State
from agentfactory.core.status.verdict import STARTUP_LIMIT, judge


class Explanation(Struct, frozen=True):
    status: Status
    reason: Reason | None
    rule: str  # what decided it
    question: Question | None
    evidence: dict[str, str] = {}  # all that was weighed, strongest first


def _evidence(state: State, now: float) -> dict[str, str]:
    def ago(moment: float) -> str:
        return f"{format_age(now - moment)} ago"

    sight = state.sight
    found: dict[str, Any] = {
        "pane": "running" if state.ended_at is None else f"ended {ago(state.ended_at)}",
        "signal": state.signal and f"{state.signal.status}, {ago(state.signal.at)}",
        "screen": f"rule {sight.rule} means {sight.state}" if sight.state else "no rule matches",
        "draft": bool(sight.draft) and "the composer holds unsent text",
        "composer": sight.covered and "not on the screen",
        "background": sight.background,
        "title": state.title,
        "report": state.phase and f"{state.phase.source} means {state.phase.means}, {ago(state.phase.at)}",
        "terminal": state.terminal and f"{state.terminal.why}, {ago(state.terminal.at)}",
        "output": f"last real output {ago(state.last_output)}" if state.last_output else "no real output yet",
    }
    return {source: text for source, text in found.items() if text}


async def explain(engine: Engine, session: str) -> Explanation:
    """The evidence and the rule behind a session's status."""
    agent = await find(engine, session, fresh=True, stale_ok=True)
    verdict = agent.state.verdict
    return Explanation(
        verdict.status,
        verdict.reason,
        verdict.why,
        agent.session.question,
        _evidence(agent.state, time.time()),
    )


def explain_screen(harness: Harness, screen: str, title: str = "") -> Explanation:
    """The same for a saved screen that has been still for a while, with no other evidence."""
    state = State(sight=read_screen(harness.detect, screen, title), had_output=True)
    verdict = judge(state, harness, Settings(), STARTUP_LIMIT * 2)
    return Explanation(verdict.status, verdict.reason, verdict.why, state.sight.question)
