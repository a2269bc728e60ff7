"""One file's hunks, with their comments."""

from collections.abc import Sequence

from textual.content import Content

from agentfactory.core.git.patch import FileDiff, Line
from agentfactory.core.git.review import Comment
from agentfactory.core.text.display import escape_controls, one_line
from agentfactory.widgets.diff.frame import DiffList
from agentfactory.widgets.diff.layout import CommentRow, Row, arrange, blank_comment, lines_of
from agentfactory.widgets.diff.syntax import tokens
from agentfactory.widgets.menu import Entry
from agentfactory.widgets.spans import Span, justify

_SIGNS = {"added": ("+ ", "green"), "removed": ("- ", "red")}
_TWO_NUMBERS_FROM = 80  # columns
_SLACK = 1000  # characters coloured beyond the right edge; a minified file is one line of megabytes


class Hunks(DiffList):
    file: FileDiff | None = None
    items: Sequence[Row] = ()
    _lines: Sequence[Line] = ()
    _comments: Sequence[Comment] = ()
    _shift = 0
    _digits = 3

    def show_file(self, file: FileDiff | None, comments: Sequence[Comment]) -> None:
        """The cursor stays where it is unless this is another file."""
        own = [each for each in comments if file and each.path == file.path]
        if file is self.file and own == self._comments:
            return
        if file is not self.file:
            self.border_title = Content(one_line(file.path, 4096) if file else "")
            if not (file and self.file and file.path == self.file.path):
                self.cursor = self._shift = 0
            self.file, self._lines = file, lines_of(file) if file else ()
            highest = max((max(each.old, each.new) for each in self._lines[-200:]), default=0)
            self._digits = max(3, len(str(highest)))
        self._comments = own
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        self.items = arrange(self._lines, self._comments, self._room - 2)
        self.count = len(self.items)
        self.step(0)

    def comment_here(self) -> Comment | None:
        """The comment at the cursor, or one with no text yet."""
        if not self.file:
            return None
        item, *below = self.items[self.cursor : self.cursor + 2]
        if isinstance(item, CommentRow):
            return item.comment
        if below and isinstance(below[0], CommentRow):
            return below[0].comment
        return blank_comment(self.file.path, item)

    def to_hunk(self, direction: int) -> bool:
        """Moves to the next or the previous hunk. Returns False if there is none."""
        for index in range(self.cursor + direction, self.count if direction > 0 else -1, direction):
            if isinstance(item := self.items[index], Line) and item.kind == "hunk":
                self.scroll_to_entry(index)
                self.move_to(index)
                return True
        return False

    def to_last_hunk(self) -> None:
        self.cursor = self.count
        if not self.to_hunk(-1):
            self.move_to(0)

    def pan(self, columns: int) -> None:
        longest = max((len(self.items[index].text.expandtabs(4)) for index in self.in_view), default=0)
        self._shift = max(0, min(self._shift + columns, longest - 8))
        self.redraw()

    def _numbers(self, old: int, new: int) -> str:
        shown = (old, new) if self.size.width >= _TWO_NUMBERS_FROM else (new or old,)
        return "".join(f"{number or '':>{self._digits}} " for number in shown)

    @property
    def _room(self) -> int:
        """The columns left for code, after the line numbers and the margins."""
        return max(0, self.size.width - len(self._numbers(0, 0)) - 3)

    def _code(self, line: Line) -> list[Span]:
        assert self.file
        text = escape_controls(line.text[: self._shift + self._room + _SLACK]).expandtabs(4)
        spans, hidden = [], self._shift
        for piece, role in tokens(self.file.path, text):
            spans.append((piece[hidden:], role))
            hidden = max(0, hidden - len(piece))
        return spans

    def entry(self, index: int) -> Entry:
        item, on_cursor = self.items[index], index == self.cursor
        if isinstance(item, CommentRow):
            background, body = "on comment", [("┃ ", "amber"), (item.text, "")]
        elif item.kind in ("hunk", "note"):
            background, body = "", [(f"  {one_line(item.text, 1000)}", "italic muted")]
        else:
            background = f"on {item.kind}" if item.kind in _SIGNS else ""
            body = [_SIGNS.get(item.kind, ("  ", "")), *self._code(item)]
        numbers = self._numbers(item.old, item.new) if isinstance(item, Line) else self._numbers(0, 0)
        gutter = (numbers, "bold" if on_cursor else "muted")
        return [([gutter, *justify(body, [], self._room, background)], [])]
