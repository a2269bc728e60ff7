"""What a command from the `:` bar printed."""

from agentfactory.app.workspace.commands import command_line, execution
from agentfactory.app.workspace.commands.command_line import Invocation
from agentfactory.app.workspace.commands.execution import Output
from agentfactory.app.workspace.popups.dialogs import ConfirmDialog
from agentfactory.app.workspace.state.saved import SavedState
from agentfactory.app.workspace.view import ViewContext
from agentfactory.app.workspace.views.text import TextView
from agentfactory.core.model.errors import AfError
from agentfactory.core.text.display import one_line
from agentfactory.widgets.pager import split_lines
from agentfactory.widgets.spans import wrap
from agentfactory.widgets.status import session_names

_LONGEST_TOAST = 100


class Result(TextView):
    """Leaving this view cancels the command. A short, successful result is shown as a toast instead."""

    def __init__(
        self,
        context: ViewContext,
        saved: SavedState,
        invocation: Invocation,
        *,
        ask: bool = False,
        typed: str = "",
    ) -> None:
        """`ask` confirms first. `typed` is a `send` or `ask` line, which joins the history if it proves no secret."""
        super().__init__(context, f": {one_line(invocation.line)}")
        self.saved = saved
        self.output = Output()
        self.state = "running"
        self._invocation, self._ask, self._typed = invocation, ask, typed
        self._shown: tuple[object, ...] = ()

    @property
    def breadcrumb(self) -> str:
        return self.state

    def on_mount(self) -> None:
        self.run_worker(self._confirm() if self._ask else self._run())

    async def _confirm(self) -> None:
        app, invocation = self.app, self._invocation
        try:
            targets = await command_line.pin_targets(self.engine, invocation)
        except AfError as error:
            self.output.fail(error)
            return self._finish()
        name = invocation.command.name.capitalize()
        question = f"{name} {session_names(targets)}?" if targets else f"Run {invocation.line}?"
        if self.is_active:
            self.close()
            app.push_screen(
                ConfirmDialog(
                    self.context,
                    question,
                    f"{invocation.command.summary}.",
                    lambda: app.push_screen(Result(self.context, self.saved, invocation)),
                )
            )
        return None

    async def _run(self) -> None:
        progress = self.set_interval(0.25, self.draw)
        async with self.saved.unless_secret("command", self._typed) as entry:
            await execution.run(self.engine, self._invocation, self.output, self.app.size.width - 4)
            entry.is_secret = None if self.output.code else self.output.was_secret
        progress.stop()
        self._finish()

    def _finish(self) -> None:
        output = self.output
        self.state = f"exit code {output.code}" if output.code else "result"
        text = output.text.strip()
        brief = "\n" not in text and len(text) < _LONGEST_TOAST
        if self.is_active and brief and not (output.problems or output.code):
            self.close()
            self.ui.show_toast(one_line(text) or "Done.", title=f": {one_line(self._invocation.line, 48)}")
        self.ui.fleet_changed()

    def draw(self) -> None:
        output, width = self.output, self.size.width - 4
        if (shown := (len(output.data), len(output.problems), self.state, width)) != self._shown:
            self._shown = shown
            notes = [(each, "red" if output.code else "amber") for each in output.problems]
            if self.state == "running":
                notes.append((f"Running… {self.keymap.main_key('back')} cancels.", "muted"))
            rows = [((row, role),) for text, role in notes for row in wrap(text, width)]
            self.pager.show([*rows, *(split_lines(output.text) if output.data else [])])
