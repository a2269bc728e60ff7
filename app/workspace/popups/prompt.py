"""The box in which a prompt is written."""

from collections.abc import Callable

from textual.app import ComposeResult

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.popups.fields import Editor
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.state.memory import History
from agentfactory.core.input import delivery
from agentfactory.core.model.session import Session


class PromptBox(Popup):
    """Text is never lost: what is cancelled or refused is here again next time, and what is sent is history."""

    DEFAULT_CSS = """
    PromptBox {
        align: center bottom;
        & > .box { width: 100; }
    }
    """
    SCOPES = (keys.EDITING,)
    HINTS = "accept newline earlier cancel"
    LABELS = {"accept": "send"}  # noqa: RUF012

    def __init__(
        self, heading: str, sessions: list[Session], history: History, send: Callable[[str], object]
    ) -> None:
        super().__init__()
        self._history, self._send = history, send
        self._draft_name = " ".join(each.id for each in sessions)
        self.heading = heading
        self.editor = Editor()

    def compose(self) -> ComposeResult:
        with box(self.heading):
            yield self.editor
        yield self.key_bar

    def on_mount(self) -> None:
        self.editor.rewrite(self.app.actions.drafts.pop(self._draft_name, ""))
        self.set_focus(self.editor)

    def do_newline(self) -> None:
        self.editor.insert("\n")

    def do_earlier(self) -> None:
        if self.editor.navigator.is_first_wrapped_line(self.editor.cursor_location):
            self.editor.rewrite(self._history.step(-1, self.editor.text))
        else:
            self.editor.action_cursor_up()

    def do_later(self) -> None:
        if self.editor.navigator.is_last_wrapped_line(self.editor.cursor_location):
            self.editor.rewrite(self._history.step(1, self.editor.text))
        else:
            self.editor.action_cursor_down()

    def do_cancel(self) -> None:
        self.app.actions.drafts[self._draft_name] = self.editor.text
        self.close()

    def do_accept(self) -> None:
        text = self.editor.text
        if not text.strip():
            return
        delivery.check_size(text)
        self.close()
        self._send(text)
