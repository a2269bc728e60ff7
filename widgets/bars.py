"""The line at the top, which counts statuses, and the line at the bottom, which shows keys."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.message import Message

from agentfactory.core.model import Session
from agentfactory.widgets.rows import Rows, Span, spread, width_of
from agentfactory.widgets.status import badge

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
    _counts: Counter[str] = Counter()  # noqa: RUF012

    def show(self, place: str, sessions: Sequence[Session]) -> None:
        self._place, self._counts = place, Counter(badge(each).glyph for each in sessions)
        self.redraw()

    def redraw(self) -> None:
        left = [(" af ", "bold ground on accent"), (f" {self._place}", "bold")]
        present = [glyph for glyph in _TALLIES if self._counts[glyph]]
        right: list[Span] = []
        # The least urgent lose their words first.
        for worded in range(len(present), -1, -1):
            right = [
                (
                    f" {glyph} {self._counts[glyph]}{f' {_TALLIES[glyph][0]}' * (index < worded)} ",
                    _TALLIES[glyph][1],
                )
                for index, glyph in enumerate(present)
            ]
            if min(width_of(left), 30) + width_of(right) < self.size.width:
                break
        self.show_rows([spread(left, right, self.size.width, "on raised")])


class Hint(NamedTuple):
    key: str
    label: str
    action: str


class KeyBar(Rows):
    """Shows as many hints as fit, and always the last."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; }"

    class Pressed(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    _hints: Sequence[Hint] = ()
    _actions: Sequence[str] = ()  # for each column

    def show(self, hints: Sequence[Hint]) -> None:
        self._hints = hints
        self.redraw()

    def redraw(self) -> None:
        def spans(hint: Hint) -> list[Span]:
            return [(f" {hint.key}", "bold accent"), (f" {hint.label} ", "muted")]

        if not self._hints:
            return self.show_rows([])
        *others, last = self._hints
        left: list[Span] = []
        actions: list[str] = []
        room = self.size.width - width_of(spans(last))
        for hint in others:
            if len(actions) + width_of(spans(hint)) >= room:
                break
            left += spans(hint)
            actions += [hint.action] * width_of(spans(hint))
        self._actions = actions + [""] * (room - len(actions)) + [last.action] * width_of(spans(last))
        return self.show_rows([spread(left, spans(last), self.size.width)])

    def on_click(self, event: events.Click) -> None:
        if event.x < len(self._actions) and self._actions[event.x]:
            self.post_message(self.Pressed(self._actions[event.x]))
