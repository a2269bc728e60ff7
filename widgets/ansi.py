"""From `capture-pane -e` to rows that can be drawn. Rows are cached, so a scrolling screen costs one new row."""

import re
from functools import lru_cache
from typing import NamedTuple

from rich.color import Color, blend_rgb
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from agentfactory.widgets.palette import Palette

_CODE = re.compile(r"\x1b\[([0-9;:]*)m|([\x0e\x0f])|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_PARAMETER = re.compile(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+")
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)])
_LINE_DRAWING = str.maketrans("`afgjklmnopqrstuvwxyz{|}~", "◆▒°±┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")
_SET = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse", 8: "conceal", 9: "strike"}
_CLEAR = {22: {"bold", "dim"}} | {code + 20: {name} for code, name in _SET.items() if code > 2}

Colour = int | tuple[int, ...] | None


class Pen(NamedTuple):
    ink: Colour = None
    paper: Colour = None
    effects: frozenset[str] = frozenset()


class AnsiRow(NamedTuple):
    pen: Pen  # what the rows above left set
    source: str

    @property
    def text(self) -> str:
        return _CODE.sub("", self.source).rstrip()


def _colour(numbers: list[int]) -> Colour:
    values = [min(number, 255) for number in numbers]
    return values[-1] if values[:1] == [5] else tuple(values[-3:]) if len(values) > 3 else None


@lru_cache(4096)
def _apply(pen: Pen, parameters: str) -> Pen:
    ink, paper, effects = pen
    for parameter in _PARAMETER.findall(parameters or "0"):
        code, *rest = (int(number[:9] or 0) for number in re.split("[;:]", parameter))
        if code == 0:
            ink, paper, effects = None, None, effects & {"lines"}
        elif code in _CLEAR or (code, rest) == (4, [0]):
            effects -= _CLEAR.get(code, {"underline"})
        elif code in _SET:
            effects |= {_SET[code]}
        elif 30 <= code <= 39 or 90 <= code <= 97:
            ink = _colour(rest) if code in (38, 39) else code % 10 + 8 * (code >= 90)
        elif 40 <= code <= 49 or 100 <= code <= 107:
            paper = _colour(rest) if code in (48, 49) else code % 10 + 8 * (code >= 100)
    return Pen(ink, paper, effects)


@lru_cache(2048)
def _runs(row: AnsiRow) -> tuple[tuple[tuple[str, Pen], ...], Pen]:
    """The row's stretches of text, and the pen that it leaves."""
    pen, runs, pieces = row.pen, [], _CODE.split(row.source)
    for text, parameters, shift in zip(
        pieces[::3], [*pieces[1::3], None], [*pieces[2::3], None], strict=True
    ):
        if text:
            runs.append((text.translate(_LINE_DRAWING) if "lines" in pen.effects else text, pen))
        if parameters is not None:
            pen = _apply(pen, parameters)
        elif shift:
            pen = pen._replace(
                effects=pen.effects | {"lines"} if shift == "\x0e" else pen.effects - {"lines"}
            )
    return tuple(runs), pen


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
    effects = Style.parse(" ".join(sorted(pen.effects - {"dim", "lines"})))
    return Style(color=ink, bgcolor=paper) + effects


@lru_cache(1024)
def draw(row: AnsiRow, palette: Palette) -> Strip:
    segments, column = [], 0
    for text, pen in _runs(row)[0]:
        if not text.isprintable():
            text = (" " * (column % 8) + text).expandtabs()[column % 8 :].translate(_CONTROLS)
        segments.append(Segment(text, _style(pen, palette)))
        column += segments[-1].cell_length
    return Strip(segments, column)
