"""Text to scroll through and search. Only the lines in view are wrapped, so long text stays fast."""

import re
from collections.abc import Sequence

from textual.content import Content

from agentfactory.core.text.display import escape_controls, joined
from agentfactory.widgets.rows import WHEEL_STEP, text_of
from agentfactory.widgets.selectable import Selectable
from agentfactory.widgets.spans import Span, Spans, wrap

Line = str | Spans  # plain text wraps; spans are laid out already
Position = tuple[int, int]  # a line's index, and a row within that line once it is wrapped
_LONGEST_LINE = 4000


def split_lines(text: str) -> list[Line]:
    return [
        line[start : start + _LONGEST_LINE]
        for line in text.removesuffix("\n").split("\n")
        for start in range(0, len(line) or 1, _LONGEST_LINE)
    ]


class Pager(Selectable):
    DEFAULT_CSS = """
    Pager {
        height: 1fr; padding: 0 1;
        border: round $border-blurred;
        border-title-color: $foreground; border-title-style: bold;
        border-subtitle-color: $text-muted;
    }
    """

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.border_title = Content(title) if title else None
        self.lines: Sequence[Line] = ()
        self.following = False
        self.search_text = ""
        self._top: Position = (0, 0)
        self._found: int | None = None

    def show(self, lines: Sequence[Line], *, dropped: int = 0) -> None:
        """`dropped` is how many lines were removed from the start since the last call, so that the view holds still."""
        self.lines, self._top = lines, max((0, 0), (self._top[0] - dropped, self._top[1]))
        self._found = None if self._found is None else self._found - dropped
        self.redraw()

    @property
    def top(self) -> int:
        """The first line in view."""
        return self._top[0]

    @property
    def has_match(self) -> bool:
        return self._found is not None

    @property
    def text(self) -> str:
        return "\n".join(map(self._text, range(len(self.lines))))

    def _text(self, index: int) -> str:
        line = self.lines[index]
        return line if isinstance(line, str) else text_of(line)

    def _pattern(self) -> re.Pattern[str]:
        return re.compile(f"({re.escape(self.search_text)})", re.I if self.search_text.islower() else 0)

    def _rows(self, index: int) -> list[Spans]:
        line = self.lines[index]
        rows: list[Spans] = (
            [((row, ""),) for row in wrap(line, self.size.width)] if isinstance(line, str) else [line]
        )
        if not self.search_text:
            return rows
        mark = "background on amber" if index == self._found else "amber on raised"

        def marked(span: Span) -> list[Span]:
            pieces = self._pattern().split(span[0])
            return [(piece, mark if number % 2 else span[1]) for number, piece in enumerate(pieces)]

        return [tuple(piece for span in row for piece in marked(span)) for row in rows]

    def _moved(self, position: Position, rows: int) -> Position:
        index, row = position[0], position[1] + rows
        while row < 0 and index > 0:
            index -= 1
            row += len(self._rows(index))
        while index < len(self.lines) and row >= (count := len(self._rows(index))):
            index, row = index + 1, row - count
        return index, max(0, row)

    def redraw(self) -> None:
        height = self.size.height
        end = self._moved((len(self.lines), 0), -height)
        index, skip = self._top = end if self.following else min(self._top, end)
        rows: list[Spans] = []
        while index < len(self.lines) and len(rows) < skip + height:
            rows, index = rows + self._rows(index), index + 1
        self.show_rows(rows[skip : skip + height])
        place = f"{index}/{len(self.lines)}" if end > (0, 0) else ""
        note = joined(
            f"/{self.search_text}" if self.search_text else "", "following" if self.following else place
        )
        self.border_subtitle = Content(escape_controls(note)) if note else None

    def scroll_rows(self, rows: int) -> None:
        self.following = self.following and rows > 0
        self._top = self._moved(self._top, rows)
        self.redraw()

    def jump(self, line: int) -> None:
        self.following, self._top = False, (max(0, line), 0)
        self.redraw()

    def find(self, text: str, step: int) -> bool:
        """Goes to the next line that contains the text, upwards if `step` is -1. It wraps around at the ends."""
        if text != self.search_text or self._found is None:
            self._found = self._top[0] - 1 if step > 0 else self._moved(self._top, self.size.height)[0]
        self.search_text, start, count = text, self._found, len(self.lines)
        pattern = self._pattern()
        order = ((start + step * distance) % count for distance in range(1, count + 1) if text)
        self._found = next((index for index in order if pattern.search(self._text(index))), None)
        if self._found is not None:
            self.following, self._top = False, self._moved((self._found, 0), -(self.size.height // 3))
        self.redraw()
        return self._found is not None

    def find_from(self, line: int, text: str) -> None:
        self.search_text, self._found = text, line - 1
        self.find(text, 1)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-WHEEL_STEP)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(WHEEL_STEP)
