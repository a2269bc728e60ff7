"""The `:` bar, and the view of a command's result."""

import shlex

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from agentfactory.app.workspace import commands, keys
from agentfactory.app.workspace.actions import roll_call
from agentfactory.app.workspace.commands import Order, Output
from agentfactory.app.workspace.memory import History
from agentfactory.app.workspace.popups import Confirm, box
from agentfactory.app.workspace.reader import Reader
from agentfactory.app.workspace.view import Popup
from agentfactory.core.errors import AfError
from agentfactory.core.model import Session
from agentfactory.core.text import one_line
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.pager import split_lines
from agentfactory.widgets.rows import wrap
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
        self.input = Input(placeholder="any af command", select_on_focus=False)
        self.input.cursor_blink = False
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
            head, found = await commands.complete(self.app.engine, line)
            if self.is_active and line == self.input.value and line != self._offered_for:
                self._head, self._offered_for = head, line
                self.suggestions.offer(found)

    def _write(self, line: str) -> None:
        self.input.value, self.input.cursor_position = line, len(line)

    def _take(self, value: str | None) -> None:
        if value is not None:
            word = value if value.replace("~", "a").isprintable() and " " not in value else shlex.quote(value)
            sole = len(self.suggestions.values) == 1
            self._write(self._head + word + " " * (sole and not value.endswith("/")))
            self._offered_for = None if sole else self.input.value

    async def do_complete(self) -> None:
        await self._suggest()
        self._take(self.suggestions.step(1))

    def do_complete_back(self) -> None:
        self._take(self.suggestions.step(-1))

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self._take(self.suggestions.pick(message.index))

    def do_earlier(self) -> None:
        self._write(self._history.step(-1, self.input.value))

    def do_later(self) -> None:
        self._write(self._history.step(1, self.input.value))

    async def do_accept(self) -> None:
        app, line = self.app, self.input.value.strip()
        if line in ("", "q", "quit"):
            self.close()
            return app.leave() if line else None
        known = {name for each in app.fleet.sessions.values() for name in (each.id, each.name)}
        try:
            order = commands.read(line, self._selected, known)
        except AfError as error:
            self._offered_for = self.input.value
            return self.suggestions.complain(str(error))
        app.spawn(app.memory.remember("command", line))
        self.close()
        return await app.push_screen(Result(order, ask=order.command.destructive))


class Result(Reader):
    """Leaving it cancels the command. A result of one line is a toast instead."""

    def __init__(self, order: Order, *, ask: bool = False) -> None:
        super().__init__(f": {one_line(order.line)}")
        self.output = Output()
        self.state = "running"
        self._order, self._ask = order, ask
        self._shown: tuple[object, ...] = ()

    @property
    def place(self) -> str:
        return self.state

    def on_mount(self) -> None:
        self.run_worker(self._confirm() if self._ask else self._run())

    async def _confirm(self) -> None:
        app, order = self.app, self._order
        try:
            targets = await commands.pin_targets(app.engine, order)
        except AfError as error:
            self.output.fail(error)
            return self._finish()
        name = order.command.name.capitalize()
        question = f"{name} {roll_call(targets)}?" if targets else f"Run {order.line}?"
        if self.is_active:
            self.close()
            app.push_screen(
                Confirm(question, f"{order.command.summary}.", lambda: app.push_screen(Result(order)))
            )
        return None

    async def _run(self) -> None:
        progress = self.set_interval(0.25, self.draw)
        await commands.run(self.app.engine, self._order, self.output, self.app.size.width - 4)
        progress.stop()
        self._finish()

    def _finish(self) -> None:
        app, output = self.app, self.output
        self.state = f"exit code {output.code}" if output.code else "result"
        text = output.text.strip()
        if self.is_active and not output.problems and not output.code and "\n" not in text and len(text) < 50:
            self.close()
            app.say(one_line(text) or "Done.", title=f": {one_line(self._order.line, 48)}")
        app.fleet_changed()

    def draw(self) -> None:
        output, width = self.output, self.size.width - 4
        if (shown := (len(output.data), len(output.problems), self.state, width)) != self._shown:
            self._shown = shown
            notes = [(each, "red" if output.code else "amber") for each in output.problems]
            if self.state == "running":
                notes.append((f"Running… {self.app.keymap.first('back')} cancels.", "muted"))
            rows = [((row, role),) for text, role in notes for row in wrap(text, width)]
            self.pager.show([*rows, *(split_lines(output.text) if output.data else [])])
