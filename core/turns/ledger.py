"""A session's events fold into its ledger of turns.

    turn JSON                  it was asked
    delivering ID              it is being typed
    turn-ended ID STATE TEXT   someone saw it end in a way that no hook reports

The first ending in the file stands, so every reader agrees and writing one twice does no harm.
"""

from collections.abc import Callable
from typing import get_args

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from agentfactory.core.conversations.exchange import same_prompt
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.session import MAX_RESULT
from agentfactory.core.status.events import HOOK, Event, Report, interpret, parse_events
from agentfactory.core.text.display import one_line
from agentfactory.core.turns.turn import EndState, Turn

TOO_LARGE = f"its result is over {MAX_RESULT >> 20} MiB; ask for it in a file"
ENDED_FIRST = "the session ended first"

_ENDINGS: dict[str, EndState] = {each: each for each in get_args(EndState)}
_REPORTED: dict[str, EndState] = {
    "ended": "done",
    "interrupted": "interrupted",
    "error": "failed",
    "limit": "failed",
}


class Request(Struct):
    """The payload of a `turn` event."""

    id: str
    prompt: str
    asker: str | None = None


class Run(Struct):
    """What the agent has said since a turn's prompt was typed."""

    id: str
    prompt: str  # as it was typed
    since: float  # when, on the host's clock
    until: float = float("inf")  # when the session was started again, or the next turn was typed
    files: list[str] = field(default_factory=list)  # the conversation files that the agent has had since
    taken: bool = False  # it reported this very prompt
    key: str | None = None  # its own name for the turn
    later: list[str | None] = field(default_factory=list)  # the keys of prompts submitted after it
    endings: list[Report] = field(default_factory=list)  # that could be this turn's or a later one's
    provisional: Report | None = None  # an ending that another hook may have overruled
    reply: str = ""
    signalled: bool = False  # `af signal done`, with no result

    @property
    def was_cut_off(self) -> bool:
        return self.until != float("inf")


def ending_of(means: str, text: str) -> tuple[EndState, str]:
    """The state of a turn that the agent says has ended in this way, and its result or the reason for none."""
    state = _REPORTED[means]
    if state == "interrupted":
        return state, "it was interrupted, or a permission was refused"
    return state, text if state == "done" else text or "the agent reported an error"


class Ledger:
    """One session's turns, oldest first. `as_typed` gives a prompt as the agent receives it.

    One that begins at `start` lacks the turns that were asked before that place in the events.
    """

    def __init__(
        self, session: str, harness: Harness, as_typed: Callable[[str], str] = str, start: int = 0
    ) -> None:
        self.turns: dict[str, Turn] = {}
        self.run: Run | None = None
        # Turns that the host went on from before their ends were on record, each with when it did.
        self.earlier: dict[str, tuple[Run, float]] = {}
        self.unseen: str | None = None  # the turn whose end is the last thing that happened
        self.typed_at: dict[str, float] = {}  # when each turn was delivered, on the host's clock
        self.start = self.offset = start
        self.has_numbered = False  # a turn has an id that counts the turns before it
        self._carry = b""
        self._session = session
        self._harness = harness
        self.as_typed = as_typed
        self._hooked = harness.hooks_give_replies
        self._file = ""
        self._confirms = any(rule.means == "submitted" and rule.event != "title" for rule in harness.events)

    @property
    def next(self) -> Turn | None:
        """The turn that is running, or the first in the queue."""
        if self.run:
            return self.turns[self.run.id]
        return next((turn for turn in self.turns.values() if turn.open), None)

    def feed(self, data: bytes, skew: float = 0) -> None:
        events, self._carry = parse_events(self._carry + data, skew)
        self.offset += len(data)
        for event in events:
            self._event(event, skew)

    def _event(self, event: Event, skew: float) -> None:
        word, _, rest = event.payload.partition(" ")
        match event.kind:
            case "turn":
                self._asked(event)
            case "delivering" if (turn := self.turns.get(word)) and turn.state == "queued":
                self._let_stand(event.at)
                if run := self.run:
                    run.until = event.at - skew
                    self.earlier[run.id] = run, event.at
                self.turns[word] = replace(turn, state="running", delivered_at=event.at)
                self.run = Run(word, self.as_typed(turn.prompt), event.at - skew)
                self.typed_at[word] = self.run.since
                self._note_file(self._file)
            case "conversation-file":
                self._note_file(rest)
            case "turn-ended":
                state, _, text = rest.partition(" ")
                self._end(word, _ENDINGS.get(state, "failed"), text, event.at)
            case "signal" if word == "done":
                self._signalled(rest, event.at)
            case "start":
                # The agent may have finished the running turn with nobody watching. Its conversation will tell.
                if run := self.run if self.run and self.run.files else None:
                    run.until = min(run.until, event.at - skew)
                for each in self.turns.keys() - {run and run.id, *self.earlier}:
                    self._end(each, "failed", ENDED_FIRST, event.at)
            case "seen" | "sending":
                self.unseen = None
            case kind if kind.startswith(HOOK) and self._hooked and (self.run or self.unseen):
                if report := interpret(self._harness, kind.removeprefix(HOOK), event.payload):
                    self._reported(report, event.at)

    def _note_file(self, path: str) -> None:
        self._file = path or self._file
        if self.run and path and path not in self.run.files:
            self.run.files.append(path)

    def _let_stand(self, at: float) -> None:
        """The agent has moved on, so nothing can overrule its last ending any more."""
        if (run := self.run) and run.provisional:
            self._conclude(run, run.provisional._replace(provisional=False), at)
        elif run and run.was_cut_off:
            self._end(run.id, "failed", ENDED_FIRST, at)

    def _asked(self, event: Event) -> None:
        try:
            asked = msgspec.json.decode(event.payload, type=Request)
        except msgspec.DecodeError:
            return
        turn = Turn(
            id=asked.id, session=self._session, asker=asked.asker, prompt=asked.prompt, asked_at=event.at
        )
        self.turns.setdefault(turn.id, turn)

    def _end(self, turn_id: str, state: EndState, text: str, at: float) -> None:
        if not ((turn := self.turns.get(turn_id)) and turn.open):
            return
        if state == "done" and len(text.encode()) > MAX_RESULT:
            state, text = "failed", TOO_LARGE
        _, at = self.earlier.pop(turn_id, (None, at))
        result, detail = (text, "") if state == "done" else (None, one_line(text, 500))
        self.turns[turn_id] = replace(turn, state=state, result=result, detail=detail, ended_at=at)
        if self.run and self.run.id == turn_id:
            self.run, self.unseen = None, turn_id

    def _signalled(self, result: str, at: float) -> None:
        if self.run and result:
            self._end(self.run.id, "done", result, at)
        elif self.run:
            self.run.signalled = True
        elif result:  # nobody asked, but it is a result to keep
            unasked = f"{self._session}.{len(self.turns) + 1}"
            self.has_numbered = True
            self.turns[unasked] = Turn(id=unasked, session=self._session, asked_at=at)
            self._end(unasked, "done", result, at)

    def _reported(self, report: Report, at: float) -> None:
        if not (run := self.run):
            self.unseen = None if report.means == "submitted" else self.unseen
            return
        if run.was_cut_off:
            return
        self._note_file(report.file or "")
        ours = None if report.prompt is None else same_prompt(run.prompt, report.prompt)
        if report.means == "submitted":
            if run.taken:
                run.later.append(report.turn)
            elif ours is not False:
                run.taken, run.key = True, report.turn
        elif report.means not in _REPORTED:
            run.reply = report.reply if report.reply and run.taken and not run.later else run.reply
        elif run.key and report.turn:
            if report.turn == run.key:
                self._conclude(run, report, at)
            elif report.turn in run.later:
                self._let_stand(at)
                self._end(run.id, "interrupted", "another prompt took its place", at)
        elif ours:
            self._conclude(run, report, at)
        elif ours is None and (run.taken or not self._confirms):
            # This agent does not say which prompt an ending belongs to. The first is surely ours only once
            # every later prompt has had its own.
            run.endings.append(report)
            if len(run.endings) > len(run.later) or run.endings[0].means != "ended":
                self._conclude(run, report if report.provisional and not run.later else run.endings[0], at)

    def _conclude(self, run: Run, report: Report, at: float) -> None:
        reply = report.reply or (run.reply if report.means == "ended" else "")
        if report.provisional and run.files:
            run.provisional = report
        # Where the hook has no reply, the conversation's file has.
        elif reply or report.reply is not None or report.means != "ended" or not self._harness.conversation:
            self._end(run.id, *ending_of(report.means, reply), at)
