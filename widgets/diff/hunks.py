"""One file's hunks, with their comments."""

from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.strip import Strip

from agentfactory.core.patch import FileDiff, Line
from agentfactory.core.review import Comment
from agentfactory.core.text import inert, one_line
from agentfactory.widgets.diff.cursor import CursorRows
from agentfactory.widgets.diff.layout import Remark, Row, arrange, blank_comment, lines_of
from agentfactory.widgets.diff.syntax import tokens

_SIGNS = {"added": ("+", "plus"), "removed": ("-", "minus")}
_TWO_NUMBERS_FROM = 80  # columns
_SLACK = 1000  # characters drawn beyond the right edge; a minified file is one line of megabytes


class Hunks(CursorRows, inherit_bindings=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        *("diff--added", "diff--removed", "diff--hunk", "diff--comment"),
        *("diff--keyword", "diff--string", "diff--number", "diff--name"),
    }
    DEFAULT_CSS = """
    Hunks {
        & > .diff--added { background: $success 12%; }
        & > .diff--removed { background: $error 12%; }
        & > .diff--hunk { background: $foreground 4%; }
        & > .diff--comment { background: $warning 14%; }
        & > .diff--keyword { color: $accent; }
        & > .diff--string { color: $success; }
        & > .diff--number { color: $warning; }
        & > .diff--name { color: $secondary; }
    }
    """

    file: FileDiff | None = None
    rows: Sequence[Row] = ()
    _lines: Sequence[Line] = ()
    _comments: Sequence[Comment] = ()
    _shift = 0
    _digits = 3

    def show(self, file: FileDiff | None, comments: Sequence[Comment]) -> None:
        """The cursor stays where it is unless this is another file."""
        own = [each for each in comments if file and each.path == file.path]
        if file is self.file and own == self._comments:
            return
        if file is not self.file:
            self.border_title = Content(one_line(file.path, 4096) if file else "")
            if not (file and self.file and file.path == self.file.path):
                self.cursor = self._shift = 0
                self.scroll_to(y=0, animate=False, immediate=True, force=True)
            self.file, self._lines = file, lines_of(file) if file else ()
            self._digits = max(
                3, len(str(max((max(each.old, each.new) for each in self._lines[-200:]), default=0)))
            )
        self._comments = own
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        self.rows = arrange(self._lines, self._comments, self.size.width - len(self._numbers(0, 0)) - 5)
        self.set_count(len(self.rows))

    def comment_here(self) -> Comment | None:
        """The comment at the cursor, or one with no text yet."""
        if not self.file:
            return None
        row, *below = self.rows[self.cursor : self.cursor + 2]
        if isinstance(row, Remark):
            return row.comment
        return (
            below[0].comment if below and isinstance(below[0], Remark) else blank_comment(self.file.path, row)
        )

    def to_hunk(self, direction: int) -> bool:
        """False if there is no other hunk that way."""
        for index in range(self.cursor + direction, self.count if direction > 0 else -1, direction):
            if isinstance(row := self.rows[index], Line) and row.kind == "hunk":
                self.move_to(index, top=True)
                return True
        return False

    def to_last_hunk(self) -> None:
        self.cursor = self.count
        if not self.to_hunk(-1):
            self.move_to(0)

    def pan(self, columns: int) -> None:
        in_sight = self.rows[self.scroll_offset.y : self.scroll_offset.y + self.size.height]
        longest = max((len(row.text.expandtabs(4)) for row in in_sight), default=0)
        self._shift = max(0, min(self._shift + columns, longest - 8))
        self.refresh()

    def _numbers(self, old: int, new: int) -> str:
        shown = (old, new) if self.size.width >= _TWO_NUMBERS_FROM else (new or old,)
        return "".join(f"{number or '':>{self._digits}} " for number in shown)

    def _code(self, line: Line, width: int) -> Strip:
        assert self.file
        text = inert(line.text[: self._shift + width + _SLACK]).expandtabs(4)
        pieces = [
            Segment(piece, self.ink(name) if name else None) for piece, name in tokens(self.file.path, text)
        ]
        return Strip(pieces).crop(self._shift, self._shift + width)

    def draw(self, row: int, width: int) -> Strip:
        item, on_cursor = self.rows[row], row == self.cursor
        numbers = self._numbers(item.old, item.new) if isinstance(item, Line) else self._numbers(0, 0)
        edge = Segment("▌" if on_cursor else " ", self.ink("keyword"))
        gutter = [edge, Segment(numbers, Style(bold=True) if on_cursor else self.ink("muted"))]
        room = max(0, width - len(numbers) - 1)
        if isinstance(item, Remark):
            paper, body = "comment", Strip([Segment("┃ ", self.ink("remark")), Segment(item.text)])
        elif item.kind in ("hunk", "note"):
            paper, body = (
                "hunk",
                Strip([Segment("  " + inert(item.text).expandtabs(1).replace("\n", " "), self.ink("muted"))]),
            )
        else:
            sign, colour = _SIGNS.get(item.kind, (" ", "muted"))
            paper = item.kind if item.kind in _SIGNS else ""
            body = Strip([Segment(f"{sign} ", self.ink(colour)), *self._code(item, room)])
        body = body.adjust_cell_length(room, Style())
        return Strip([*gutter, *(body.apply_style(self.paper(paper)) if paper and not on_cursor else body)])
