"""The widget that draws rows, and repaints only those that changed. Text is never read as markup."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from agentfactory.core.text.display import escape_controls
from agentfactory.widgets import ansi
from agentfactory.widgets.palette import DARK, PALETTES, Palette, style
from agentfactory.widgets.spans import Spans

Row = Spans | ansi.AnsiRow
WHEEL_STEP = 3  # rows


def text_of(row: Row) -> str:
    return row.text if isinstance(row, ansi.AnsiRow) else "".join(text for text, _ in row)


@lru_cache(1024)
def _draw_spans(spans: Spans, palette: Palette) -> Strip:
    return Strip([Segment(escape_controls(text), style(palette, role)) for text, role in spans if text])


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
