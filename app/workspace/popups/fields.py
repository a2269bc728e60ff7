"""The text fields of popups. Their cursors do not blink, so that an idle popup causes no repainting."""

from typing import Any

from textual import events
from textual.widgets import Input, TextArea

LINE_BREAK = "⏎"  # stands for a newline in a single-line field


class LineInput(Input):
    def __init__(self, value: str = "", **options: Any) -> None:
        super().__init__(value, **options)
        self.cursor_blink = False

    @property
    def text(self) -> str:
        return self.value.replace(LINE_BREAK, "\n")

    def rewrite(self, text: str) -> None:
        self.value, self.cursor_position = text.replace("\n", LINE_BREAK), len(text)

    def on_paste(self, event: events.Paste) -> None:
        # Input, whose handler runs next, would keep only the first line.
        event.text = LINE_BREAK.join(event.text.splitlines())


class Editor(TextArea):
    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False

    def rewrite(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)
