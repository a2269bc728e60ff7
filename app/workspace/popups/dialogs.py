"""Small dialogs: a confirmation, one line of text, and the search bar."""

from collections.abc import Awaitable, Callable

import anyio
from textual.app import App, ComposeResult
from textual.content import Content
from textual.widgets import Static

from agentfactory.app.workspace.interfaces import Terminal
from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.fields import LineInput
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.view import ViewContext
from agentfactory.core.text.display import escape_controls


class ConfirmDialog(Popup):
    """Runs `work` on yes.

    The caller binds `work` to its targets first, so that it acts on what the question names.
    """

    DEFAULT_CSS = "ConfirmDialog > .box { width: 60; padding: 1 2; border: round $warning; }"
    SCOPES = (keys.CONFIRMING,)
    HINTS = "yes no"

    def __init__(
        self, context: ViewContext, question: str, detail: str, work: Callable[[], Awaitable[object]]
    ) -> None:
        super().__init__(context)
        self.question, self._detail, self._work = escape_controls(question), escape_controls(detail), work

    def compose(self) -> ComposeResult:
        yes, no = self.keymap.main_key("yes"), self.keymap.main_key("no")
        with box(""):
            yield Static(Content.assemble((self.question, "bold"), (f" {yes}/{no}", "$primary")))
            yield Static(Content.styled(self._detail, "$text-muted"))
        yield self.key_bar

    @handles("yes")
    def do_yes(self) -> None:
        self.close()
        self.ui.spawn(self._work())

    @handles("no")
    def do_no(self) -> None:
        self.close()


class InputDialog(Popup):
    """`answered` gets the text, or None if the user cancels."""

    SCOPES = (keys.EDITING,)
    OMITS = "newline complete complete_back earlier later"
    HINTS = "accept cancel"

    def __init__(
        self,
        context: ViewContext,
        title: str,
        answered: Callable[[str | None], object],
        *,
        question: str = "",
        value: str = "",
        secret: bool = False,
    ) -> None:
        super().__init__(context)
        self._title, self._question, self._answered = title, escape_controls(question), answered
        self.input = LineInput(value, password=secret)

    def compose(self) -> ComposeResult:
        with box(self._title):
            if self._question:
                yield Static(Content(self._question + "\n"))
            yield self.input
        yield self.key_bar

    def on_mount(self) -> None:
        self.set_focus(self.input)

    @handles("accept")
    def do_accept(self) -> None:
        self.close()
        self._answered(self.input.value)

    @handles("cancel")
    def do_cancel(self) -> None:
        self.close()
        self._answered(None)


class SearchBar(InputDialog):
    """A line at the foot of the screen, whose text takes effect as it is typed."""

    DEFAULT_CSS = "SearchBar { align: left bottom; & > .box { width: 100%; max-width: 100%; } }"

    def __init__(
        self, context: ViewContext, title: str, changed: Callable[[str], object], value: str = ""
    ) -> None:
        super().__init__(context, title, lambda text: changed(text or ""), value=value)
        self._changed, self._last = changed, value

    def on_input_changed(self) -> None:
        if self.is_active and self.input.value != self._last:
            self._last = self.input.value
            self._changed(self._last)
            self.ui.redraw()


async def ask_host_question(
    app: App[None], context: ViewContext, terminal: Terminal, question: str, secret: bool
) -> str | None:
    """Asks the user a question from a host, such as whether to trust its key. Returns None if they cancel."""
    answers, done = [], anyio.Event()

    def answered(answer: str | None) -> None:
        answers.append(answer)
        done.set()

    # Wait until the user is not typing elsewhere, so that those keys cannot become the answer.
    while terminal.handed_over or context.forwarder.session or app.focused:
        await anyio.sleep(0.2)
    popup = InputDialog(context, "A host asks", answered, question=question, secret=secret)
    app.call_later(app.push_screen, popup)
    try:
        await done.wait()
    finally:
        app.call_later(popup.close)
    return answers[0]
