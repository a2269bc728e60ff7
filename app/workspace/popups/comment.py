"""The box in which a comment on a diff is written."""

from collections.abc import Awaitable, Callable

from msgspec import structs
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.popups.fields import Editor
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.core.git.review import Comment
from agentfactory.core.text.display import one_line


class CommentBox(Popup):
    """The text is saved as it is typed, so every way of leaving keeps it. `save` gets the old and the new."""

    DEFAULT_CSS = """
    CommentBox {
        align: center bottom;
        & > .box { width: 100%; max-width: 100%; border: round $warning; }
        Static { height: 1; color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    SCOPES = (keys.EDITING,)
    HINTS = "newline accept"
    LABELS = {"accept": "done"}  # noqa: RUF012

    def __init__(self, comment: Comment, save: Callable[[Comment, Comment], Awaitable[object]]) -> None:
        super().__init__()
        self._comment, self._save = comment, save
        self.editor = Editor()

    def compose(self) -> ComposeResult:
        comment = self._comment
        with box(f"Comment on {one_line(comment.place)}"):
            if comment.code.strip():
                yield Static(Content(one_line(comment.code)))
            yield self.editor
        yield self.key_bar

    def on_mount(self) -> None:
        self.editor.rewrite(self._comment.text)
        self.set_focus(self.editor)

    async def _keep(self) -> None:
        old, self._comment = self._comment, structs.replace(self._comment, text=self.editor.text.strip())
        if self._comment != old:
            await self._save(old, self._comment)

    async def on_text_area_changed(self) -> None:
        with self.app.reporting():
            await self._keep()

    def do_newline(self) -> None:
        self.editor.insert("\n")

    async def do_accept(self) -> None:
        await self._keep()
        self.close()

    async def do_cancel(self) -> None:
        await self.do_accept()
