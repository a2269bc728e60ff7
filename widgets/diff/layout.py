"""Where comments go among a file's lines."""

from collections.abc import Sequence
from typing import NamedTuple

from agentfactory.core.git.patch import FileDiff, Line
from agentfactory.core.git.review import Comment
from agentfactory.widgets.spans import wrap

_CODE = ("context", "added", "removed")


class CommentRow(NamedTuple):
    """One row of a comment."""

    comment: Comment
    text: str


Row = Line | CommentRow


def lines_of(file: FileDiff) -> list[Line]:
    """The file's lines, after notes on a rename, a mode or binary content. There is always a line to comment on."""
    notes = {
        f"Renamed from {file.old_path}": file.change == "renamed",
        f"Mode {file.mode}": file.mode,
        f"Binary or very large file, {file.change}": file.binary,
    }
    lines = [Line("note", note) for note, holds in notes.items() if holds] + file.lines()
    return lines or [Line("note", "No lines to show")]


def blank_comment(path: str, line: Line) -> Comment:
    """An empty comment on this line. On a hunk's heading or a note, it is a comment on the whole file."""
    if line.kind not in _CODE:
        return Comment(path, "note", 0, "", "")
    return Comment(path, line.kind, line.new or line.old, line.text, "")


def _anchor_index(comment: Comment, lines: Sequence[Line]) -> int:
    """The index of the nearest line that still has the text that was commented on, or -1."""
    removed = comment.kind == "removed"
    places = [
        (abs((line.new or line.old) - comment.number), index)
        for index, line in enumerate(lines)
        if line.text == comment.code and line.kind in _CODE and (line.kind == "removed") == removed
    ]
    return min(places)[1] if places and comment.number else -1


def arrange(lines: Sequence[Line], comments: Sequence[Comment], width: int) -> list[Row]:
    """The lines, with each comment wrapped under its own. A comment whose line has gone comes first."""
    rows: list[Row] = list(lines)
    anchors = [(_anchor_index(each, lines), order, each) for order, each in enumerate(comments)]
    for anchor, _, comment in sorted(anchors, reverse=True):
        was = f"(line {comment.number} has changed) " if anchor < 0 < comment.number else ""
        rows[anchor + 1 : anchor + 1] = [
            CommentRow(comment, row) for row in wrap(was + comment.text, max(width, 10))
        ]
    return rows
