"""Turns a raw log into readable text, block by block.

Output that only ever writes on its own line takes a quick path. Output that moves the cursor between
lines goes through a terminal emulator.
"""

import re
from typing import TYPE_CHECKING

from agentfactory.core.status.terminal import strip_escapes
from agentfactory.core.text import inert

if TYPE_CHECKING:
    from agentfactory.core.transcript.emulator import Emulator

_MOVES = re.compile(rb"\x1b(?:\[[0-9;]*[AFHfd]|\[\?1049h|M)")
RESIZE = re.compile(rb"\x1b\[8;([1-9]\d{0,2});([1-9]\d{0,2})t")
_IN_LINE = re.compile(rb"(\r|\x08|\x1b\[\d{0,4}[KGCD])")
_OVERWRITTEN = re.compile(rb"^.*?(?:\r|\x08|\x1b\[\d{0,4}[KGCD]).*$", re.M)
_SILENT = bytes(code for code in (*range(32), 127) if code not in b"\t\n")
_LONGEST_LINE = 1 << 20


def moves_cursor(data: bytes) -> bool:
    return bool(_MOVES.search(data))


def _resolve(found: re.Match[bytes]) -> bytes:
    """What one line shows after its carriage returns, backspaces and erasures."""
    shown, column = "", 0
    for index, piece in enumerate(_IN_LINE.split(found[0])):
        if index % 2 == 0:
            if text := strip_escapes(piece).translate(None, _SILENT).decode(errors="replace"):
                shown = shown[:column].ljust(column) + text + shown[column + len(text) :]
                column += len(text)
        elif piece.endswith(b"K"):
            shown = (
                shown[:column]
                if int(piece[2:-1] or 0) == 0
                else " " * column + shown[column:] * (piece[2:-1] == b"1")
            )
        else:
            count = int(piece[2:-1] or 1)
            moves = {
                b"\r": 0,
                b"\x08": column - 1,
                b"G": count - 1,
                b"C": column + count,
                b"D": column - count,
            }
            column = max(0, moves[piece[-1:]])
    return shown.rstrip(" ").encode()


def _plain(data: bytes) -> bytes:
    data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
    if _IN_LINE.search(data):
        data = _OVERWRITTEN.sub(_resolve, data)
    if b"\x1b" in data:
        data = strip_escapes(data)
    data = data.translate(None, _SILENT)
    return data if data.isascii() else inert(data.decode(errors="replace")).encode()


class Transcript:
    """Every method returns UTF-8 with no control codes but newlines and tabs."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._held = b""  # the line that is still being written
        self._emulator: Emulator | None = None

    def _plain(self, data: bytes) -> bytes:
        if b"\x1b[8;" in data and (sizes := RESIZE.findall(data)):
            self._size = (int(sizes[-1][1]), int(sizes[-1][0]))
        return _plain(data)

    def feed(self, data: bytes) -> bytes:
        """The lines that can no longer change."""
        data, self._held = self._held + data, b""
        before = b""
        if not self._emulator and (move := _MOVES.search(data)):
            from agentfactory.core.transcript.emulator import Emulator

            # The move may go back over the last screenful, but no further.
            lines = data[: move.start()].rsplit(b"\n", self._size[1])
            if len(lines) > self._size[1]:
                before, data = self._plain(lines[0] + b"\n"), data[len(lines[0]) + 1 :]
            self._emulator = Emulator(self._size)
        elif self._emulator and not moves_cursor(data) and data.count(b"\n") > 5 * self._size[1]:
            before = self.finish()
        if self._emulator:
            return before + self._emulator.feed(data).encode()
        end = data.rfind(b"\n") + 1
        if len(data) - end > _LONGEST_LINE:
            end = len(data)
        self._held = data[end:]
        return before + self._plain(data[:end])

    def settle(self) -> bytes:
        """For a follower: the lines still on screen that have not changed since the last call."""
        return self._emulator.settle().encode() if self._emulator else b""

    def finish(self) -> bytes:
        rest = self._emulator.finish().encode() if self._emulator else _plain(self._held)
        self._emulator, self._held = None, b""
        return rest + b"\n" if rest and not rest.endswith(b"\n") else rest
