"""The line at the top, which counts statuses, and the line at the bottom, which shows keys."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textual import events
from textual.message import Message

from agentfactory.core.model.session import Session
from agentfactory.widgets.rows import Rows
from agentfactory.widgets.spans import Span, spread, width_of
from agentfactory.widgets.status import badge

_WAYS_OUT = ("back", "cancel", "help", "quit")
_TALLIES = {
    "▲": ("blocked", "bold amber"),
    "◆": ("replied", "green"),
    "✓": ("done", "green"),
    "●": ("working", "blue"),
    "◌": ("starting", "muted"),
    "◇": ("ready", "muted"),
    "○": ("idle", "muted"),
    "?": ("stale", "muted"),
    "✕": ("failed", "red"),
    "■": ("exited", "muted"),
}


class TopBar(Rows):
    DEFAULT_CSS = "TopBar { dock: top; height: 1; }"

    _place = ""
    _counts: Mapping[str, int] = {}

    def show(self, place: str, sessions: Sequence[Session]) -> None:
        self._place, self._counts = place, Counter(badge(each).glyph for each in sessions)
        self.redraw()

    def _tally(self, glyph: str, *, worded: bool) -> Span:
        word, role = _TALLIES[glyph]
        count = f" {glyph} {self._counts[glyph]} "
        return f"{count}{word} " if worded else count, role

    def redraw(self) -> None:
        left = [(" af ", "bold ground on accent"), (f" {self._place}", "bold")]
        present = [glyph for glyph in _TALLIES if glyph in self._counts]
        right: list[Span] = []
        # The least urgent lose their words first.
        for worded in range(len(present), -1, -1):
            right = [self._tally(glyph, worded=index < worded) for index, glyph in enumerate(present)]
            if min(width_of(left), 30) + width_of(right) < self.size.width:
                break
        self.show_rows([spread(left, right, self.size.width, "on raised")])


class Hint(NamedTuple):
    key: str
    label: str
    action: str


class KeyBar(Rows):
    """As many hints as fit, and at the right edge the ways out, which always show."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; }"

    class Pressed(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    _hints: Sequence[Hint] = ()
    _actions: Sequence[str] = ()  # for each column

    def show(self, hints: Sequence[Hint]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.redraw()

    def redraw(self) -> None:
        def spans(hints: Sequence[Hint]) -> list[Span]:
            return [
                span
                for key, label, _ in hints
                for span in ((f" {key}", "bold accent"), (f" {label} ", "muted"))
            ]

        def columns(hints: Sequence[Hint]) -> list[str]:
            return [hint.action for hint in hints for _ in range(width_of(spans([hint])))]

        right = [hint for hint in self._hints if hint.action in _WAYS_OUT]
        left = [hint for hint in self._hints if hint not in right]
        room = self.size.width - width_of(spans(right))
        while left and width_of(spans(left)) >= room:
            left.pop()
        self._actions = [*columns(left), *[""] * (room - len(columns(left))), *columns(right)]
        self.show_rows([spread(spans(left), spans(right), self.size.width)])

    def on_click(self, event: events.Click) -> None:
        if event.x < len(self._actions) and self._actions[event.x]:
            self.post_message(self.Pressed(self._actions[event.x]))
