"""Replays full-screen output, and keeps each line once, as it was when it left the screen."""

import contextlib
import difflib
import re
from collections import Counter, deque

from agentfactory.core.logs.render.codes import RESIZE
from agentfactory.core.logs.render.redraws import Redraw, letters
from agentfactory.core.logs.render.screen import Screen, Stream
from agentfactory.core.status.terminal import STRING_BODY
from agentfactory.core.text.display import escape_controls

# pyte prints parts of these as text, and styles only cost time.
_IGNORED = re.compile(
    rb"\x1b\[[0-9;:]*m|\x1b\[[<=>][0-?]*[ -/]*[@-~]|\x1b\[[0-?]*(?:[ -/]+[@-~]|[uncq])"
    rb"|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[P_^X]%s\x1b\\" % STRING_BODY
)
_FRAME_START = re.compile(rb"(?=\x1b\[(?:\?2026h|\?25l|H|[23]J|\?1049[hl]|8;\d+;\d+t))")
_UNFINISHED = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b]*\x1b?)?\Z")
_HISTORY = 2000  # lines that a program may draw again after a resize


class Emulator:
    def __init__(self, size: tuple[int, int]) -> None:
        self._screen = Screen(size)
        self._stream = Stream(self._screen)
        self.rows = [""] * size[1]
        self._held = b""
        self._steady: list[str] = []
        self._shown: Counter[str] = Counter()  # lines that `settle` returned while they were still on screen
        self._history: deque[str] = deque(maxlen=_HISTORY)
        self._redraw = Redraw()
        self._resized = False  # and not drawn since
        self._cleared: list[str] = []  # wiped off the screen, and perhaps about to be drawn again

    def _unseen_part(self, line: str) -> str | None:
        if not line:
            return "" if self._history and self._history[-1] else None  # one blank line is enough
        if self._shown[line]:
            self._shown[line] -= 1
            return None
        return self._redraw.unseen_part(line) or None

    def _text(self, lines: list[str]) -> str:
        fresh = []
        for line in map(self._unseen_part, lines):
            if line is not None:
                self._history.append(line)
                fresh.append(escape_controls(line) + "\n")
        return "".join(fresh)

    def _resize(self, frame: bytes) -> str:
        screen, size = self._screen, RESIZE.match(frame)
        if not size or (int(size[2]), int(size[1])) == (screen.columns, screen.lines):
            return ""
        screen.take_size(int(size[2]), int(size[1]))
        text, screen.scrolled_off = self._text(screen.scrolled_off), []
        self.rows = [screen.row(index) for index in range(screen.lines)]
        self._redraw, self._resized = Redraw(self._history), True
        return text

    def _frame(self, frame: bytes) -> list[str]:
        screen, old = self._screen, self.rows
        if switch := re.match(rb"\x1b\[\?1049[hl]", frame):  # pyte has no alternate screen
            left, self._cleared, self.rows = self._cleared + old, [], [""] * screen.lines
            screen.reset()
            return "\n".join(left).rstrip().splitlines() + self._frame(frame[switch.end() :])
        # pyte trips over codes with parameters that it does not expect, and then starts afresh.
        with contextlib.suppress(Exception):
            self._stream.feed(frame)
        new = self.rows = [
            screen.row(index) if index in screen.dirty else row for index, row in enumerate(old)
        ]
        screen.dirty.clear()
        left, screen.scrolled_off = screen.scrolled_off, []
        if not any(new):
            self._cleared = self._cleared or old
            return left
        cleared, self._cleared = self._cleared, []
        gone = _moved_off(cleared, left + new) if left else _moved_off(cleared or old, new)
        if self._resized and (left or new != old):
            self._resized, drawn = False, "".join(map(letters, left + new))
            gone = [line for line in gone if letters(line) not in drawn]
        return gone + left

    def feed(self, data: bytes) -> str:
        data = self._held + data
        unfinished = _UNFINISHED.search(data, max(0, len(data) - 4096))
        data, self._held = (data[: unfinished.start()], unfinished[0]) if unfinished else (data, b"")
        frames = _FRAME_START.split(_IGNORED.sub(b"", data))
        return "".join(self._resize(frame) + self._text(self._frame(frame)) for frame in frames)

    def settle(self) -> str:
        steady = [line for line in self.rows if line and line in self._steady]
        self._steady = self.rows
        shown = self._shown.copy()
        text = self._text(steady)
        self._shown = shown | Counter(steady)
        return text

    def finish(self) -> str:
        return self._text(self._cleared + self.rows).rstrip("\n")


def _moved_off(old: list[str], new: list[str]) -> list[str]:
    """The lines that a repaint pushed off the top, as opposed to those that it changed in place."""
    if set(old) <= {"", *new}:
        return []
    (old_rows, before), (new_rows, after) = _written(old), _written(new)
    if len(before) > 3 and not set(before) & set(after):
        similar = difflib.SequenceMatcher(None, "".join(before)[:300], "".join(after)[:300]).ratio() > 0.6
        return [] if similar else before
    changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for kind, start, end, _, following in changes[:2]:
        if kind == "delete" and end < len(before) and new_rows[following] < old_rows[end]:
            return old[old_rows[start] : old_rows[end]]
    return []


def _written(rows: list[str]) -> tuple[list[int], list[str]]:
    numbers = [number for number, row in enumerate(rows) if row]
    return numbers, [rows[number] for number in numbers]


def final_screen(data: bytes, size: tuple[int, int]) -> str:
    emulator = Emulator(size)
    emulator.feed(data)
    return "\n".join(emulator.rows)
