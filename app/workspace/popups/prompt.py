"""The box in which a prompt is written."""

from collections.abc import Callable

from textual.app import ComposeResult

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.fields import Editor
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.state.saved import History
from agentfactory.app.workspace.view import ViewContext
from agentfactory.core.input import delivery
from agentfactory.core.model.session import Session


class PromptBox(Popup):
    """Cancelled or refused text is kept as a draft, which the box shows when it next opens for the same sessions."""

    DEFAULT_CSS = """
    PromptBox {
        align: center bottom;
        & > .box { width: 100; }
    }
    """
    SCOPES = (keys.EDITING,)
    OMITS = "complete complete_back"
    HINTS = "accept newline earlier cancel"
    LABELS = {"accept": "send"}  # noqa: RUF012

    def __init__(
        self,
        context: ViewContext,
        heading: str,
        sessions: list[Session],
        history: History,
        drafts: dict[str, str],
        send: Callable[[str], object],
    ) -> None:
        super().__init__(context)
        self._history, self._drafts, self._send = history, drafts, send
        self._draft_name = " ".join(each.id for each in sessions)
        self.heading = heading
        self.editor = Editor()

    def compose(self) -> ComposeResult:
        with box(self.heading):
            yield self.editor
        yield self.key_bar

    def on_mount(self) -> None:
        self.editor.rewrite(self._drafts.pop(self._draft_name, ""))
        self.set_focus(self.editor)

    @handles("newline")
    def do_newline(self) -> None:
        self.editor.insert("\n")

    @handles("earlier")
    def do_earlier(self) -> None:
        if self.editor.navigator.is_first_wrapped_line(self.editor.cursor_location):
            self.editor.rewrite(self._history.step(-1, self.editor.text))
        else:
            self.editor.action_cursor_up()

    @handles("later")
    def do_later(self) -> None:
        if self.editor.navigator.is_last_wrapped_line(self.editor.cursor_location):
            self.editor.rewrite(self._history.step(1, self.editor.text))
        else:
            self.editor.action_cursor_down()

    @handles("cancel")
    def do_cancel(self) -> None:
        self._drafts[self._draft_name] = self.editor.text
        self.close()

    @handles("accept")
    def do_accept(self) -> None:
        text = self.editor.text
        if not text.strip():
            return
        delivery.check_size(text)
        self.close()
        self._send(text)
