"""What a command from the `:` bar printed."""

from agentfactory.app.workspace.commands import execution, orders
from agentfactory.app.workspace.commands.execution import Output
from agentfactory.app.workspace.commands.orders import Order
from agentfactory.app.workspace.popups.questions import Confirm
from agentfactory.app.workspace.views.reader import Reader
from agentfactory.core.model.errors import AfError
from agentfactory.core.text.display import one_line
from agentfactory.widgets.pager import split_lines
from agentfactory.widgets.spans import wrap
from agentfactory.widgets.status import roll_call

_LONGEST_TOAST = 100


class Result(Reader):
    """Leaving it cancels the command. A result of one line is a toast instead."""

    def __init__(self, order: Order, *, ask: bool = False, typed: str = "") -> None:
        """`typed` is a line with text in it, which joins the history once it is known to be no secret."""
        super().__init__(f": {one_line(order.line)}")
        self.output = Output()
        self.state = "running"
        self._order, self._ask, self._typed = order, ask, typed
        self._shown: tuple[object, ...] = ()

    @property
    def place(self) -> str:
        return self.state

    def on_mount(self) -> None:
        self.run_worker(self._confirm() if self._ask else self._run())

    async def _confirm(self) -> None:
        app, order = self.app, self._order
        try:
            targets = await orders.pin_targets(app.engine, order)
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
        async with self.app.memory.unless_secret("command", self._typed) as entry:
            await execution.run(self.app.engine, self._order, self.output, self.app.size.width - 4)
            entry.is_secret = None if self.output.code else self.output.was_secret
        progress.stop()
        self._finish()

    def _finish(self) -> None:
        app, output = self.app, self.output
        self.state = f"exit code {output.code}" if output.code else "result"
        text = output.text.strip()
        brief = "\n" not in text and len(text) < _LONGEST_TOAST
        if self.is_active and brief and not (output.problems or output.code):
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
