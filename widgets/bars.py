"""The line at the top, which counts statuses, and the line at the bottom, which shows keys."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textual import events
from textual.message import Message

from agentfactory.core.model.session import Session
from agentfactory.widgets.rows import Rows
from agentfactory.widgets.spans import Span, justify, width_of
from agentfactory.widgets.status import badge

_EXIT_ACTIONS = ("back", "cancel", "help", "quit")
_STATUSES = {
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

    _breadcrumb = ""
    _counts: Mapping[str, int] = {}

    def show(self, breadcrumb: str, sessions: Sequence[Session]) -> None:
        self._breadcrumb, self._counts = breadcrumb, Counter(badge(each).glyph for each in sessions)
        self.redraw()

    def _count(self, glyph: str, *, labelled: bool) -> Span:
        word, role = _STATUSES[glyph]
        count = f" {glyph} {self._counts[glyph]} "
        return f"{count}{word} " if labelled else count, role

    def redraw(self) -> None:
        left = [(" af ", "bold background on accent"), (f" {self._breadcrumb}", "bold")]
        present = [glyph for glyph in _STATUSES if glyph in self._counts]
        right: list[Span] = []
        # When space is short, the least urgent statuses lose their labels first.
        for labelled in range(len(present), -1, -1):
            right = [self._count(glyph, labelled=index < labelled) for index, glyph in enumerate(present)]
            if min(width_of(left), 30) + width_of(right) < self.size.width:
                break
        self.show_rows([justify(left, right, self.size.width, "on raised")])


class Hint(NamedTuple):
    key: str
    label: str
    action: str


class KeyBar(Rows):
    """Shows as many hints as fit. Those for leaving and for help are always shown, at the right edge."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; }"

    class Pressed(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    _hints: Sequence[Hint] = ()
    _actions: Sequence[str] = ()  # the action under each column, for clicks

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

        right = [hint for hint in self._hints if hint.action in _EXIT_ACTIONS]
        left = [hint for hint in self._hints if hint not in right]
        room = self.size.width - width_of(spans(right))
        while left and width_of(spans(left)) >= room:
            left.pop()
        self._actions = [*columns(left), *[""] * (room - len(columns(left))), *columns(right)]
        self.show_rows([justify(spans(left), spans(right), self.size.width)])

    def on_click(self, event: events.Click) -> None:
        if event.x < len(self._actions) and self._actions[event.x]:
            self.post_message(self.Pressed(self._actions[event.x]))
