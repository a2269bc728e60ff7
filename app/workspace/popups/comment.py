"""The box in which a comment on a diff is written."""

from collections.abc import Awaitable, Callable

from msgspec import structs
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.fields import Editor
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.view import ViewContext
from agentfactory.core.git.review import Comment
from agentfactory.core.text.display import one_line


class CommentBox(Popup):
    """Saves the text as it is typed, so that it survives any way of leaving.

    `save` gets the old and the new comment.
    """

    DEFAULT_CSS = """
    CommentBox {
        align: center bottom;
        & > .box { width: 100%; max-width: 100%; border: round $warning; }
        Static { height: 1; color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    SCOPES = (keys.EDITING,)
    OMITS = "complete complete_back earlier later"
    HINTS = "newline accept"
    LABELS = {"accept": "done"}  # noqa: RUF012

    def __init__(
        self, context: ViewContext, comment: Comment, save: Callable[[Comment, Comment], Awaitable[object]]
    ) -> None:
        super().__init__(context)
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
        with self.ui.reporting():
            await self._keep()

    @handles("newline")
    def do_newline(self) -> None:
        self.editor.insert("\n")

    @handles("accept")
    async def do_accept(self) -> None:
        await self._keep()
        self.close()

    @handles("cancel")
    async def do_cancel(self) -> None:
        await self.do_accept()
