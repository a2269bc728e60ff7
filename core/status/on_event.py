"""What each kind of event does to a state. These functions change the state that they are given.

The events are written by the session's own script and by af's. A kind that is not named here is passed over.
"""

import re

from msgspec.structs import replace

from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.session import REPLY_PREVIEW
from agentfactory.core.status import on_meters, phases
from agentfactory.core.status.events import HOOK, Event, field_of, interpret
from agentfactory.core.status.state import Outcomes, State, Verdict
from agentfactory.core.text.display import one_line


def _signal(state: State, event: Event) -> None:
    word, _, result = event.payload.partition(" ")
    activity = state.activity
    if word == "done":
        activity.signal = Verdict("done", None, "af signal", event.at)
    else:
        activity.signal = Verdict("awaiting-input", "signal", "af signal", event.at)
    activity.reply = result[:REPLY_PREVIEW] or activity.reply
    phases.note_outcome(state, activity.signal)


def _sending(state: State, harness: Harness, event: Event) -> None:
    """A text is about to be pasted. The mode is `draft`, `submit`, or `queue` during a turn."""
    mode, _, preview = event.payload.partition(" ")
    activity, typed = state.activity, state.input
    typed.own_draft, typed.own_text = mode == "draft", ""
    if typed.own_draft:
        return
    # The turn that it was to wait for may have ended since the sender looked.
    activity.queued += mode == "queue" and state.in_turn and not harness.delivery.merges
    if not (mode == "queue" and state.in_turn):
        state.conversation.expect_prompt(event.at)
    activity.signal = activity.terminal_signal = None
    activity.prompt = one_line(preview) or activity.prompt
    typed.unanswered, typed.sent_at = True, event.at
    state.outcomes = Outcomes()


def _missed_output(state: State, last_at: float, now: float) -> None:
    """The log has a gap. The report of a turn's end may be in it, so the screen may end that turn."""
    state.output.real_at, state.output.drawn_at = max(last_at, state.output.real_at), now
    if (phase := state.activity.phase) and phase.in_turn:
        state.activity.phase = replace(phase, by_screen=True)


def apply_event(state: State, harness: Harness, event: Event) -> None:
    words = event.payload.split(" ", 2)
    numbers = [int(word) for word in words if re.fullmatch(r"-?[0-9]{1,10}", word)]
    process, output, typed, outcomes = state.process, state.output, state.input, state.outcomes
    state.events.last_at = event.at
    match event.kind:
        # The command's life.
        case "start" if len(numbers) == 2:
            state.restart(event.at, *numbers)
            state.process.announces_end = "announce" in words
        case "exit" if numbers and process.exit_code is None:
            process.exit_code = -1 if process.signalled and numbers[0] > 128 else numbers[0]
            process.stopped = "stopped" in words and not process.closed
        case "closing":
            process.closed = True
            process.signalled = process.signalled or "signal" in words
        case "server-lives":
            process.server_lived = process.stopped
        case "outlived":
            process.outlived = True
        case "rename":
            state.name = event.payload

        # Its pane and its log.
        case "resize":
            output.resizes, output.resized_at = output.resizes + 1, event.at
        case "resized":
            output.resizes = max(0, output.resizes - 1)
        case "replugged" if numbers:
            _missed_output(state, event.at - max(0, numbers[0]), event.at)

        # Typing.
        case "ticket" if numbers and numbers[0] > typed.ticket:
            typed.ticket, typed.sending, typed.ticket_at = numbers[0], True, event.at
        case "sending":
            _sending(state, harness, event)
        case "echoed":
            state.activity.prompt = one_line(event.payload)
        case "drafted":
            typed.own_text = words[0]
        case "sent" if numbers:
            typed.sending = typed.sending and numbers[0] < typed.ticket
            typed.sent_at = event.at if "entered" in words else typed.sent_at
        case "keys":
            typed.own_draft, typed.keys_at = False, event.at
            typed.interrupted_at = event.at if words[0] == "interrupt" else typed.interrupted_at
            outcomes.reached, outcomes.seen = {}, True
        case "attached":
            typed.own_draft = False

        # Turns, and what the agent says.
        case "turn" if turn := field_of(event.payload, "id"):
            typed.waiting_turns, typed.had_turns = typed.waiting_turns | {turn: event.position}, True
        case "delivering" | "turn-ended":
            if event.kind == "delivering":
                typed.turns_from = typed.waiting_turns.get(words[0], typed.turns_from)
            typed.waiting_turns = {turn: at for turn, at in typed.waiting_turns.items() if turn != words[0]}
        case "dismissed":
            process.is_dismissed = True
        case "seen":
            outcomes.seen, outcomes.collected = True, outcomes.collected or words[0] == "collected"
        case "conversation-file" if len(words) > 1:
            state.activity.conversation = words[0] or state.activity.conversation
            state.conversation.move_to(event.payload.partition(" ")[2])
        case "signal":
            _signal(state, event)
        case kind if kind.startswith(HOOK):
            name = kind.removeprefix(HOOK)
            phases.hear(state, interpret(harness, name, event.payload), event.at)
            on_meters.apply_event(state, harness, name, event)
