"""From `capture-pane -e` to rows that can be drawn. Rows are cached, so a scrolling screen costs one new row."""

import re
from functools import lru_cache
from typing import NamedTuple

from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color, Lab, lab_to_rgb, rgb_to_lab
from textual.strip import Strip

from agentfactory.core.text.sgr import LINE_DRAWING, Attributes, Colour, Run, read_runs, without_codes
from agentfactory.widgets.palette import Palette

_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)])
BLOCKS = re.compile("[ ▀-▟]+")  # pictures, and the edges of coloured boxes
_MIN_CONTRAST = 40  # the least difference between words and their background, in CIE lightness
_LINES = str.maketrans("`afgjklmnopqrstuvwxyz{|}~", "◆▒°±┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")


class AnsiRow(NamedTuple):
    attributes: Attributes  # the style in effect at the start of the row
    source: str

    @property
    def text(self) -> str:
        return without_codes(self.source).rstrip()


@lru_cache(2048)
def _runs(row: AnsiRow) -> tuple[list[Run], Attributes]:
    return read_runs(row.source, row.attributes)


def split_rows(screen: str) -> list[AnsiRow]:
    rows, attributes = [], Attributes()
    for source in screen.split("\n"):
        rows.append(AnsiRow(attributes, source))
        if not source.isprintable():
            attributes = _runs(rows[-1])[1]
    return rows


def _resolve(colour: Colour, default: str, palette: Palette) -> Color:
    if isinstance(colour, tuple):
        return Color(colour[0], colour[1], colour[2])
    if colour is None or colour < 16:
        return Color.parse(default if colour is None else f"#{palette.ansi.split()[colour]}")
    return Color.from_rich_color(RichColor.from_ansi(colour))


def legible(foreground: Color, background: Color) -> Color:
    """Agents pick their colours for a dark background, so on a light one their words can vanish."""
    (lightness, *hue), behind = rgb_to_lab(foreground), rgb_to_lab(background).L
    if (gap := abs(lightness - behind)) >= _MIN_CONTRAST:
        return foreground
    # Keep the order of emphasis: the closer a colour was to this background, the more it is moved away.
    strongest = 15 if behind > 50 else 88
    return lab_to_rgb(Lab(strongest + (behind - strongest) * gap / 100, *hue)).clamped


@lru_cache(1024)
def _style(attributes: Attributes, palette: Palette, is_art: bool) -> Style:
    foreground, background = (
        _resolve(attributes.foreground, palette.text, palette),
        _resolve(attributes.background, palette.background, palette),
    )
    if not palette.is_dark and None in (attributes.foreground, attributes.background) and not is_art:
        foreground = legible(foreground, background)
    if "dim" in attributes.effects:
        foreground = foreground.blend(background, 0.4)
    effects = Style.parse(" ".join(sorted(attributes.effects - {"dim", LINE_DRAWING})))
    return Style(color=foreground.rich_color, bgcolor=background.rich_color) + effects


@lru_cache(1024)
def draw(row: AnsiRow, palette: Palette) -> Strip:
    segments, column = [], 0
    for text, attributes in _runs(row)[0]:
        if LINE_DRAWING in attributes.effects:
            text = text.translate(_LINES)
        if not text.isprintable():
            text = (" " * (column % 8) + text).expandtabs()[column % 8 :].translate(_CONTROLS)
        segments.append(Segment(text, _style(attributes, palette, bool(BLOCKS.fullmatch(text)))))
        column += segments[-1].cell_length
    return Strip(segments, column)
