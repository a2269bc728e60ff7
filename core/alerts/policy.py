"""Which sessions deserve an alert now, and how loud it is. There is no I/O here.

Each request is announced once. A blocked agent is urgent; one that has only finished its turn is not.
"""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from agentfactory.core.alerts.text import headline, summary
from agentfactory.core.config.settings import Notify
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.session import Session
from agentfactory.core.status.dialog import same_question
from agentfactory.core.text.display import one_line

# A reply is held back for this many seconds, since the agent that asked for it may collect it first.
REPLY_DELAY = 0.7
_REDRAW_TIME = 3.0


def same_request(one: Session, other: Session) -> bool:
    """Whether two states of a session wait for the same thing. A dialog that was only rewrapped is the same."""
    if (one.id, one.since, one.reason) != (other.id, other.since, other.reason):
        return False
    return (
        same_question(one.question, other.question)
        if one.question and other.question
        else one.question is other.question
    )


def is_redrawing(handle: SessionHandle, now: float) -> bool:
    """Whether it was just resized and has had no input since. Its dialog may then vanish or read differently."""
    state = handle.state
    return max(state.input.keys_at, state.input.sent_at, now - _REDRAW_TIME) < state.output.resized_at


class Alert(NamedTuple):
    """One notification, about all the sessions that came to need the user at the same moment."""

    sessions: Sequence[Session]

    @property
    def urgent(self) -> bool:
        return any(each.blocked or each.crashed for each in self.sessions)

    @property
    def title(self) -> str:
        count = len(self.sessions)
        return headline(self.sessions[0]) if count == 1 else f"{count} agents need you"

    @property
    def body(self) -> str:
        if len(self.sessions) == 1:
            return one_line(summary(self.sessions[0]), 100)
        return one_line(", ".join(each.address for each in self.sessions), 100)

    def rings_bell(self, settings: Notify) -> bool:
        return self.urgent and settings.bell

    def notifies_desktop(self, settings: Notify, *, focused: bool) -> bool:
        """`focused` says that the user's terminal has the focus, so they can see a calm alert there."""
        return settings.desktop and (self.urgent or not focused)


class Decision(NamedTuple):
    alert: Alert | None
    standing: Set[str]  # the ids of the sessions whose alerts still apply; others can be withdrawn
    postponed: bool  # a reply was held back, so decide again after REPLY_DELAY


class AlertPolicy:
    """Remembers what has been announced. What was already waiting at `started_at` never is."""

    def __init__(self, started_at: float) -> None:
        self._started_at = started_at
        self._announced: dict[str, Session] = {}

    def decide(self, waiting: Sequence[Session], now: float, redrawing: Callable[[str], bool]) -> Decision:
        """`waiting` is every session that needs the user. `redrawing` answers `is_redrawing` for a session's id."""
        due = [each for each in waiting if each.blocked or now - each.since >= REPLY_DELAY]
        new = [each for each in due if self._is_new(each, redrawing)]
        kept = {each: session for each, session in self._announced.items() if redrawing(each)}
        self._announced = kept | {each.id: each for each in due}
        return Decision(Alert(new) if new else None, self._announced.keys(), len(due) < len(waiting))

    def _is_new(self, session: Session, redrawing: Callable[[str], bool]) -> bool:
        earlier = self._announced.get(session.id)
        if earlier and (same_request(earlier, session) or (earlier.blocked and redrawing(session.id))):
            return False
        return session.since >= self._started_at
