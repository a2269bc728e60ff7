"""pyte's screen, for text alone: quicker, with what it lacks, and keeping the lines that scroll off."""

import functools
from typing import ClassVar

import pyte
from wcwidth import wcwidth

_cell = functools.lru_cache(4096)(pyte.screens.Char)


@functools.lru_cache(4096)
def _is_narrow(text: str) -> bool:
    return all(wcwidth(char) == 1 for char in set(text))


class Screen(pyte.Screen):
    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__(*size)
        self.scrolled_off: list[str] = []

    def draw(self, data: str) -> None:
        """pyte works out each character's width and style. A run of narrow ones that fits needs neither."""
        x, y = self.cursor.x, self.cursor.y
        if (
            x + len(data) > self.columns
            or self.charset
            or pyte.modes.IRM in self.mode
            or not _is_narrow(data)
        ):
            super().draw(data)
            return
        self.buffer[y].update(zip(range(x, x + len(data)), map(_cell, data), strict=True))
        self.cursor.x += len(data)
        self.dirty.add(y)

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        cells, x = self.buffer[self.cursor.y], self.cursor.x
        for column in [each for each in cells if how == 2 or (each >= x if how == 0 else each <= x)]:
            del cells[column]
        self.dirty.add(self.cursor.y)

    def row(self, index: int) -> str:
        cells = self.buffer[index]
        return "".join([cells[x].data for x in range(max(cells, default=-1) + 1)]).rstrip()

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom:
            self.scrolled_off.append(self.row(top))
        super().index()

    def scroll_up(self, count: int = 1, *_: int, private: bool = False) -> None:
        row, self.cursor.y = self.cursor.y, self.margins.bottom if self.margins else self.lines - 1
        for _line in range(min(count or 1, self.lines)):
            self.index()
        self.cursor.y = row

    def scroll_down(self, count: int = 1, *_: int, private: bool = False) -> None:
        row, self.cursor.y = self.cursor.y, self.margins.top if self.margins else 0
        for _line in range(min(count or 1, self.lines)):
            self.reverse_index()
        self.cursor.y = row

    def take_size(self, width: int, height: int) -> None:
        """As tmux does, it drops the rows below the cursor first. Text is not cut, as tmux would wrap it."""
        self.margins = None
        if (excess := self.cursor.y + 1 - height) > 0:
            self.scroll_up(excess)
            self.cursor.y -= excess
        for index in [each for each in self.buffer if each >= height]:
            del self.buffer[index]
        self.lines, self.columns, self.cursor.x = height, width, min(self.cursor.x, width - 1)
        self.dirty.update(range(height))


class Stream(pyte.ByteStream):
    csi: ClassVar = pyte.ByteStream.csi | {"S": "scroll_up", "T": "scroll_down"}  # type: ignore[misc]
    events: ClassVar = pyte.ByteStream.events | {"scroll_up", "scroll_down"}  # type: ignore[misc]
