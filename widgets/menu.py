"""A list with a cursor. Only the entries in view are drawn, so its length costs nothing."""

from collections.abc import Callable

from textual import events
from textual.message import Message

from agentfactory.widgets.rows import Rows, Span, Spans, spread

# An entry's lines, each a left and a right side.
Entry = list[tuple[list[Span], list[Span]]]


class Menu(Rows):
    class Picked(Message):
        def __init__(self, index: int, twice: bool) -> None:
            super().__init__()
            self.index = index
            self.twice = twice

    class Wheeled(Message):
        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._count = self._first = 0
        self._cursor: int | None = None
        self._entry: Callable[[int], Entry] = lambda _: []
        self._owners: list[int] = []  # the entry on each row

    def show(self, count: int, cursor: int | None, entry: Callable[[int], Entry]) -> None:
        self._count, self._cursor, self._entry = count, cursor, entry
        self.redraw()

    def _first_to_show(self, last: int, height: int) -> int:
        """The earliest entry from which `last` is still wholly in view."""
        first, used = last, len(self._entry(last))
        while first > 0 and (used := used + len(self._entry(first - 1))) <= height:
            first -= 1
        return first

    def redraw(self) -> None:
        width, height = self.size
        if not (self._count and height):
            self._owners = []
            return self.show_rows([])
        cursor = min(self._cursor or 0, self._count - 1)
        self._first = min(self._first, max(0, cursor - 1), self._first_to_show(self._count - 1, height))
        ahead = self._first_to_show(min(cursor + 1, self._count - 1), height)
        self._first = min(cursor, max(self._first, ahead))
        rows: list[Spans] = []
        self._owners, index = [], self._first
        while index < self._count and len(rows) < height:
            chosen = index == self._cursor
            for left, right in self._entry(index):
                edge = ("▌", "accent") if chosen else (" ", "")
                rows.append(spread([edge, *left], [*right, (" ", "")], width, "on raised" * chosen))
                self._owners.append(index)
            index += 1
        if self._owners[:height][-1] < self._count - 1 and self._owners[height - 1] != cursor:
            rows[height - 1] = spread([], [("more ↓ ", "muted")], width)
        return self.show_rows(rows[:height])

    def on_click(self, event: events.Click) -> None:
        point = event.get_content_offset(self)
        if point is not None and point.y < len(self._owners):
            self.post_message(self.Picked(self._owners[point.y], event.chain > 1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(-1))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(1))
