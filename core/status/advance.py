"""The status function: `(previous state, new evidence, now) -> state`. It does no I/O.

Each event carries the size that the log had at the time, so events and output are replayed in their true
order, however long ago they happened.
"""

from msgspec import Struct
from msgspec.structs import replace

from agentfactory.core.config.settings import Settings
from agentfactory.core.conversations.entries import read_entries
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.pane import Pane
from agentfactory.core.status import on_meters, phases
from agentfactory.core.status.events import parse_events
from agentfactory.core.status.on_conversation import apply_entries
from agentfactory.core.status.on_event import apply_event
from agentfactory.core.status.on_output import apply_output
from agentfactory.core.status.request import complete
from agentfactory.core.status.screen import read_screen
from agentfactory.core.status.state import State
from agentfactory.core.status.styles import last_lines
from agentfactory.core.status.terminal import spinner_frames
from agentfactory.core.status.verdict import judge
from agentfactory.core.text.display import one_line

_SPINNER_FRAME = 0.1
_UNREAD_LINES = 15
_SEARCH_EVERY = 2.0
_TAIL = 1024  # bytes
_LONGEST_LINE = 256 << 10
# A resize or a send that has not ended after this long was cut short with its script.
_LONGEST_REDRAW, _LONGEST_SEND = 3.0, 60.0


class Evidence(Struct, kw_only=True):
    """What one refresh found that is new."""

    events: bytes = b""
    events_size: int | None = None  # given only if the file has shrunk
    output: bytes = b""  # the end of the log; after a flood, not all that is new
    log_size: int | None = None
    output_at: float = 0
    conversation: bytes = b""  # the end of the conversation's file
    conversation_size: int | None = None
    skew: float = 0  # this machine's clock less the host's
    pane: Pane | None = None
    gone: bool = False  # tmux says that the pane is dead or missing

    @property
    def is_news(self) -> bool:
        """One of the session's files has changed."""
        return bool(self.events) or self.events_size is not None or self.log_size is not None


def _replay(state: State, evidence: Evidence, harness: Harness, settings: Settings, now: float) -> None:
    """Interleaves the new events with the new output. What a clock put in the future counts as now."""
    base = state.events.offset - len(state.events.carry)
    events, state.events.carry = parse_events(state.events.carry + evidence.events, evidence.skew)
    offset = state.events.offset if evidence.events_size is None else evidence.events_size
    state.events.offset = offset + len(evidence.events)
    output_at = min(evidence.output_at, now)
    size = state.output.offset if evidence.log_size is None else evidence.log_size
    start = size - len(evidence.output)
    if start != state.output.offset:
        state.output.carry = b""
    # Offsets from before a rotation belong to an older part of the log.
    rotated = max((index for index, event in enumerate(events) if event.kind == "rotate"), default=-1)
    done = 0
    for index, event in enumerate(events):
        upto = 0 if index <= rotated else min(event.log_offset, size) - start
        if upto > done:
            apply_output(state, harness, settings, evidence.output[done:upto], min(event.at, output_at))
            done = upto
        apply_event(state, harness, event._replace(at=min(event.at, now), position=base + event.position))
        if event.kind == "start":
            state.output.logged_until = event.at - evidence.skew
    if rest := evidence.output[done:]:
        # If a spinner has run since the last real output, that output is older than the log's time says.
        frames = spinner_frames(rest)
        apply_output(
            state, harness, settings, rest, output_at - (frames * _SPINNER_FRAME if frames > 3 else 0)
        )
    state.output.offset = size
    if evidence.output:
        state.output.tail = (state.output.tail + evidence.output[-_TAIL:])[-_TAIL:]
        state.output.logged_until = evidence.output_at - evidence.skew


def _read_conversation(state: State, evidence: Evidence, harness: Harness, now: float) -> None:
    if harness.conversation and (size := evidence.conversation_size) is not None:
        file = state.conversation
        if not size:  # the agent has moved it, so it is searched for again
            file.prompt_at = file.searches = 0
        follows_on = size - len(evidence.conversation) == file.offset
        data = file.carry * follows_on + evidence.conversation
        entries, carry = read_entries(harness.conversation, data)
        if not file.offset:
            on_meters.forget_context(state)
        on_meters.apply_lines(state, harness, data[: len(data) - len(carry)], evidence.skew, now)
        file.offset, file.carry = size, carry if len(carry) < _LONGEST_LINE else b""
        apply_entries(state, (each._replace(at=min(each.at + evidence.skew, now)) for each in entries))


def _see_pane(state: State, pane: Pane, harness: Harness, now: float) -> None:
    screen = state.screen
    screen.title, screen.size = one_line(pane.title), (pane.width, pane.height)
    state.process.pane_id, state.process.ended_at, state.process.announces_end = pane.id, None, True
    state.input.own_draft = state.input.own_draft and not pane.attached
    if pane.screen is not None:
        before, screen.match = screen.match, read_screen(harness.detect, pane.screen, pane.title, pane.width)
        if (before.rule, before.question) != (screen.match.rule, screen.match.question):
            screen.since = min(state.output.drawn_at, now) or now
        is_in_doubt = screen.match.state is None or (state.in_turn and screen.match.state != "working")
        screen.unread = last_lines(pane.screen, _UNREAD_LINES) if is_in_doubt and harness.is_known else ""


def _end(state: State, pane: Pane | None, now: float) -> None:
    process = state.process
    if process.exit_code is None and (pane or process.signalled):
        process.exit_code = pane.exit_code if pane and pane.exit_code is not None else -1
    if process.ended_at is None:
        process.ended_at = (
            min(now, max(state.events.last_at, state.output.real_at, process.started_at)) or now
        )


def _is_news(state: State, harness: Harness) -> bool:
    """Whether it has ended by itself, unnoticed. An agent that quits cleanly has been told to."""
    process = state.process
    was_told = process.closed or (harness.is_known and process.exit_code == 0)
    return not state.live and process.announces_end and not (was_told or process.is_dismissed)


def _complete_question(state: State, previous: State, harness: Harness) -> None:
    screen, activity = state.screen, state.activity
    shown = screen.match.question
    if screen.match.state == "blocked":
        return  # what it asks is out of view, and is the same as when it last showed
    if not (shown or state.in_turn):
        activity.requests = ()
    if not shown or screen.match.state != "permission":
        screen.question = shown
    elif not screen.question or (shown, activity.requests) != (
        previous.screen.match.question,
        previous.activity.requests,
    ):
        screen.question = complete(shown, activity.requests, harness.detect.cut)


def _update_verdict(state: State, previous: State, harness: Harness, settings: Settings, now: float) -> None:
    """A status that goes on keeps the time at which it began."""
    old, new = state.verdict, judge(state, harness, settings, now)
    a_turn_has_passed = new.status != "working" and state.activity.submits != previous.activity.submits
    if (new.status, new.reason) == (old.status, old.reason) and old.at and not a_turn_has_passed:
        state.verdict = replace(new, at=old.at)
    else:
        state.verdict = replace(new, at=min(now, max(new.at, old.at)) or now)
        if state.question and new.status == "awaiting-input":
            state.outcomes.seen = False


def advance(previous: State, evidence: Evidence, harness: Harness, settings: Settings, now: float) -> State:
    state = previous.copy()
    _replay(state, evidence, harness, settings, now)
    if state.conversation.path == previous.conversation.path:
        _read_conversation(state, evidence, harness, now)
    if evidence.gone:
        _end(state, evidence.pane, now)
    elif evidence.pane:
        _see_pane(state, evidence.pane, harness, now)
    if state.output.resizes and now - state.output.resized_at > _LONGEST_REDRAW:
        state.output.resizes = 0
    if state.input.sending and now - state.input.ticket_at > _LONGEST_SEND:
        state.input.sending = False
    if settings.detect and state.live:
        phases.follow_screen(state, harness.detect, now)
    if harness.conversation and not harness.events and not state.in_turn:
        # With no reports, output is the only trace of a turn that came and went while nobody looked.
        state.conversation.is_in_doubt = state.output.real_at > state.conversation.searched_at + _SEARCH_EVERY
    state.process.is_news = _is_news(state, harness)
    phases.drain_queue(state, now)
    _complete_question(state, previous, harness)
    _update_verdict(state, previous, harness, settings, now)
    return state
