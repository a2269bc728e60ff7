"""Rows whose text can be dragged over with the mouse. Letting go copies it."""

from collections.abc import Sequence

from rich.style import Style
from textual import events
from textual.geometry import Offset
from textual.message import Message
from textual.strip import Strip

from agentfactory.widgets.rows import Row, Rows, restyle


class Selectable(Rows):
    class Copied(Message):
        def __init__(self, text: str) -> None:
            super().__init__()
            self.text = text

    _drag_start: Offset | None = None
    _drag_end: Offset | None = None

    def show_rows(self, rows: Sequence[Row]) -> None:
        if self._drag_end is None:  # text holds still while it is being selected
            super().show_rows(rows)

    def _selected(self, y: int) -> tuple[int, int] | None:
        if self._drag_start is None or self._drag_end is None:
            return None
        first, last = sorted((self._drag_start, self._drag_end), key=lambda point: point.transpose)
        if not first.y <= y <= last.y:
            return None
        return first.x if y == first.y else 0, last.x + 1 if y == last.y else self.size.width

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self._drag_start = event.get_content_offset(self)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._drag_start is not None and event.button == 1:
            self.capture_mouse()
            self._drag_end = self.size.clamp_offset(event.screen_offset - self.content_region.offset)
            self.refresh()

    def on_mouse_up(self) -> None:
        lines = [
            self.draw(row, self.size.width).crop(*columns).text.rstrip()
            for y, row in enumerate(self.rows)
            if (columns := self._selected(y))
        ]
        self._drag_start = self._drag_end = None
        self.release_mouse()
        self.redraw()
        self.refresh()
        if any(lines):
            self.post_message(self.Copied("\n".join(lines)))

    def render_line(self, y: int) -> Strip:
        strip, palette = super().render_line(y), self.palette
        if columns := self._selected(y):
            return restyle(strip, *columns, Style(color=palette.background, bgcolor=palette.accent))
        return strip
