"""The text fields of popups. No cursor blinks, so an open popup costs nothing."""

from typing import Any

from textual.widgets import Input, TextArea


class Line(Input):
    def __init__(self, value: str = "", **options: Any) -> None:
        super().__init__(value, **options)
        self.cursor_blink = False

    def rewrite(self, text: str) -> None:
        self.value, self.cursor_position = text, len(text)


class Editor(TextArea):
    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False

    def rewrite(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)
