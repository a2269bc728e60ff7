"""The list of changed files."""

from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip

from agentfactory.core.patch import FileDiff
from agentfactory.core.review import Comment
from agentfactory.core.text import one_line
from agentfactory.widgets.diff.cursor import CursorRows

_LETTERS = {
    "added": ("A", "plus"),
    "deleted": ("D", "minus"),
    "modified": ("M", "muted"),
    "renamed": ("R", "muted"),
}


def _end_of(path: str, room: int) -> str:
    """A file's name says more than its folders, so the start gives way."""
    if cell_len(path) <= room:
        return path
    path = path[-room:]
    while path and cell_len(path) >= room:
        path = path[1:]
    return "…" + path


class FileList(CursorRows, inherit_bindings=False):
    files: Sequence[FileDiff] = ()
    comments: Sequence[Comment] = ()

    def show(self, files: Sequence[FileDiff], comments: Sequence[Comment]) -> None:
        """The cursor stays on its file."""
        if files is self.files and comments is self.comments:
            return
        path = self.files[self.cursor].path if self.files else ""
        self.cursor = next((index for index, file in enumerate(files) if file.path == path), 0)
        self.files, self.comments = files, comments
        self._remarks = Counter(comment.path for comment in comments)
        self.border_title = Content.assemble(
            f"{len(files):,} file{'s' * (len(files) != 1)} ",
            (f"+{sum(file.added for file in files):,} ", "not bold $success"),
            (f"-{sum(file.removed for file in files):,}", "not bold $error"),
        )
        self.set_count(len(files))

    def draw(self, row: int, width: int) -> Strip:
        file = self.files[row]
        letter, colour = _LETTERS[file.change]
        notes = (
            (self._remarks[file.path], f" ●{self._remarks[file.path]}", "remark"),
            (file.binary, " binary", "muted"),
            (file.added, f" +{file.added}", "plus"),
            (file.removed, f" -{file.removed}", "minus"),
        )
        right = [Segment(text, self.ink(name)) for present, text, name in notes if present]
        room = max(1, width - 4 - sum(each.cell_length for each in right))
        path = _end_of(one_line(file.path, 4096), room)
        folder, slash, name = path.rpartition("/")
        return Strip(
            [
                Segment(f" {letter} ", self.ink(colour)),
                Segment(folder + slash, self.ink("muted")),
                Segment(name + " " * (room - cell_len(path))),
                *right,
            ]
        )
