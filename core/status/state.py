"""Everything that is remembered about a session between looks."""

from msgspec import Struct, field

from agentfactory.core.harness.schema import Meaning
from agentfactory.core.model import FIRST_SIZE, Question, Reason, Status
from agentfactory.core.status.request import Request
from agentfactory.core.status.screen import Sight


class Verdict(Struct, frozen=True, omit_defaults=True):
    status: Status = "starting"
    reason: Reason | None = None
    why: str = ""
    at: float = 0  # when it began


class Phase(Struct, frozen=True):
    """Where the agent last said that it was."""

    means: Meaning
    source: str
    at: float
    by_screen: bool = False  # only the screen showed that this began, so the screen also ends it

    @property
    def blocked(self) -> bool:
        return self.means in ("permission", "question")

    @property
    def in_turn(self) -> bool:
        return self.blocked or self.means in ("submitted", "working")


class State(Struct, kw_only=True, omit_defaults=True):
    verdict: Verdict = field(default_factory=Verdict)

    # How far the two files have been read, and the unfinished ends of what was read.
    log_offset: int = 0
    log_carry: bytes = b""
    events_offset: int = 0
    events_carry: bytes = b""

    name: str = ""  # set by a rename
    conversation: str = ""
    started_at: float = 0
    pane_id: str = ""
    pid: int = 0
    pgid: int = 0
    exit_code: int | None = None
    ended_at: float | None = None
    last_sign: float = 0  # the latest event's time
    closed: bool = False  # af was asked to end it
    signalled: bool = False  # and sent it a signal
    cut_off: bool = False  # something else told the whole session to stop, as a shutdown does
    server_lived: bool = False  # but tmux went on, so it was no shutdown
    outlived: bool = False  # some of its processes went on after its pane had gone

    had_output: bool = False
    was_ready: bool = False
    last_output: float = 0  # real output only
    drawn_at: float = 0  # any output
    logged_at: float = 0  # until when the log is known to have all output, on the host's clock
    resizes: int = 0  # while above zero, output is a redraw
    resized_at: float = 0

    signal: Verdict | None = None  # from `af signal`
    terminal: Verdict | None = None  # from a bell, a notification or a prompt mark
    phase: Phase | None = None
    heard: bool = False  # the agent's own reports do arrive
    sight: Sight = field(default_factory=Sight)
    sight_at: float = 0  # since when the same rule has matched, with the same question
    requests: tuple[Request, ...] = ()  # what it has asked permission for in this turn
    question: Question | None = None  # the screen's, completed from those
    title: str = ""
    size: tuple[int, int] = FIRST_SIZE
    prompt: str = ""
    reply: str = ""
    seen: bool = True
    collected: bool = False  # whoever asked has taken this turn's result, so its end is no news
    asked: frozenset[str] = frozenset()  # turns that wait to be typed
    had_turns: bool = False

    sends: int = 0  # the latest ticket; whatever types into the pane takes the next one on the host
    sending: bool = False
    ticket_at: float = 0
    sent_at: float = 0
    keys_at: float = 0
    own_draft: bool = False  # `send --no-enter` left text, and no person could have typed since
    own_text: str = ""  # the checksum of the composer as that left it
    unanswered: bool = False  # the agent has not reacted to the latest send
    queued: int = 0  # prompts sent during the running turn
    submits: int = 0
    # The signals and turn ends since the latest send, for `wait`.
    claims: dict[Status, Verdict] = {}

    @property
    def in_turn(self) -> bool:
        """A turn is running, or a queued one is about to."""
        return self.phase is not None and (self.phase.in_turn or self.phase.means == "note")

    @property
    def latest(self) -> float:
        """The last moment that anything here refers to."""
        return max(self.drawn_at, self.last_sign, self.verdict.at)
