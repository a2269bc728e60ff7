"""The inbox's items. They keep their places, and the cursor moves only when the user moves it. No I/O."""

from collections.abc import Sequence

from agentfactory.core.model.session import Session
from agentfactory.core.status.dialog import same_question

GLANCE = 0.5  # a key this soon after something changed by itself was meant for what was there before
_FOR_NOW = ("moved on", "snoozed")  # after these, the same need can come back


def same_need(one: Session, other: Session) -> bool:
    """A dialog that has only been wrapped anew is the same."""
    if (one.id, one.since, one.reason) != (other.id, other.since, other.reason):
        return False
    return (
        same_question(one.question, other.question)
        if one.question and other.question
        else one.question is other.question
    )


class Need:
    def __init__(self, session: Session) -> None:
        self.session = session  # as it was when it last asked this
        self.outcome = ""  # empty while it waits
        self.busy = False  # an answer is on its way

    def is_of(self, session: Session) -> bool:
        return same_need(self.session, session)


class Queue:
    def __init__(self) -> None:
        self.needs: list[Need] = []
        self.index = 0
        self._changed_at: float | None = None

    @property
    def current(self) -> Need | None:
        return self.needs[self.index] if self.needs else None

    @property
    def open(self) -> list[Need]:
        return [each for each in self.needs if not each.outcome]

    def update(self, waiting: Sequence[Session], now: float, *, first: bool = False) -> None:
        """`waiting` is most urgent first. Newcomers join the end."""
        latest = {each.session.id: each for each in self.needs}
        still = {each.id for each in waiting}
        was_clear = not self.open
        for each in self.open:
            if each.session.id not in still:
                each.outcome = "moved on"
        for session in waiting:
            need = latest.get(session.id)
            if need and not need.outcome:
                if need is self.current and not need.is_of(session):
                    self._changed_at = now
                need.session = session
            elif not need or not (need.busy or (need.is_of(session) and need.outcome not in _FOR_NOW)):
                self.needs.append(Need(session))
        if was_clear and self.open:
            self.index, self._changed_at = self.needs.index(self.open[0]), None if first else now

    def just_changed(self, now: float) -> bool:
        return self._changed_at is not None and now - self._changed_at < GLANCE

    def select(self, index: int) -> None:
        self.index, self._changed_at = min(max(0, index), max(0, len(self.needs) - 1)), None

    def advance(self) -> None:
        """To the next item that still waits, round the end."""
        order = self.needs[self.index + 1 :] + self.needs[: self.index]
        if following := next((each for each in order if not each.outcome), None):
            self.select(self.needs.index(following))

    def settle(self, need: Need, outcome: str) -> None:
        need.outcome = outcome
        if need is self.current:
            self.advance()
