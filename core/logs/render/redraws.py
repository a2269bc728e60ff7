"""Recognises what a program draws again after a resize, however it is wrapped the second time."""

import re
from collections import Counter
from collections.abc import Collection

_NEWS = 30  # this many new lines in a row mean that it has finished
_TELLING = 20  # a line with fewer letters could be anywhere, so it counts only where the last one ended


def letters(line: str) -> str:
    """A line's letters and digits, which stay the same however it is wrapped or framed."""
    return re.sub(r"[\s─-▟]+", "", line)


class Redraw:
    def __init__(self, earlier: Collection[str] = ()) -> None:
        self._lines = Counter(line for line in earlier if line)
        self._text = "".join(map(letters, earlier))
        self._place = 0
        self._news = 0

    @property
    def under_way(self) -> bool:
        return bool(self._lines) and self._news < _NEWS

    def unseen_part(self, line: str) -> str:
        """The part of a line that is new. Call it with each line that is not blank, in order."""
        if not self.under_way:
            return line
        wanted, same = letters(line), self._lines[line] > 0
        self._lines[line] -= 1
        found = self._find(wanted)
        if found >= 0:
            self._place = found + len(wanted)
        if same or found >= 0:
            self._news = 0
            return ""
        self._news += 1
        rest = self._text[self._place : self._place + len(wanted)]
        if not (self._place and rest and wanted.startswith(rest)):
            return line
        # The line begins with the last that was given out, and goes on beyond it.
        self._place = len(self._text)
        return line[next(end for end in range(len(line)) if letters(line[:end]) == rest) :].lstrip()

    def _find(self, wanted: str) -> int:
        if len(wanted) >= _TELLING:
            return self._text.find(wanted, self._place)
        return self._place if wanted and self._text.startswith(wanted, self._place) else -1
