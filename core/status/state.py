"""Everything that is remembered about a session between refreshes, by subject.

Only this package changes a State, and only on a copy. Other code asks it questions.
"""

import copy
from typing import Self

from msgspec import Struct, field

from agentfactory.core.harness.schema import Meaning
from agentfactory.core.model.meters import Meters
from agentfactory.core.model.pane import FIRST_SIZE
from agentfactory.core.model.session import Question, Reason, Status
from agentfactory.core.status.request import Request
from agentfactory.core.status.screen import ScreenMatch

_LOG_LAG = 2  # seconds by which a log may trail its pane's output
_FIRST_SEARCH, _MOST_SEARCHES = (
    0.1,
    6,
)  # the pause before a search for the conversation's file doubles each time


class Verdict(Struct, frozen=True, omit_defaults=True):
    """A status, with the evidence that decided it."""

    status: Status = "starting"
    reason: Reason | None = None
    why: str = ""
    at: float = 0  # when it began


class Phase(Struct, frozen=True):
    """Where in its turn the agent was last known to be."""

    means: Meaning
    source: str
    at: float
    by_screen: bool = False  # no report will end this phase, so the screen may

    @property
    def blocked(self) -> bool:
        return self.means in ("permission", "question")

    @property
    def in_turn(self) -> bool:
        return self.blocked or self.means in ("submitted", "working")


class Process(Struct, omit_defaults=True):
    """The command's latest run, and how it ended."""

    started_at: float = 0
    pane_id: str = ""
    pid: int = 0
    pgid: int = 0
    exit_code: int | None = None
    ended_at: float | None = None
    closed: bool = False  # af was asked to end it
    signalled: bool = False  # af sent it a signal
    stopped: bool = False  # something else sent SIGTERM to its whole group, as a shutdown does
    server_lived: bool = False  # tmux went on after that, so it was no shutdown
    # Its end is to be announced. Runs that ended before af did this are not, or they would flood the inbox.
    announces_end: bool = False
    is_news: bool = False  # it ended by itself, and nobody has dismissed that
    is_dismissed: bool = False
    outlived: bool = False  # some of its processes went on after its pane had gone

    @property
    def was_cut_off(self) -> bool:
        """A reboot, a shutdown or a crash of tmux ended it, and not the user or the command itself."""
        return self.ended_at is not None and not self.closed and (self.stopped or self.exit_code is None)

    @property
    def may_have_finished(self) -> bool:
        """Though it looks cut off, its work may have run to the end."""
        return self.server_lived or self.outlived


class EventFile(Struct, omit_defaults=True):
    """How far the session's events have been read."""

    offset: int = 0
    carry: bytes = b""  # an unfinished line at the end
    last_at: float = 0


class Output(Struct, omit_defaults=True):
    """How far the log has been read, and when the pane last printed."""

    offset: int = 0
    carry: bytes = b""  # an unfinished escape sequence at the end
    tail: bytes = b""  # the last that it printed
    has_begun: bool = False
    drawn_at: float = 0  # any output
    real_at: float = 0  # output with letters or digits that is not a redraw
    logged_until: float = 0  # the log is known to have all output up to then, on the host's clock
    resizes: int = 0  # those under way, during which output is only a redraw
    resized_at: float = 0

    def is_behind(self, activity: float) -> bool:
        """Whether the log lacks output that tmux saw at this time."""
        return activity > self.logged_until + _LOG_LAG


class Conversation(Struct, omit_defaults=True):
    """The agent's own file of the conversation, and how far it has been read."""

    path: str = ""
    offset: int = 0
    carry: bytes = b""  # an unfinished line at the end
    earlier: tuple[str, ...] = ()  # the files that the session had before, oldest first
    is_reported: bool = False  # a hook names the file, so af never has to search for it
    prompt_at: float = 0  # the time of its latest prompt
    expected_since: float = 0  # a prompt was given then, or just after
    refused: bool = False  # a hook turned that prompt down
    searches: int = 0  # for that prompt
    searched_at: float = 0
    is_in_doubt: bool = False  # the agent may have had a turn that nothing reported

    @property
    def lacks_prompt(self) -> bool:
        """The latest prompt has not been written yet, or has gone to another file."""
        return self.prompt_at < self.expected_since

    @property
    def next_search(self) -> float:
        if self.is_in_doubt:
            return self.searched_at
        if self.is_reported or not self.lacks_prompt or self.searches >= _MOST_SEARCHES:
            return float("inf")
        return max(self.expected_since, self.searched_at) + _FIRST_SEARCH * (1 << self.searches)

    def expect_prompt(self, since: float) -> None:
        self.expected_since, self.searches, self.refused = max(since, self.expected_since), 0, False

    def move_to(self, path: str) -> None:
        if path != self.path:
            self.earlier = tuple(each for each in (*self.earlier, self.path) if each not in ("", path))
            self.path, self.offset, self.carry = path, 0, b""


class Screen(Struct, omit_defaults=True):
    """What the pane showed when it was last captured."""

    match: ScreenMatch = field(default_factory=ScreenMatch)
    since: float = 0  # since when the same rule has matched, with the same question
    question: Question | None = None  # the match's, completed from the agent's own report
    title: str = ""
    unread: str = ""  # the last lines, while no rule accounts for them
    size: tuple[int, int] = FIRST_SIZE


class Activity(Struct, omit_defaults=True):
    """What the agent is doing, by its own reports and signals."""

    phase: Phase | None = None
    signal: Verdict | None = None  # from `af signal`
    terminal_signal: Verdict | None = None  # from a bell, a notification or a prompt mark
    has_reported: bool = False  # its hooks or its title do work
    was_ready: bool = False  # its start-up is over
    conversation: str = ""
    folder: str = ""  # where it last said that it was working, which may be a worktree of its own
    located: str = ""  # the folder that `branch` was worked out for
    branch: str | None = None  # that of its own worktree, while it is in one; "" if detached
    prompt: str = ""
    reply: str = ""
    requests: tuple[Request, ...] = ()  # what it has asked permission for in this turn
    submits: int = 0  # how many prompts it has taken
    is_ending: bool = False  # a hook has said that the turn is over, but another may overrule it
    queued: int = 0  # prompts sent during the running turn


class Input(Struct, omit_defaults=True):
    """What has been typed into the pane, and what waits to be."""

    ticket: int = 0  # the latest; whatever types into the pane takes the next one on the host
    ticket_at: float = 0
    sending: bool = False  # the holder of that ticket has not finished
    sent_at: float = 0
    keys_at: float = 0
    interrupted_at: float = 0
    unanswered: bool = False  # the agent has not reacted to the latest send
    own_draft: bool = False  # `send --no-enter` left text, and no person could have typed since
    own_text: str = ""  # the checksum of the composer as that left it
    waiting_turns: dict[str, int] = {}  # each with where it was asked, in the events
    # Where the turn that was delivered last was asked. The agent has finished with all before it.
    turns_from: int = 0
    had_turns: bool = False

    def is_being_taken(self, now: float, timeout: float) -> bool:
        """A prompt is being typed, or was sent less than `timeout` ago and has had no reaction."""
        return self.sending or (self.unanswered and now - self.sent_at < timeout)


class Outcomes(Struct, omit_defaults=True):
    """What has come of the latest send, and whether anyone has looked at it."""

    reached: dict[
        Status, Verdict
    ] = {}  # signals and ends of turns, which `wait` counts even once they are past
    seen: bool = True
    collected: bool = False  # whoever asked has taken this turn's result, so its end is no news


class Metering(Struct, omit_defaults=True):
    """The meters, and when they were read. Events and the conversation file do not arrive in order."""

    meters: Meters = Meters()
    model_at: float = 0
    context_at: float = 0
    window_at: float = 0


class State(Struct, kw_only=True, omit_defaults=True):
    verdict: Verdict = field(default_factory=Verdict)
    name: str = ""  # set by a rename
    process: Process = field(default_factory=Process)
    events: EventFile = field(default_factory=EventFile)
    output: Output = field(default_factory=Output)
    conversation: Conversation = field(default_factory=Conversation)
    screen: Screen = field(default_factory=Screen)
    activity: Activity = field(default_factory=Activity)
    input: Input = field(default_factory=Input)
    outcomes: Outcomes = field(default_factory=Outcomes)
    metering: Metering = field(default_factory=Metering)

    @classmethod
    def unread(cls, now: float, name: str = "") -> Self:
        """For a session whose files have not been read yet."""
        return cls(name=name, process=Process(started_at=now))

    def copy(self) -> "State":
        """A copy whose parts can be changed."""
        return State(**{name: copy.copy(getattr(self, name)) for name in self.__struct_fields__})

    def restart(self, at: float, pid: int, pgid: int) -> None:
        """The command has been started, perhaps not for the first time. Little carries over from a run before."""
        self.verdict, self.name = Verdict(), ""
        self.process = Process(started_at=at, pid=pid, pgid=pgid)
        self.output, self.screen, self.outcomes = Output(), Screen(), Outcomes()
        last, file = self.activity, self.conversation
        self.conversation = Conversation(file.path, file.offset, file.carry, file.earlier)
        self.activity = Activity(conversation=last.conversation, folder=last.folder, prompt=last.prompt)
        self.input = Input(
            ticket=self.input.ticket, had_turns=self.input.had_turns, turns_from=self.input.turns_from
        )

    def with_log_checked(self, until: float) -> "State":
        checked = self.copy()
        checked.output.logged_until = until
        return checked

    def with_search(self, at: float, path: str = "") -> "State":
        """After a search for the conversation's file, which found `path` or nothing."""
        searched = self.copy()
        file = searched.conversation
        if path in ("", file.path):
            file.searches, file.searched_at, file.is_in_doubt = file.searches + 1, at, False
        file.move_to(path or file.path)
        return searched

    @property
    def live(self) -> bool:
        return self.process.ended_at is None

    @property
    def working(self) -> bool:
        return self.verdict.status == "working"

    @property
    def is_unused(self) -> bool:
        """It has been started, and has taken no prompt since."""
        return bool(self.process.started_at) and not self.activity.submits

    @property
    def was_refused(self) -> bool:
        """A hook turned the latest prompt down."""
        is_shown = self.screen.match.refused and self.verdict.status == "awaiting-input"
        return self.conversation.refused or (is_shown and self.conversation.lacks_prompt)

    @property
    def is_unreadable(self) -> bool:
        return self.verdict.reason == "unreadable"

    @property
    def in_turn(self) -> bool:
        """A turn is running, or a queued one is about to."""
        phase = self.activity.phase
        return phase is not None and (phase.in_turn or phase.means == "note")

    @property
    def was_interrupted(self) -> bool:
        phase = self.activity.phase
        return self.screen.match.state == "interrupted" or (
            phase is not None and phase.means == "interrupted"
        )

    @property
    def question(self) -> Question | None:
        return self.screen.question

    @property
    def shows_dialog(self) -> bool:
        return self.screen.match.dialog

    @property
    def has_unreported_dialog(self) -> bool:
        """A dialog is up, though the agent has not yet reported the prompt that was sent."""
        return self.shows_dialog and self.input.unanswered

    @property
    def draft(self) -> str:
        """A checksum of the unsent text in the composer, or nothing if there is none."""
        return self.screen.match.draft

    @property
    def position(self) -> tuple[int, int]:
        """How much of the events and of the log has been read."""
        return self.events.offset, self.output.offset

    def silence(self, now: float) -> float:
        """Seconds since the pane last printed or was typed into."""
        return now - max(self.output.real_at, self.input.sent_at, self.input.ticket_at)

    def is_ahead_of(self, now: float) -> bool:
        """It refers to a time that has not come yet, so the clock has been set back."""
        return max(self.output.drawn_at, self.events.last_at, self.verdict.at) > now + 1
