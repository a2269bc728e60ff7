"""The application: it follows the fleet, redraws the views, and turns errors into messages."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Iterator

import anyio
from textual import events
from textual.notifications import SeverityLevel
from textual.worker import Worker

from agentfactory.app.workspace import textual_adapter
from agentfactory.app.workspace.actions.navigation import NavigationActions
from agentfactory.app.workspace.actions.prompts import PromptActions
from agentfactory.app.workspace.actions.sessions import SessionActions
from agentfactory.app.workspace.actions.terminal import TerminalActions
from agentfactory.app.workspace.errors import describe_error, with_keys
from agentfactory.app.workspace.interfaces import Terminal, Ui
from agentfactory.app.workspace.keyboard.driver import Driver, KeyInput
from agentfactory.app.workspace.keyboard.forwarder import KeyForwarder
from agentfactory.app.workspace.keyboard.handlers import Handler, handlers_of
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.popups.popup import Popup
from agentfactory.app.workspace.router import KeyRouter
from agentfactory.app.workspace.state import absence
from agentfactory.app.workspace.state.fleet import FleetState
from agentfactory.app.workspace.state.saved import SavedState
from agentfactory.app.workspace.view import View, ViewContext
from agentfactory.app.workspace.views.home import Home
from agentfactory.app.workspace.watchers.alerts import AlertPresenter
from agentfactory.app.workspace.watchers.live import LivePanes
from agentfactory.app.workspace.watchers.metrics import Metrics
from agentfactory.app.workspace.watchers.recovery import Recovery
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError, sole_error
from agentfactory.core.model.session import Session
from agentfactory.core.terminal import colours
from agentfactory.core.text.display import counted
from agentfactory.core.text.durations import format_age
from agentfactory.core.turns import pending
from agentfactory.widgets.palette import PALETTES
from agentfactory.widgets.pane import PaneView
from agentfactory.widgets.selectable import Selectable

_TICK = 4.0  # seconds between refreshing ages and housekeeping; changes in the fleet arrive at once


class Workspace(textual_adapter.RecoverableApp, inherit_bindings=False):
    """Builds the parts and connects them. It implements `Ui` and `Terminal`, which document those methods."""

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
        self.saved = SavedState(engine)
        self.fleet = FleetState(engine)
        self.handed_over = False
        self.quitting = False
        self.failure: Exception | None = None

        ui: Ui = self
        terminal: Terminal = self
        self.forwarder = KeyForwarder(self.fleet, self.keymap, ui, terminal)
        self.live = LivePanes(engine, self.fleet, ui, lambda: bool(self.forwarder.session))
        self.alerts = AlertPresenter(engine, self.fleet, ui, terminal, self._wants_toast)
        self.metrics = Metrics(engine, self.fleet, ui)
        self.recovery = Recovery(engine, self.keymap, ui)
        self.router = KeyRouter(self, self.keymap, self.forwarder, terminal, lambda: self.view)
        self.context = ViewContext(engine, self.fleet, self.keymap, self.forwarder, ui)
        self.context.shared_handlers.update(self._shared_handlers())

    def _shared_handlers(self) -> dict[str, Handler]:
        common = self, self.context, lambda: self.view
        prompts = PromptActions(*common, self.saved)
        return handlers_of(
            prompts,
            SessionActions(*common, self.recovery),
            TerminalActions(*common, terminal=self),
            NavigationActions(
                *common, self.saved, self.metrics, self.alerts, prompts, lambda each: self.home.reveal(each)
            ),
        )

    async def prepare(self) -> None:
        """Loads what the first screen needs. It reads only this machine, so that no remote host can delay it."""
        self.engine.prompter = self._ask_host_question
        self.engine.tell = lambda line: self.show_toast(line, "warning")
        await colours.learn(self.engine)  # before Textual takes the terminal
        await self.saved.load()
        await self.engine.local.refresh()
        await self.fleet.show_finished(self.saved.layout.finished)
        if not self.fleet.sessions:
            await self.recovery.update()

    async def _ask_host_question(self, question: str, secret: bool) -> str | None:
        from agentfactory.app.workspace.popups.dialogs import ask_host_question

        return await ask_host_question(self, self.context, self, question, secret)

    def get_default_screen(self) -> Home:
        self.home = Home(self.context, self.saved.layout, self.metrics, self.recovery, terminal=self)
        return self.home

    def on_mount(self) -> None:
        if self.console.color_system != "truecolor" and not self.is_headless:
            self.theme += "-256"

    async def on_ready(self) -> None:
        self.spawn(self.fleet.watch(self.fleet_changed))
        self.spawn(self._run_timer())
        self.metrics.start()
        for warning in self.keymap.warnings:
            self.show_toast(warning, "warning")
        if self.saved.layout.inbox:
            await self.home.perform("inbox")

    async def _run_timer(self) -> None:
        await anyio.sleep(1)
        while True:
            with self.reporting():
                await self.recovery.update()
                await self.engine.renew_ssh_agent()
                await pending.start_background_if_needed(self.engine.settings)
            self.fleet_changed()
            self._greet()
            await self.saved.save()
            await anyio.sleep(_TICK)

    def _greet(self) -> None:
        layout, now = self.saved.layout, self.fleet.now()
        if not ((self.app_focus or self.handed_over) and absence.note_presence(layout, now)):
            return
        if changed := sum(each.since > layout.left_at for each in self.fleet.sessions.values()):
            away, key = format_age(now - layout.left_at), self.keymap.main_key("catch_up")
            self.show_toast(
                f"{counted(changed, 'session')} moved on in the last {away}. {key} tells what happened."
            )

    def fleet_changed(self) -> None:
        with self.reporting():
            self.fleet.update()
            self.alerts.update()
        while self.engine.warnings:
            self.show_toast(self.engine.warnings.pop(), "warning")
        self.redraw()

    @property
    def view(self) -> View:
        """The uppermost view that is not a popup."""
        views = [each for each in self.screen_stack if isinstance(each, View) and not isinstance(each, Popup)]
        return views[-1] if views else self.home

    def redraw(self) -> None:
        stack, view = self.screen_stack, self.view
        if view not in stack or not self.is_running or textual_adapter.is_exiting(self):
            return
        if self.handed_over:
            self.live.show([])
            return
        with self.reporting():
            for each in stack[stack.index(view) :]:
                if isinstance(each, View) and each.is_mounted:
                    each.redraw()
            self.live.show(view.panes(), sizing=view.SIZES_AGENTS)

    def _wants_toast(self, session: Session) -> bool:
        """The user needs no toast about the session that they are looking at."""
        selected = self.view.selected
        return self.view.TOASTS_ALERTS and not (selected and selected.id == session.id)

    def show_toast(self, message: str, severity: SeverityLevel = "information", title: str = "") -> None:
        if not any((each.message, each.title) == (message, title) for each in textual_adapter.toasts(self)):
            timeout = max(3, len(message) / 15) if severity == "information" else 8
            self.notify(message, title=title, severity=severity, timeout=timeout, markup=False)

    def dismiss_toasts(self, title: str) -> None:
        for each in [each for each in textual_adapter.toasts(self) if each.title == title]:
            textual_adapter.dismiss_toast(self, each)

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if os.environ.get("AF_DEBUG") and not isinstance(sole_error(error), AfError):
                raise
            self.show_toast(with_keys(describe_error(error), self.keymap.main_key), "error")

    def spawn(self, work: Awaitable[object], *, only: str = "") -> None:
        async def run() -> None:
            with self.reporting():
                await work

        worker: Worker[None] = self.run_worker(run, group=only or "work", exclusive=bool(only))
        if close := getattr(work, "close", None):
            # Work that is cancelled before it starts would otherwise warn that it was never awaited.
            textual_adapter.when_done(worker, close)

    def recover(self, error: Exception) -> None:
        """Closes the view that broke, and shows the error. If the home view broke, the workspace exits."""
        if len(self.screen_stack) > 1 and not os.environ.get("AF_DEBUG"):
            self.pop_screen()
            self.show_toast(describe_error(error), "error")
        else:
            self.failure = self.failure or getattr(error, "error", error)
            self.exit()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            await self.router.route(KeyInput.from_event(event))
        else:
            await super().on_event(event)

    async def on_key_input(self, typed: KeyInput) -> None:
        await self.router.route(typed)

    def hand_over(self, work: Callable[[], Awaitable[object]]) -> None:
        async def run() -> None:
            try:
                # Painting while suspended would deadlock, and `suspend` does not resume after an error.
                with self.batch_update(), self.suspend(), self.reporting():
                    await work()
            finally:
                self.handed_over = False
            if self.quitting:
                self.request_quit()
            self.alerts.write_title()
            self.screen.refresh()
            self.fleet_changed()

        if not self.handed_over:
            self.handed_over = True
            self.spawn(run())

    def request_quit(self) -> None:
        async def run() -> None:
            await self.forwarder.finish()
            self.exit()

        self.quitting = True
        if not self.handed_over:
            self.call_later(run)

    def write(self, codes: str) -> None:
        textual_adapter.write(self, codes)

    @property
    def is_focused(self) -> bool:
        return self.app_focus

    def copy_text(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self.show_toast(f"Copied {len(text):,} characters.")

    def on_pane_view_resized(self) -> None:
        self.redraw()

    def on_pane_view_wants_history(self, message: PaneView.WantsHistory) -> None:
        self.spawn(self.live.fetch_history(message.view), only="history")

    def on_selectable_copied(self, message: Selectable.Copied) -> None:
        self.copy_text(message.text)
