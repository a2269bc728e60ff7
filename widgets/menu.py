"""A list with a cursor. Only the entries in view are drawn, so a long list is as fast as a short one."""

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.message import Message

from agentfactory.widgets.rows import Rows
from agentfactory.widgets.spans import Span, Spans, justify

# An entry's lines, each a left and a right side.
Entry = list[tuple[list[Span], list[Span]]]


class Menu(Rows):
    SHOWS_MORE_MARKER: ClassVar[bool] = True  # whether the last row says that more entries follow

    class Picked(Message):
        def __init__(self, menu: "Menu", index: int, double_click: bool) -> None:
            super().__init__()
            self.menu = menu
            self.index = index
            self.double_click = double_click

    class Wheeled(Message):
        def __init__(self, menu: "Menu", step: int) -> None:
            super().__init__()
            self.menu = menu
            self.step = step

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._count = self._first = 0
        self._cursor: int | None = None
        self._entry: Callable[[int], Entry] = lambda _: []
        self.in_view: list[int] = []  # the entry on each row

    def show(self, count: int, cursor: int | None, entry: Callable[[int], Entry]) -> None:
        self._count, self._cursor, self._entry = count, cursor, entry
        self.redraw()

    def scroll_to_entry(self, index: int) -> None:
        """Puts the entry at the top at the next redraw, as far as the cursor and the end of the list allow."""
        self._first = index

    def _first_to_show(self, last: int, height: int) -> int:
        """The earliest entry from which `last` is still wholly in view."""
        first, used = last, len(self._entry(last))
        while first > 0 and (used := used + len(self._entry(first - 1))) <= height:
            first -= 1
        return first

    def redraw(self) -> None:
        width, height = self.size
        if not (self._count and height):
            self.in_view = []
            return self.show_rows([])
        cursor = min(self._cursor or 0, self._count - 1)
        self._first = min(self._first, max(0, cursor - 1), self._first_to_show(self._count - 1, height))
        ahead = self._first_to_show(min(cursor + 1, self._count - 1), height)
        self._first = min(cursor, max(self._first, ahead))
        rows: list[Spans] = []
        self.in_view, index = [], self._first
        while index < self._count and len(rows) < height:
            chosen = index == self._cursor
            for left, right in self._entry(index):
                edge = ("▌", "accent") if chosen else (" ", "")
                rows.append(justify([edge, *left], [*right, (" ", "")], width, "on raised" if chosen else ""))
                self.in_view.append(index)
            index += 1
        last = self.in_view[:height][-1]
        if self.SHOWS_MORE_MARKER and last not in (cursor, self._count - 1):
            rows[height - 1] = justify([], [("more ↓ ", "muted")], width)
        return self.show_rows(rows[:height])

    def on_click(self, event: events.Click) -> None:
        point = event.get_content_offset(self)
        if point is not None and point.y < len(self.in_view):
            self.post_message(self.Picked(self, self.in_view[point.y], event.chain > 1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(self, -1))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(self, 1))
