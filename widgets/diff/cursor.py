"""What the file list and the hunks share: rows, and a cursor on one of them."""

from typing import ClassVar

from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

_MARGIN = 3  # rows kept in sight around the cursor


class CursorRows(ScrollView, can_focus=True, inherit_bindings=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        "diff--cursor",
        "diff--muted",
        "diff--plus",
        "diff--minus",
        "diff--remark",
    }
    DEFAULT_CSS = """
    CursorRows {
        background: $background;
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
        scrollbar-color: $border-blurred;
        border: round $border-blurred;
        border-title-color: $foreground;
        border-title-style: bold;
        &:focus { border: round $border; }
        & > .diff--cursor { background: $panel; }
        &:focus > .diff--cursor { background: $primary 20%; }
        & > .diff--muted { color: $text-muted; }
        & > .diff--plus { color: $success; }
        & > .diff--minus { color: $error; }
        & > .diff--remark { color: $warning; }
    }
    """

    class Clicked(Message):
        pass

    cursor = 0
    count = 0

    def set_count(self, count: int) -> None:
        self.count = count
        self.cursor = max(0, min(self.cursor, count - 1))
        self.virtual_size = Size(0, count)
        self.refresh()

    def move_to(self, row: int, *, top: bool = False) -> None:
        before, self.cursor = self.cursor, max(0, min(row, self.count - 1))
        margin = min(_MARGIN, max(0, self.size.height - 1) // 2)
        around = Region(0, self.cursor - margin, 1, 2 * margin + 1)
        self.scroll_to_region(around, animate=False, top=top, immediate=True, force=True, x_axis=False)
        self.refresh_line(before)
        self.refresh_line(self.cursor)

    def step(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y + self.scroll_offset.y < self.count:
            self.move_to(offset.y + self.scroll_offset.y)
            self.post_message(self.Clicked())

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def ink(self, name: str) -> Style:
        """A component's colour, without its background."""
        return Style(color=self.get_component_rich_style(f"diff--{name}").color)

    def paper(self, name: str) -> Style:
        return Style(bgcolor=self.get_component_rich_style(f"diff--{name}").bgcolor)

    def draw(self, row: int, width: int) -> Strip:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        strip = self.draw(row, width) if row < self.count else Strip([])
        base = self.rich_style + self.paper("cursor") if row == self.cursor < self.count else self.rich_style
        return strip.adjust_cell_length(width, Style()).apply_style(base)
