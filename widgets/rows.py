"""Rows of styled text, and the widget that repaints only those that changed. Text is never read as markup."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from agentfactory.core.text import inert
from agentfactory.widgets import ansi
from agentfactory.widgets.palette import DARK, PALETTES, Palette, style

Span = tuple[str, str]  # text, and its role in the palette
Spans = tuple[Span, ...]
Row = Spans | ansi.AnsiRow
WHEEL_STEP = 3  # rows


def width_of(spans: Sequence[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def text_of(row: Row) -> str:
    return row.text if isinstance(row, ansi.AnsiRow) else "".join(text for text, _ in row)


def cut(spans: Sequence[Span], room: int) -> Spans:
    """No wider than `room`, with an ellipsis where something is missing."""
    if width_of(spans) <= room:
        return tuple(spans)
    kept: list[Span] = []
    for text, role in spans:
        left = room - width_of(kept)
        if cell_len(text) >= left:
            return (*kept, (set_cell_size(text, left - 1) + "…", role)) if left > 0 else tuple(kept)
        kept.append((text, role))
    return tuple(kept)


def spread(left: Sequence[Span], right: Sequence[Span], width: int, ground: str = "") -> Spans:
    """Exactly `width` wide, with `right` at the right edge. The left side gives way."""
    right = cut(right, width)
    left = cut(left, max(0, width - width_of(right) - bool(right)))
    spans = (*left, (" " * (width - width_of(left) - width_of(right)), ""), *right)
    return tuple((text, f"{ground} {role}") for text, role in spans if text)


def wrap(text: str, width: int) -> list[str]:
    """Lines no wider than `width`, broken at spaces where there are any."""
    lines = []
    for line in inert(text).expandtabs().split("\n"):
        fits = width < 2 or cell_len(line) <= width
        lines += [line] if fits else [row.plain for row in Content(line).wrap(width)]
    return lines


@lru_cache(1024)
def _draw_spans(spans: Spans, palette: Palette) -> Strip:
    return Strip([Segment(inert(text), style(palette, role)) for text, role in spans if text])


def restyle(strip: Strip, start: int, end: int, over: Style) -> Strip:
    """The strip with a style laid over these columns."""
    inside = Strip(Segment.apply_style(strip.crop(start, end), post_style=over))
    return Strip.join([strip.crop(0, start), inside, strip.crop(end, strip.cell_length)])


class Rows(Widget):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self.rows: Sequence[Row] = ()

    @property
    def palette(self) -> Palette:
        return PALETTES.get(self.app.theme, DARK)

    def show_rows(self, rows: Sequence[Row]) -> None:
        changed = [y for y, (old, new) in enumerate(zip_longest(self.rows, rows)) if old != new]
        self.rows = rows
        self.repaint(*changed)

    def repaint(self, *rows: int) -> None:
        if rows and self.is_mounted:
            self.refresh(Region(0, min(rows), self.size.width, max(rows) - min(rows) + 1))

    def redraw(self) -> None:
        """Works out the rows again, for the present size."""

    def on_resize(self) -> None:
        self.redraw()

    def draw(self, row: Row, width: int) -> Strip:
        palette = self.palette
        strip = ansi.draw(row, palette) if isinstance(row, ansi.AnsiRow) else _draw_spans(row, palette)
        return strip.adjust_cell_length(width, style(palette, ""))

    def render_line(self, y: int) -> Strip:
        return self.draw(self.rows[y] if y < len(self.rows) else (), self.size.width)
