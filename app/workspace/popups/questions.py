"""Small questions: yes or no, and one line of text."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import anyio
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.popups.fields import Line
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.core.text.display import escape_controls

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace


class Confirm(Popup):
    """`work` is settled before the question is asked, so it acts on what the question names."""

    DEFAULT_CSS = "Confirm > .box { width: 60; padding: 1 2; border: round $warning; }"
    SCOPES = (keys.CONFIRMING,)
    HINTS = "yes no"

    def __init__(self, question: str, detail: str, work: Callable[[], Awaitable[object]]) -> None:
        super().__init__()
        self.question, self._detail, self._work = escape_controls(question), escape_controls(detail), work

    def compose(self) -> ComposeResult:
        yes, no = self.app.keymap.first("yes"), self.app.keymap.first("no")
        with box(""):
            yield Static(Content.assemble((self.question, "bold"), (f" {yes}/{no}", "$primary")))
            yield Static(Content.styled(self._detail, "$text-muted"))
        yield self.key_bar

    def do_yes(self) -> None:
        self.close()
        self.app.spawn(self._work())

    def do_no(self) -> None:
        self.close()


class Ask(Popup):
    """`answered` gets the text, or None if the user cancels."""

    SCOPES = (keys.EDITING,)
    HINTS = "accept cancel"

    def __init__(
        self,
        title: str,
        answered: Callable[[str | None], object],
        *,
        question: str = "",
        value: str = "",
        secret: bool = False,
    ) -> None:
        super().__init__()
        self._title, self._question, self._answered = title, escape_controls(question), answered
        self.input = Line(value, password=secret)

    def compose(self) -> ComposeResult:
        with box(self._title):
            if self._question:
                yield Static(Content(self._question + "\n"))
            yield self.input
        yield self.key_bar

    def on_mount(self) -> None:
        self.set_focus(self.input)

    def do_accept(self) -> None:
        self.close()
        self._answered(self.input.value)

    def do_cancel(self) -> None:
        self.close()
        self._answered(None)


class Seek(Ask):
    """A line at the foot of the screen, whose text takes effect as it is typed."""

    DEFAULT_CSS = "Seek { align: left bottom; & > .box { width: 100%; max-width: 100%; } }"

    def __init__(self, title: str, changed: Callable[[str], object], value: str = "") -> None:
        super().__init__(title, lambda text: changed(text or ""), value=value)
        self._changed, self._last = changed, value

    def on_input_changed(self) -> None:
        if self.is_active and self.input.value != self._last:
            self._last = self.input.value
            self._changed(self._last)
            self.app.redraw()


async def ask_for_host(app: "Workspace", question: str, secret: bool) -> str | None:
    """A host's question, such as whether to trust its key."""
    answers, done = [], anyio.Event()

    def answered(answer: str | None) -> None:
        answers.append(answer)
        done.set()

    # Keys that were meant for an agent or a prompt must not go to a host.
    while app.away or app.typist.session or app.focused:
        await anyio.sleep(0.2)
    popup = Ask("A host asks", answered, question=question, secret=secret)
    app.call_later(app.push_screen, popup)
    try:
        await done.wait()
    finally:
        app.call_later(popup.close)
    return answers[0]
