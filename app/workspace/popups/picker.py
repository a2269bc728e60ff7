"""Choosing what to open: a definition, an agent that is installed, or a conversation begun outside af."""

import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.content import Content

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.view import ViewContext
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.harness.catalog import PLAIN
from agentfactory.core.machines import programs
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.recipe import Definition
from agentfactory.core.sessions import definitions, stored
from agentfactory.core.text.display import joined, one_line, short_path
from agentfactory.core.text.durations import format_age
from agentfactory.widgets.menu import Entry, Menu

if TYPE_CHECKING:
    from agentfactory.app.workspace.popups.form import OpenSession


class Choice(NamedTuple):
    label: str
    spec: Definition  # its name is empty unless it is a saved definition
    note: str
    conversation: stored.Conversation | None = None  # one to take over


async def choices(engine: Engine) -> list[Choice]:
    def note(spec: Definition) -> str:
        what = spec.config.get("cmd") or spec.harness
        return joined(what, spec.model, spec.host, short_path(spec.work_dir))

    installed = await programs.installed_agents(engine)
    return [
        *(Choice(each.name, each, note(each)) for each in await definitions.defs(engine)),
        *(Choice(name, Definition(name="", harness=name), program) for name, program in installed.items()),
        Choice("something else…", Definition(name="", harness=PLAIN), "any command, agent or host"),
    ]


async def _conversations(engine: Engine, folder: str) -> list[Choice]:
    return [
        Choice(each.title, Definition(name="", harness=each.harness), each.harness, each)
        for each in await stored.conversations(engine, folder)
    ]


class Picker(Popup):
    SCOPES = (keys.PICKER, keys.MOVING, keys.ANYWHERE)
    OMITS = "copy page_up page_down"
    HINTS = "choose customise forget back"

    def __init__(
        self,
        context: ViewContext,
        choices: list[Choice],
        folder: str,
        open_session: "OpenSession",
        take_over: Callable[[stored.Conversation], Awaitable[None]],
    ) -> None:
        super().__init__(context)
        self._open_session, self._take_over = open_session, take_over
        self.choices = choices
        self._folder = folder  # where a session starts if its definition names no folder
        self.index = 0
        self._menu = Menu()

    def compose(self) -> ComposeResult:
        with box("Open an agent") as frame:
            frame.styles.padding = (1, 1)
            frame.border_subtitle = Content(
                f"in {short_path(self._folder)}"
                if len(self.choices) > 1
                else "no known agent is on PATH; af demo shows scripted ones"
            )
            yield self._menu
        yield self.key_bar

    def on_mount(self) -> None:
        async def add_conversations() -> None:
            # They come last, so that nothing moves under the cursor when they arrive.
            with contextlib.suppress(AfError):
                self.choices += await _conversations(self.engine, self._folder)
            self.ui.redraw()

        self.ui.spawn(add_conversations(), only="conversations")

    def draw(self) -> None:
        width = min(24, max(len(each.label) for each in self.choices if not each.conversation)) + 2

        def entry(index: int) -> Entry:
            label, spec, note, conversation = self.choices[index]
            if conversation:
                age = format_age(time.time() - conversation.at)
                return [([("resume  ", "accent"), (label, "")], [(f" {joined(note, age)}", "muted")])]
            left = [(f"{one_line(label):<{width}} ", "bold"), (one_line(note), "muted")]
            return [(left, [("saved", "accent")] if spec.name else [])]

        self._menu.styles.height = max(1, min(len(self.choices), self.size.height - 6))
        self._menu.show(len(self.choices), self.index, entry)

    def key_state(self) -> ViewState:
        choice = self.choices[self.index]
        return ViewState(on_definition=bool(choice.spec.name), on_conversation=bool(choice.conversation))

    @handles("down")
    def do_down(self) -> None:
        self.index = min(self.index + 1, len(self.choices) - 1)

    @handles("up")
    def do_up(self) -> None:
        self.index = max(self.index - 1, 0)

    @handles("first")
    def do_first(self) -> None:
        self.index = 0

    @handles("last")
    def do_last(self) -> None:
        self.index = len(self.choices) - 1

    @handles("choose")
    async def do_choose(self) -> None:
        _, spec, _, conversation = self.choices[self.index]
        if spec.harness == PLAIN and not spec.name:
            return await self.do_customise()
        self.close()
        if conversation:
            return self.ui.spawn(self._take_over(conversation))
        return self.ui.spawn(self._open_session(spec.name, {"harness": spec.harness}, "", ""))

    @handles("customise")
    async def do_customise(self) -> None:
        from agentfactory.app.workspace.popups.form import OpenForm

        self.close()
        await self.app.push_screen(
            OpenForm(self.context, self.choices[self.index].spec, self._folder, self._open_session)
        )

    @handles("forget")
    async def do_forget(self) -> None:
        from agentfactory.app.workspace.popups.dialogs import ConfirmDialog

        choice = self.choices[self.index]

        async def forget() -> None:
            await definitions.rm_def(self.engine, choice.spec.name)
            self.choices.remove(choice)
            self.ui.redraw()

        await self.app.push_screen(
            ConfirmDialog(
                self.context, f"Remove the definition {choice.label}?", "Its sessions go on.", forget
            )
        )

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self.index = message.index
        self.perform_later("choose")
