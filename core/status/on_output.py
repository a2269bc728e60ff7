"""What a pane's output does to a state. These functions change the state that they are given."""

import re

from agentfactory.core.config.settings import Settings
from agentfactory.core.harness.schema import Harness
from agentfactory.core.status import phases
from agentfactory.core.status.events import interpret, interpret_osc
from agentfactory.core.status.state import State, Verdict
from agentfactory.core.status.terminal import Mark, scan


def _real_output(state: State, harness: Harness, at: float) -> None:
    activity, output = state.activity, state.output
    at_rest = (
        activity.signal or activity.terminal_signal or state.verdict.status not in ("working", "starting")
    )
    if output.resizes and at_rest:
        return  # it is only drawing itself again
    output.real_at, activity.terminal_signal = max(at, output.real_at), None
    if not harness.reports_turns:
        activity.signal, state.input.unanswered = None, False


def _terminal_signal(state: State, settings: Settings, mark: Mark, at: float) -> None:
    wanted = settings.signals.notify_awaiting
    if mark.kind == "notification" and wanted and not any(re.search(regex, mark.text) for regex in wanted):
        return
    if mark.kind == "command":
        state.activity.terminal_signal = Verdict(
            "working", None, "the shell marked the start of a command", at
        )
    else:
        state.activity.terminal_signal = Verdict("awaiting-input", "terminal", f"a terminal {mark.kind}", at)
        state.input.unanswered = state.outcomes.seen = False


def apply_output(state: State, harness: Harness, settings: Settings, data: bytes, at: float) -> None:
    output = state.output
    marks, output.carry = scan(output.carry + data)
    output.has_begun, output.drawn_at = True, max(at, output.drawn_at)
    for mark in marks:
        if mark.kind == "output":
            _real_output(state, harness, at)
        elif mark.kind == "title":
            report = interpret(harness, "title", mark.text)
            # A title can end a turn, but it is set too early to prove that a new agent is ready.
            if report and (state.activity.phase or report.means != "ready"):
                phases.hear(state, report, at)
        elif mark.kind == "report":
            phases.hear(state, interpret_osc(mark.text), at)
        elif settings.signals.enabled and not harness.reports_turns and not output.resizes:
            _terminal_signal(state, settings, mark, at)
