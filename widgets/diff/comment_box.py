"""Where a comment is written."""

from textual import events
from textual.message import Message
from textual.widgets import TextArea

from agentfactory.core.patch import Comment


class CommentBox(TextArea):
    DEFAULT_CSS = """
    CommentBox, CommentBox:focus {
        height: auto;
        min-height: 3;
        max-height: 10;
        padding: 0 1;
        background: $background;
        border: round $warning;
        border-title-color: $text-warning;
        border-subtitle-color: $foreground 55%;
    }
    """

    class Finished(Message):
        pass

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False, placeholder="What should change here?")
        self.cursor_blink = self.display = False
        self.border_subtitle = "enter done · ctrl+j new line"

    def edit_comment(self, comment: Comment) -> None:
        self.border_title = f"Comment on line {comment.number}" if comment.number else "Comment on the file"
        self.load_text(comment.text)
        self.move_cursor(self.document.end)
        self.display, self.read_only = True, False
        self.screen.set_focus(self)

    def on_blur(self) -> None:
        # A click elsewhere ends the comment; a switch to another window does not.
        if self.display and self.app.app_focus:
            self.post_message(self.Finished())

    async def _on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "escape", "tab", "ctrl+j", "shift+enter"):
            event.stop()
            event.prevent_default()
            if event.key in ("ctrl+j", "shift+enter"):
                self.insert("\n")
            else:
                self.read_only = True
                self.post_message(self.Finished())
