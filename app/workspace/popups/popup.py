"""What every popup shares."""

from collections.abc import Awaitable

from textual.containers import Vertical
from textual.content import Content

from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.view import View


class Popup(View):
    """A box over a view. The view behind it keeps updating."""

    DEFAULT_CSS = """
    Popup {
        background: transparent; align: center middle;
        & > .box {
            width: 76; max-width: 96%; height: auto; max-height: 100%; padding: 0 1;
            background: $background; border: round $primary;
            border-title-color: $foreground; border-title-style: bold; border-subtitle-color: $text-muted;
        }
        & > KeyBar { background: $background; }
        Input, Input:focus { border: none; height: 1; padding: 0; background: $background; background-tint: transparent; }
        TextArea, TextArea:focus {
            height: auto; min-height: 3; max-height: 50vh; border: none; padding: 0;
            background: $background; scrollbar-size-vertical: 1;
        }
    }
    """
    SCOPED_CSS = False

    @handles("cancel")
    def do_cancel(self) -> Awaitable[None] | None:
        self.close()
        return None


def box(title: str) -> Vertical:
    frame = Vertical(classes="box")
    frame.border_title = Content(title)
    return frame
