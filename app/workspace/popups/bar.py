"""The `:` bar."""

import re
import shlex
from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from agentfactory.app.workspace.commands import command_line, completion
from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.fields import LineInput
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.state.saved import History
from agentfactory.app.workspace.view import ViewContext
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.suggestions import Suggestions


class CommandBar(Popup):
    DEFAULT_CSS = """
    CommandBar {
        align: left bottom;
        & > .box { width: 100%; max-width: 100%; }
        Horizontal { height: 1; }
        Label { color: $primary; text-style: bold; }
        Input { width: 1fr; }
    }
    """
    SCOPES = (keys.EDITING,)
    OMITS = "newline"
    HINTS = "accept complete earlier cancel"
    LABELS = {"accept": "run"}  # noqa: RUF012

    def __init__(
        self,
        context: ViewContext,
        selected: Session | None,
        history: History,
        run: Callable[[command_line.Invocation, str], Awaitable[None]],
    ) -> None:
        super().__init__(context)
        self._selected, self._history, self._run = selected, history, run
        self.input = LineInput(placeholder="any af command", select_on_focus=False)
        self.suggestions = Suggestions()
        self._head = ""
        self._offered_for: str | None = None

    def compose(self) -> ComposeResult:
        with box("Command" + (f" · on {one_line(self._selected.address)}" if self._selected else "")):
            yield self.suggestions
            yield Horizontal(Label(":"), self.input)
        yield self.key_bar

    def on_mount(self) -> None:
        self.set_focus(self.input)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self.ui.spawn(self._suggest(), only="completion")

    async def _suggest(self) -> None:
        if (line := self.input.value) != self._offered_for:
            head, found = await completion.complete(self.engine, line)
            if self.is_active and line == self.input.value and line != self._offered_for:
                self._head, self._offered_for = head, line
                self.suggestions.offer(found)

    def _take(self, value: str | None) -> None:
        if value is not None:
            word = shlex.quote(value) if re.search(r"""[\s'"\\]""", value) else value
            sole = len(self.suggestions.values) == 1
            finished = sole and not value.endswith("/")
            self.input.rewrite(f"{self._head}{word} " if finished else self._head + word)
            self._offered_for = None if sole else self.input.value

    @handles("complete")
    async def do_complete(self) -> None:
        await self._suggest()
        self._take(self.suggestions.step(1))

    @handles("complete_back")
    def do_complete_back(self) -> None:
        self._take(self.suggestions.step(-1))

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self._take(self.suggestions.pick(message.index))

    @handles("earlier")
    def do_earlier(self) -> None:
        self.input.rewrite(self._history.step(-1, self.input.value))

    @handles("later")
    def do_later(self) -> None:
        self.input.rewrite(self._history.step(1, self.input.value))

    @handles("accept")
    async def do_accept(self) -> None:
        line = self.input.text.strip()
        if line in ("", "q", "quit"):
            self.close()
            return self.ui.request_quit() if line else None
        known = {name for each in self.fleet.sessions.values() for name in (each.id, each.name)}
        try:
            invocation = command_line.parse(line, self._selected, known)
        except AfError as error:
            self._offered_for = self.input.value
            return self.suggestions.show_error(str(error))
        self.close()
        return await self._run(invocation, line)
