"""The application: it follows the fleet, redraws the views, and turns errors into messages."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

import anyio
from textual import events
from textual.app import App
from textual.notifications import SeverityLevel
from textual.worker import Worker

from agentfactory.app.workspace.actions import Actions
from agentfactory.app.workspace.keyboard.driver import Driver, Typed
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.keyboard.routing import route
from agentfactory.app.workspace.keyboard.typist import Typist
from agentfactory.app.workspace.popups.popup import Popup
from agentfactory.app.workspace.popups.questions import ask_for_host
from agentfactory.app.workspace.state.fleet import KnownFleet
from agentfactory.app.workspace.state.memory import Memory
from agentfactory.app.workspace.views.home import Home
from agentfactory.app.workspace.views.view import View, describe
from agentfactory.app.workspace.watchers.alerts import Alerts
from agentfactory.app.workspace.watchers.gauges import Gauges
from agentfactory.app.workspace.watchers.live import LivePanes
from agentfactory.app.workspace.watchers.recovery import Recovery
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError, sole_error
from agentfactory.core.turns import pending
from agentfactory.widgets.palette import PALETTES
from agentfactory.widgets.pane import PaneView
from agentfactory.widgets.selectable import Selectable

_TICK = 4.0  # for ages and housekeeping; news comes at once


class Workspace(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    CSS = """
    Screen { overflow: hidden; }
    ToastRack { dock: top; align: right top; margin: 2 0 0 0; max-height: 60%; overflow-y: hidden; }
    Inbox ToastRack { dock: bottom; align: right bottom; margin: 0 0 1 0; }
    Toast { width: auto; max-width: 52; padding: 0 1; margin: 0 1 1 0; background: $panel; }
    """

    home: Home

    def __init__(self, engine: Engine) -> None:
        super().__init__(driver_class=Driver)
        self.animation_level = "none"
        for palette in PALETTES.values():
            self.register_theme(palette.theme())
        self.theme = f"af-{engine.settings.theme}"
        self.engine = engine
        self.keymap = Keymap(engine.settings.keys)
        self.memory = Memory(engine)
        self.fleet = KnownFleet(engine)
        self.live = LivePanes(self)
        self.typist = Typist(self)
        self.actions = Actions(self)
        self.alerts = Alerts(self)
        self.gauges = Gauges(self)
        self.recovery = Recovery(self)
        self.away = False  # another program has the terminal
        self.failure: Exception | None = None
        self.leaving = False

    async def prepare(self) -> None:
        """Only this machine is looked at before the first screen, so no host can delay it."""
        self.engine.asker = partial(ask_for_host, self)
        await self.memory.load()
        await self.engine.local.refresh()
        await self.fleet.show_finished(self.memory.layout.finished)
        if not self.fleet.sessions:
            await self.recovery.update()

    def get_default_screen(self) -> Home:
        self.home = Home(self.memory.layout)
        return self.home

    async def on_ready(self) -> None:
        self.spawn(self.fleet.watch(self.fleet_changed))
        self.spawn(self._keep_time())
        self.gauges.start()
        for warning in self.keymap.warnings:
            self.say(warning, "warning")
        if self.memory.layout.inbox:
            await self.home.perform("inbox")

    async def _keep_time(self) -> None:
        await anyio.sleep(1)
        while True:
            with self.reporting():
                await self.recovery.update()
                pending.start_courier_if_needed(self.engine.settings)
            self.fleet_changed()
            await self.memory.save()
            await anyio.sleep(_TICK)

    def fleet_changed(self) -> None:
        with self.reporting():
            self.fleet.update()
            self.alerts.update()
        self.redraw()

    @property
    def view(self) -> View:
        """The uppermost view that is not a popup."""
        views = [each for each in self.screen_stack if isinstance(each, View) and not isinstance(each, Popup)]
        return views[-1] if views else self.home

    def redraw(self) -> None:
        stack, view = self.screen_stack, self.view
        if view not in stack or not self.is_running or self._exit:
            return
        if self.away:
            self.live.show([])
            return
        with self.reporting():
            for each in stack[stack.index(view) :]:
                if isinstance(each, View) and each.is_mounted:
                    each.redraw()
            self.live.show(view.panes(), sizing=view.SIZES_AGENTS)

    def say(self, message: str, severity: SeverityLevel = "information", title: str = "") -> None:
        if not any((each.message, each.title) == (message, title) for each in self._notifications):
            timeout = max(3, len(message) / 15) if severity == "information" else 8
            self.notify(message, title=title, severity=severity, timeout=timeout, markup=False)

    def unsay(self, title: str) -> None:
        for each in [each for each in self._notifications if each.title == title]:
            self._unnotify(each)

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if os.environ.get("AF_DEBUG") and not isinstance(sole_error(error), AfError):
                raise
            self.say(describe(error), "error")

    def spawn(self, work: Awaitable[object], *, only: str = "") -> None:
        """Runs beside the keyboard. It replaces earlier work of the same `only`."""

        async def run() -> None:
            with self.reporting():
                await work

        worker: Worker[None] = self.run_worker(run, group=only or "work", exclusive=bool(only))
        if (close := getattr(work, "close", None)) and worker._task:  # it may be replaced before it starts
            worker._task.add_done_callback(lambda _: close())

    def _handle_exception(self, error: Exception) -> None:
        """A view that breaks is closed, with a message. Only without the first one is there no going on."""
        if len(self.screen_stack) > 1 and not os.environ.get("AF_DEBUG"):
            self.pop_screen()
            self.say(describe(error), "error")
        else:
            self.failure = self.failure or getattr(error, "error", error)
            self.exit()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            await route(self, Typed.from_event(event))
        else:
            await super().on_event(event)

    async def on_typed(self, typed: Typed) -> None:
        await route(self, typed)

    def hand_over(self, work: Callable[[], Awaitable[object]]) -> None:
        """Gives the terminal to another program, while the fleet is still followed."""

        async def run() -> None:
            try:
                # Painting while suspended would deadlock, and `suspend` does not resume after an error.
                with self.batch_update(), self.suspend(), self.reporting():
                    await work()
            finally:
                self.away = False
            if self.leaving:
                self.leave()
            self.alerts.retitle()
            self.screen.refresh()
            self.fleet_changed()

        if not self.away:
            self.away = True
            self.spawn(run())

    def leave(self) -> None:
        async def run() -> None:
            await self.typist.finish()
            self.exit()

        self.leaving = True
        if not self.away:
            self.call_later(run)

    def write(self, codes: str) -> None:
        if self._driver:
            self._driver.write(codes)

    def on_pane_view_resized(self) -> None:
        self.redraw()

    def on_pane_view_wants_history(self, message: PaneView.WantsHistory) -> None:
        self.spawn(self.live.fetch_history(message.view), only="history")

    def on_selectable_copied(self, message: Selectable.Copied) -> None:
        self.actions.copy(message.text)
