"""The status function: `(previous state, new evidence, now) -> state`.

Events carry the log's size at the time, so events and output are replayed in their true order,
however long ago they happened.
"""

import copy
import re

from msgspec import Struct, structs

from agentfactory.core.config.settings import Settings
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model import Pane, Status
from agentfactory.core.status import phases
from agentfactory.core.status.events import (
    HOOK,
    Event,
    Report,
    field_of,
    interpret,
    interpret_osc,
    parse_events,
)
from agentfactory.core.status.request import complete
from agentfactory.core.status.screen import read_screen
from agentfactory.core.status.state import State, Verdict
from agentfactory.core.status.terminal import Mark, scan, spinner_frames
from agentfactory.core.status.verdict import judge
from agentfactory.core.text import one_line

_SPINNER_FRAME = 0.1
_LONGEST_REDRAW = 3.0
_LONGEST_SEND = 60.0


class Evidence(Struct, kw_only=True):
    """What one look found that is new."""

    events: bytes = b""
    output: bytes = b""  # the end of the log; after a flood, not all that is new
    log_size: int | None = None
    output_at: float = 0
    skew: float = 0  # this machine's clock less the host's
    pane: Pane | None = None
    gone: bool = False  # tmux says that the pane is dead or missing


class _Fold:
    def __init__(self, state: State, harness: Harness, settings: Settings) -> None:
        self.state = copy.copy(state)
        self.harness = harness
        self.settings = settings

    def report(self, report: Report | None, at: float) -> None:
        if report:
            self.state.heard = True
            phases.report(self.state, report, at)

    def output(self, data: bytes, at: float) -> None:
        state = self.state
        marks, state.log_carry = scan(state.log_carry + data)
        state.had_output, state.drawn_at = True, max(at, state.drawn_at)
        for mark in marks:
            if mark.kind == "output":
                self.real_output(at)
            elif mark.kind == "title":
                said = interpret(self.harness, "title", mark.text)
                # A title can end a turn, but it is set too early to prove that a new agent is ready.
                self.report(said if state.phase or (said and said.means != "ready") else None, at)
            elif mark.kind == "report":
                self.report(interpret_osc(mark.text), at)
            elif self.settings.signals.enabled and not self.harness.reports_turns and not state.resizes:
                self.terminal_signal(mark, at)

    def real_output(self, at: float) -> None:
        state = self.state
        if state.resizes and (
            state.signal or state.terminal or state.verdict.status not in ("working", "starting")
        ):
            return
        state.last_output, state.terminal = max(at, state.last_output), None
        if not self.harness.reports_turns:
            state.signal, state.unanswered = None, False

    def terminal_signal(self, mark: Mark, at: float) -> None:
        wanted = self.settings.signals.notify_awaiting
        if (
            mark.kind == "notification"
            and wanted
            and not any(re.search(regex, mark.text) for regex in wanted)
        ):
            return
        if mark.kind == "command":
            self.state.terminal = Verdict("working", None, "the shell marked the start of a command", at)
        else:
            self.state.terminal = Verdict("awaiting-input", "terminal", f"a terminal {mark.kind}", at)
            self.state.unanswered = self.state.seen = False

    def event(self, event: Event) -> None:
        state, words = self.state, event.payload.split(" ", 2)
        numbers = [int(word) for word in words if re.fullmatch(r"-?[0-9]{1,10}", word)]
        state.last_sign = event.at
        match event.kind:
            case "start" if len(numbers) == 2:
                kept = ("events_offset", "events_carry", "conversation", "sends", "prompt", "had_turns")
                self.state = State(**{key: getattr(state, key) for key in kept})
                self.state.started_at, (self.state.pid, self.state.pgid) = event.at, numbers
            case "exit" if numbers and state.exit_code is None:
                state.exit_code = -1 if state.signalled and numbers[0] > 128 else numbers[0]
                state.cut_off = "stopped" in words and not state.closed
            case "server-lives":
                state.server_lived = state.cut_off
            case "outlived":
                state.outlived = True
            case "replugged" if numbers:
                self.missed_output(event.at - max(0, numbers[0]), event.at)
            case "closing":
                state.closed = True
                state.signalled = state.signalled or "signal" in words
            case "signal":
                status: Status = "done" if words[0] == "done" else "awaiting-input"
                state.signal = Verdict(status, None if status == "done" else "signal", "af signal", event.at)
                state.reply = event.payload.partition(" ")[2][: phases.REPLY_PREVIEW] or state.reply
                phases.claim(state, state.signal)
            case "ticket" if numbers and numbers[0] > state.sends:
                state.sends, state.sending, state.ticket_at = numbers[0], True, event.at
            case "sending":
                self.sending(words[0], event.payload.partition(" ")[2], event.at)
            case "sent" if numbers:
                state.sending = state.sending and numbers[0] < state.sends
                state.sent_at = event.at if "entered" in words else state.sent_at
            case "keys":
                state.own_draft, state.claims, state.seen, state.keys_at = False, {}, True, event.at
            case "attached":
                state.own_draft = False
            case "drafted":
                state.own_text = words[0]
            case "echoed":
                state.prompt = one_line(event.payload)
            case "resize":
                state.resizes, state.resized_at = state.resizes + 1, event.at
            case "resized":
                state.resizes = max(0, state.resizes - 1)
            case "rename":
                state.name = event.payload
            case "seen":
                state.seen, state.collected = True, state.collected or words[0] == "collected"
            case "turn" if turn := field_of(event.payload, "id"):
                state.asked, state.had_turns = state.asked | {turn}, True
            case "delivering" | "turn-ended":
                state.asked -= {words[0]}
            case kind if kind.startswith(HOOK):
                self.report(interpret(self.harness, kind.removeprefix(HOOK), event.payload), event.at)

    def missed_output(self, last_at: float, now: float) -> None:
        """The log has a gap. The report of a turn's end may be in it, so the screen may end that turn."""
        state = self.state
        state.last_output, state.drawn_at = max(last_at, state.last_output), now
        if state.phase and state.phase.in_turn:
            state.phase = structs.replace(state.phase, by_screen=True)

    def sending(self, mode: str, preview: str, at: float) -> None:
        state = self.state
        state.own_draft, state.own_text = mode == "draft", ""
        if not state.own_draft:
            # The turn that it was to wait for may have ended since the sender looked.
            state.queued += mode == "queue" and state.in_turn and not self.harness.delivery.merges
            state.signal = state.terminal = None
            state.unanswered, state.claims, state.seen, state.collected = True, {}, True, False
            state.sent_at, state.prompt = at, one_line(preview) or state.prompt

    def replay(self, evidence: Evidence, now: float) -> None:
        """Interleaves the new events with the new output. What a clock put in the future counts as now."""
        events, self.state.events_carry = parse_events(
            self.state.events_carry + evidence.events, evidence.skew
        )
        output_at = min(evidence.output_at, now)
        self.state.events_offset += len(evidence.events)
        size = self.state.log_offset if evidence.log_size is None else evidence.log_size
        start = size - len(evidence.output)
        if start != self.state.log_offset:
            self.state.log_carry = b""
        # Offsets from before a rotation belong to an older part of the log.
        rotated = max((index for index, event in enumerate(events) if event.kind == "rotate"), default=-1)
        done = 0
        for index, event in enumerate(events):
            upto = 0 if index <= rotated else min(event.log_offset, size) - start
            if upto > done:
                self.output(evidence.output[done:upto], min(event.at, output_at))
                done = upto
            self.event(event._replace(at=min(event.at, now)))
            if event.kind == "start":
                self.state.logged_at = event.at - evidence.skew
        if rest := evidence.output[done:]:
            frames = spinner_frames(rest)
            self.output(rest, output_at - (frames * _SPINNER_FRAME if frames > 3 else 0))
        self.state.log_offset = size
        if evidence.output:
            self.state.logged_at = evidence.output_at - evidence.skew

    def see(self, pane: Pane, now: float) -> None:
        state = self.state
        state.title, state.size, state.ended_at = one_line(pane.title), (pane.width, pane.height), None
        state.pane_id, state.own_draft = pane.id, state.own_draft and not pane.attached
        if pane.screen is None:
            return
        before, sight = state.sight, read_screen(self.harness.detect, pane.screen, pane.title, pane.width)
        state.sight = sight
        if (before.rule, before.question) != (sight.rule, sight.question):
            state.sight_at = min(state.drawn_at, now) or now

    def end(self, pane: Pane | None, now: float) -> None:
        state = self.state
        if state.exit_code is None and (pane or state.signalled):
            state.exit_code = pane.exit_code if pane and pane.exit_code is not None else -1
        if state.ended_at is None:
            state.ended_at = min(now, max(state.last_sign, state.last_output, state.started_at)) or now


def advance(previous: State, evidence: Evidence, harness: Harness, settings: Settings, now: float) -> State:
    fold = _Fold(previous, harness, settings)
    fold.replay(evidence, now)
    if evidence.gone:
        fold.end(evidence.pane, now)
    elif evidence.pane:
        fold.see(evidence.pane, now)
    state = fold.state
    # The scripts that would have closed these were killed.
    if state.resizes and now - state.resized_at > _LONGEST_REDRAW:
        state.resizes = 0
    if state.sending and now - state.ticket_at > _LONGEST_SEND:
        state.sending = False
    if settings.detect and state.ended_at is None:
        phases.follow_screen(state, harness.detect, now)
    phases.drain_queue(state, now)
    shown = state.sight.question
    if not (shown or state.in_turn):
        state.requests = ()
    if (shown, state.requests) != (previous.sight.question, previous.requests) or not state.question:
        asks_permission = shown and state.sight.state == "permission"
        state.question = (
            complete(shown, state.requests, harness.detect.cut) if shown and asks_permission else shown
        )

    old, new = state.verdict, judge(state, harness, settings, now)
    # A whole turn may have passed between two looks.
    anew = new.status != "working" and state.submits != previous.submits
    if (new.status, new.reason) == (old.status, old.reason) and old.at and not anew:
        state.verdict = Verdict(new.status, new.reason, new.why, old.at)
    else:
        state.verdict = Verdict(new.status, new.reason, new.why, min(now, max(new.at, old.at)) or now)
        if state.sight.question and new.status == "awaiting-input":
            state.seen = False
    return state
