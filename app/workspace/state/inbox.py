"""The inbox's items. They keep their places, and the cursor moves only when the user moves it. No I/O."""

from collections.abc import Sequence

from agentfactory.core.alerts.policy import same_request
from agentfactory.core.model.session import Session

GRACE_PERIOD = 0.5  # seconds; a key this soon after the item changed was meant for its earlier content
_TEMPORARY_OUTCOMES = ("moved on", "snoozed")  # after these outcomes, the same request can be listed again


class InboxItem:
    def __init__(self, session: Session) -> None:
        self.session = session  # the session's latest state while this item was waiting
        self.outcome = ""  # how it was settled, or "" while it waits
        self.busy = False  # True while an answer is being delivered

    def is_of(self, session: Session) -> bool:
        return same_request(self.session, session)


class InboxQueue:
    def __init__(self) -> None:
        self.items: list[InboxItem] = []
        self.index = 0
        self._changed_at: float | None = None

    @property
    def current(self) -> InboxItem | None:
        return self.items[self.index] if self.items else None

    @property
    def open(self) -> list[InboxItem]:
        return [each for each in self.items if not each.outcome]

    def update(self, waiting: Sequence[Session], now: float, *, first: bool = False) -> None:
        """Brings the items up to date. `waiting` is most urgent first, and new items go at the end."""
        latest = {each.session.id: each for each in self.items}
        still = {each.id for each in waiting}
        was_clear = not self.open
        for each in self.open:
            if each.session.id not in still and not each.busy:
                each.outcome = "moved on"
        for session in waiting:
            item = latest.get(session.id)
            if item and item.busy:
                continue  # its screen may be half drawn
            if item and not item.outcome:
                if item is self.current and not item.is_of(session):
                    self._changed_at = now
                item.session = session
            elif not item or not item.is_of(session) or item.outcome in _TEMPORARY_OUTCOMES:
                self.items.append(InboxItem(session))
        if was_clear and self.open:
            self.index, self._changed_at = self.items.index(self.open[0]), None if first else now

    def just_changed(self, now: float) -> bool:
        return self._changed_at is not None and now - self._changed_at < GRACE_PERIOD

    def hold(self, now: float) -> None:
        """Refuses answers for a moment, as if the item had changed."""
        self._changed_at = now

    def select(self, index: int) -> None:
        self.index, self._changed_at = min(max(0, index), max(0, len(self.items) - 1)), None

    def advance(self) -> None:
        """Moves to the next item that is still waiting, wrapping around at the end."""
        order = self.items[self.index + 1 :] + self.items[: self.index]
        if following := next((each for each in order if not each.outcome), None):
            self.select(self.items.index(following))

    def settle(self, item: InboxItem, outcome: str) -> None:
        item.outcome = outcome
        if item is self.current:
            self.advance()
