"""The `:` bar."""

import re
import shlex

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from agentfactory.app.workspace.commands import completing, orders
from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.popups.fields import Line
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.state.memory import History
from agentfactory.app.workspace.views.result import Result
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
    HINTS = "accept complete earlier cancel"
    LABELS = {"accept": "run"}  # noqa: RUF012

    def __init__(self, selected: Session | None, history: History) -> None:
        super().__init__()
        self._selected, self._history = selected, history
        self.input = Line(placeholder="any af command", select_on_focus=False)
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
        self.app.spawn(self._suggest(), only="completion")

    async def _suggest(self) -> None:
        if (line := self.input.value) != self._offered_for:
            head, found = await completing.complete(self.app.engine, line)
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

    async def do_complete(self) -> None:
        await self._suggest()
        self._take(self.suggestions.step(1))

    def do_complete_back(self) -> None:
        self._take(self.suggestions.step(-1))

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self._take(self.suggestions.pick(message.index))

    def do_earlier(self) -> None:
        self.input.rewrite(self._history.step(-1, self.input.value))

    def do_later(self) -> None:
        self.input.rewrite(self._history.step(1, self.input.value))

    async def do_accept(self) -> None:
        app, line = self.app, self.input.text.strip()
        if line in ("", "q", "quit"):
            self.close()
            return app.leave() if line else None
        known = {name for each in app.fleet.sessions.values() for name in (each.id, each.name)}
        try:
            order = orders.read(line, self._selected, known)
        except AfError as error:
            self._offered_for = self.input.value
            return self.suggestions.complain(str(error))
        self.close()
        if order.has_text:
            return await app.push_screen(Result(order, typed=line))
        app.spawn(app.memory.remember("command", orders.for_history(line)))
        return await app.push_screen(Result(order, ask=order.command.destructive))
