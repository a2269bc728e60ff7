"""The list of changed files."""

from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from agentfactory.core.git.patch import FileDiff
from agentfactory.core.git.review import Comment
from agentfactory.core.text.display import counted, one_line
from agentfactory.widgets.diff.frame import DiffList
from agentfactory.widgets.menu import Entry
from agentfactory.widgets.spans import width_of

_LETTERS = {
    "added": ("A ", "green"),
    "deleted": ("D ", "red"),
    "modified": ("M ", "muted"),
    "renamed": ("R ", "muted"),
}


def _end_of(path: str, room: int) -> str:
    """Shortens a path from the start, since the file's name matters more than its folders."""
    if cell_len(path) <= room:
        return path
    path = path[-room:]
    while path and cell_len(path) >= room:
        path = path[1:]
    return "…" + path


class FileList(DiffList):
    files: Sequence[FileDiff] = ()
    comments: Sequence[Comment] = ()

    def show_files(self, files: Sequence[FileDiff], comments: Sequence[Comment]) -> None:
        """Shows the files, and keeps the cursor on the same path."""
        if files is self.files and comments is self.comments:
            return
        path = self.files[self.cursor].path if self.files else ""
        self.files, self.comments, self.count = files, comments, len(files)
        self._comment_counts = Counter(comment.path for comment in comments)
        self.border_title = Content.assemble(
            f"{counted(len(files), 'file')} ",
            (f"+{sum(file.added for file in files):,} ", "not bold $success"),
            (f"-{sum(file.removed for file in files):,}", "not bold $error"),
        )
        self.move_to(next((index for index, file in enumerate(files) if file.path == path), 0))

    def entry(self, index: int) -> Entry:
        file = self.files[index]
        notes = (
            (self._comment_counts[file.path], f" ●{self._comment_counts[file.path]}", "amber"),
            (file.binary, " binary", "muted"),
            (file.added, f" +{file.added}", "green"),
            (file.removed, f" -{file.removed}", "red"),
        )
        right = [(text, role) for present, text, role in notes if present]
        path = _end_of(one_line(file.path, 4096), max(1, self.size.width - 5 - width_of(right)))
        folder, slash, name = path.rpartition("/")
        return [([_LETTERS[file.change], (folder + slash, "muted"), (name, "")], right)]
