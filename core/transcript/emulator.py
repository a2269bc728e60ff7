"""Replays full-screen output, and keeps each line once, as it was when it left the screen."""

import contextlib
import difflib
import functools
import re
from collections import Counter

import pyte
from wcwidth import wcwidth

from agentfactory.core.text import inert

# pyte prints parts of these as text, and styles only cost time.
_IGNORED = re.compile(
    rb"\x1b\[[0-9;:]*m|\x1b\[[<=>][0-?]*[ -/]*[@-~]|\x1b\[[0-?]*(?:[ -/]+[@-~]|[unctq])"
    rb"|\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)"
)
_FRAME_START = re.compile(rb"(?=\x1b\[\?2026h|\x1b\[\?25l|\x1b\[H|\x1b\[[23]J|\x1b\[\?1049[hl])")
_UNFINISHED = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b]*\x1b?)?\Z")
_cell = functools.lru_cache(4096)(pyte.screens.Char)


@functools.lru_cache(4096)
def _is_narrow(text: str) -> bool:
    return all(wcwidth(char) == 1 for char in set(text))


class _Screen(pyte.Screen):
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


class Emulator:
    def __init__(self, size: tuple[int, int]) -> None:
        self._screen = _Screen(size)
        self._stream = pyte.ByteStream(self._screen)
        self._rows = [""] * size[1]
        self._held = b""
        self._steady: list[str] = []
        self._shown: Counter[str] = Counter()  # given out by `settle`, so not to be given again
        self._cleared: list[str] = []  # wiped off the screen, and perhaps about to be drawn again

    @property
    def rows(self) -> list[str]:
        return self._rows

    def _text(self, lines: list[str]) -> str:
        fresh: list[str] = []
        for line in lines:
            if self._shown[line]:
                self._shown[line] -= 1
            elif line or (fresh and fresh[-1] != "\n"):
                fresh.append(inert(line) + "\n")
        return "".join(fresh)

    def _grow_to_fit(self, data: bytes) -> None:
        """The pane may have been larger than it was last seen."""
        places = [(int(y), int(x)) for y, x in set(re.findall(rb"\x1b\[(\d{1,3});(\d{1,3})H", data))]
        height = max([self._screen.lines, *(y for y, _ in places if y < 300)])
        width = max([self._screen.columns, *(x for _, x in places if x < 999)])
        self._screen.resize(height, width)
        self._rows += [""] * (height - len(self._rows))

    def _frame(self, frame: bytes) -> list[str]:
        screen = self._screen
        if switch := re.match(rb"\x1b\[\?1049[hl]", frame):  # pyte has no alternate screen
            left, self._cleared, self._rows = self._cleared + self._rows, [], [""] * screen.lines
            screen.reset()
            return "\n".join(left).rstrip().splitlines() + self._frame(frame[switch.end() :])
        # pyte trips over codes with parameters that it does not expect, and then starts afresh.
        with contextlib.suppress(TypeError, ValueError, IndexError, KeyError, AssertionError):
            self._stream.feed(frame)
        old, new = self._rows, list(self._rows)
        for index in screen.dirty & set(range(len(new))):
            new[index] = screen.row(index)
        screen.dirty.clear()
        self._rows, left, screen.scrolled_off = new, screen.scrolled_off, []
        if not any(new):
            self._cleared = self._cleared or old
            return left
        cleared, self._cleared = self._cleared, []
        if left:
            return [line for line in cleared if line and line not in left and line not in new] + left
        return _moved_off(cleared or old, new)

    def feed(self, data: bytes) -> str:
        data = self._held + data
        unfinished = _UNFINISHED.search(data, max(0, len(data) - 4096))
        data, self._held = (data[: unfinished.start()], unfinished[0]) if unfinished else (data, b"")
        self._grow_to_fit(data)
        return self._text(
            [line for frame in _FRAME_START.split(_IGNORED.sub(b"", data)) for line in self._frame(frame)]
        )

    def settle(self) -> str:
        steady = [line for line in self._rows if line and line in self._steady]
        self._steady = self._rows
        shown = self._shown.copy()
        text = self._text(steady)
        self._shown = shown | Counter(steady)
        return text

    def finish(self) -> str:
        return self._text(self._cleared + self._rows).rstrip("\n")


def _moved_off(old: list[str], new: list[str]) -> list[str]:
    """The lines that a repaint pushed off the top, as opposed to those it changed in place."""
    old, new = [line for line in old if line], [line for line in new if line]
    if sum(line not in new for line in old) == 0:
        return []
    if len(old) > 3 and not set(old) & set(new):
        similar = difflib.SequenceMatcher(None, "".join(old)[:300], "".join(new)[:300]).ratio() > 0.6
        return [] if similar else old
    steps = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [
        line
        for kind, start, end, _, _ in steps[:2]
        if kind == "delete" and end < len(old)
        for line in old[start:end]
    ]


def final_screen(data: bytes, size: tuple[int, int]) -> str:
    emulator = Emulator(size)
    emulator.feed(data)
    return "\n".join(emulator.rows)
