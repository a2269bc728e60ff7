"""From `capture-pane -e` to rows that can be drawn. Rows are cached, so a scrolling screen costs one new row."""

from functools import lru_cache
from typing import NamedTuple

from rich.color import Color, blend_rgb
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from agentfactory.core.pens import LINE_DRAWING, Colour, Pen, Run, read_runs, without_codes
from agentfactory.widgets.palette import Palette

_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)])
_LINES = str.maketrans("`afgjklmnopqrstuvwxyz{|}~", "◆▒°±┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")


class AnsiRow(NamedTuple):
    pen: Pen  # what the rows above left set
    source: str

    @property
    def text(self) -> str:
        return without_codes(self.source).rstrip()


@lru_cache(2048)
def _runs(row: AnsiRow) -> tuple[list[Run], Pen]:
    return read_runs(row.source, row.pen)


def split_rows(screen: str) -> list[AnsiRow]:
    rows, pen = [], Pen()
    for source in screen.split("\n"):
        rows.append(AnsiRow(pen, source))
        if not source.isprintable():
            pen = _runs(rows[-1])[1]
    return rows


@lru_cache(1024)
def _style(pen: Pen, palette: Palette) -> Style:
    def resolve(colour: Colour, default: str) -> Color:
        if isinstance(colour, tuple):
            return Color.from_rgb(*colour)
        if colour is None or colour < 16:
            return Color.parse(default if colour is None else f"#{palette.ansi.split()[colour]}")
        return Color.from_triplet(Color.from_ansi(colour).get_truecolor())

    ink, paper = resolve(pen.ink, palette.text), resolve(pen.paper, palette.ground)
    if "dim" in pen.effects:
        ink = Color.from_triplet(blend_rgb(ink.get_truecolor(), paper.get_truecolor(), 0.4))
    effects = Style.parse(" ".join(sorted(pen.effects - {"dim", LINE_DRAWING})))
    return Style(color=ink, bgcolor=paper) + effects


@lru_cache(1024)
def draw(row: AnsiRow, palette: Palette) -> Strip:
    segments, column = [], 0
    for text, pen in _runs(row)[0]:
        if LINE_DRAWING in pen.effects:
            text = text.translate(_LINES)
        if not text.isprintable():
            text = (" " * (column % 8) + text).expandtabs()[column % 8 :].translate(_CONTROLS)
        segments.append(Segment(text, _style(pen, palette)))
        column += segments[-1].cell_length
    return Strip(segments, column)
