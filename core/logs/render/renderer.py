"""Turns a raw log into readable text, block by block.

Output that only ever writes on its own line takes a quick path. Output that moves the cursor between
lines goes through a terminal emulator.
"""

from typing import TYPE_CHECKING

from agentfactory.core.logs.render.codes import MOVE, RESIZE, STYLE
from agentfactory.core.logs.render.lines import readable

if TYPE_CHECKING:
    from agentfactory.core.logs.render.emulator import Emulator

_LONGEST_LINE = 1 << 20


class LogRenderer:
    """Every method returns UTF-8 with no control codes but newlines and tabs."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._held = b""  # the line that is still being written
        self._emulator: Emulator | None = None

    def _plain(self, data: bytes) -> bytes:
        if sizes := RESIZE.findall(data):
            self._size = (int(sizes[-1][1]), int(sizes[-1][0]))
        return readable(data)

    def feed(self, data: bytes) -> bytes:
        """The lines that can no longer change."""
        data, self._held = STYLE.sub(b"", self._held + data), b""
        before = b""
        if not self._emulator and (move := MOVE.search(data)):
            from agentfactory.core.logs.render.emulator import Emulator

            # The cursor can move up over the last screenful of lines, so only those go to the emulator.
            lines = data[: move.start()].rsplit(b"\n", self._size[1])
            if len(lines) > self._size[1]:
                before, data = self._plain(lines[0] + b"\n"), data[len(lines[0]) + 1 :]
            self._emulator = Emulator(self._size)
        elif self._emulator and not MOVE.search(data) and data.count(b"\n") > 5 * self._size[1]:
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
        rest = self._emulator.finish().encode() if self._emulator else readable(self._held)
        self._emulator, self._held = None, b""
        return rest + b"\n" if rest and not rest.endswith(b"\n") else rest
