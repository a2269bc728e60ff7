"""The base class of views and popups. Their keys and their footers come from the table of keys."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from textual.screen import Screen

from agentfactory.app.workspace.interfaces import Ui
from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.forwarder import KeyForwarder
from agentfactory.app.workspace.keyboard.handlers import Handler, handlers_of, handles
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.keyboard.keys import KEYS, Scope
from agentfactory.app.workspace.state.fleet import FleetState
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.session import Session
from agentfactory.widgets.bars import Hint, KeyBar, TopBar
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.pane import PaneView


@dataclass(frozen=True)
class ViewContext:
    """What every view uses. A view that needs more takes it in its constructor."""

    engine: Engine
    fleet: FleetState
    keymap: Keymap
    forwarder: KeyForwarder
    ui: Ui
    shared_handlers: dict[str, Handler] = field(default_factory=dict)


class View(Screen[None], inherit_bindings=False):
    """An action goes to the view's own `@handles` method if it has one, and otherwise to the shared handler."""

    SCOPES: ClassVar[Sequence[Scope]] = ()
    OMITS: ClassVar[str] = ""  # the actions in those scopes that this view does not have
    HINTS: ClassVar[str] = ""  # the footer's actions, most useful first
    LABELS: ClassVar[Mapping[str, str]] = {}  # footer labels that replace those in the table of keys
    SIZES_AGENTS: ClassVar[bool] = False  # whether agents are resized to fit this view's panes
    TOASTS_ALERTS: ClassVar[bool] = True
    AUTO_FOCUS = ""

    def __init__(self, context: ViewContext) -> None:
        super().__init__()
        self.context = context
        self.engine, self.fleet, self.keymap, self.ui = (
            context.engine,
            context.fleet,
            context.keymap,
            context.ui,
        )
        self._handlers = context.shared_handlers | handlers_of(self)
        self.top_bar = TopBar()
        self.key_bar = KeyBar()
        self.key = ""  # the key that is being handled, or "" after a click on the footer

    @property
    def selected(self) -> Session | None:
        """The session that keys act on."""
        return None

    @property
    def targets(self) -> list[Session]:
        return [self.selected] if self.selected else []

    @property
    def breadcrumb(self) -> str:
        return ""

    def panes(self) -> Sequence[PaneView]:
        return ()

    def key_state(self) -> ViewState:
        """The facts that the conditions in the table of keys are tested against."""
        return ViewState(self.selected, self.targets)

    def draw(self) -> None:
        """Brings the widgets up to date. It runs after each key and each change in the fleet."""

    def redraw(self) -> None:
        self.draw()
        if self.top_bar.is_attached:
            self.top_bar.show(self.breadcrumb, list(self.fleet.sessions.values()))
        self.key_bar.show(
            [
                Hint(self.keymap.main_key(each), self.LABELS.get(each) or KEYS[each].label, each)
                for each in self._hinted_actions()
                if self.keymap.keys[each]
            ]
        )

    def _hinted_actions(self) -> list[str]:
        if self.context.forwarder.session:
            return ["stop_typing"]
        state = self.key_state()._replace(
            has_history=bool(self.selected and self.fleet.has_history(self.selected))
        )
        return [
            each
            for each in self.HINTS.split()
            if self._is_active(each, state) and KEYS[each].is_hinted(state)
        ]

    def _is_active(self, action: str, state: ViewState) -> bool:
        return action not in self.OMITS.split() and KEYS[action].active_if(state)

    async def press(self, key: str) -> bool:
        """Performs the first active action that has this key. False if there is none."""
        self.key = key
        for action in self.keymap.actions(self.SCOPES, key):
            if self._is_active(action, self.key_state()):
                await self.perform(action)
                return True
        return False

    async def perform(self, action: str) -> None:
        with self.ui.reporting():
            if refusal := self.keymap.refusal(action, self.key_state()):
                self.ui.show_toast(refusal)
            elif (handler := self._handlers.get(action)) and inspect.isawaitable(result := handler()):
                await result
        self.ui.redraw()

    def perform_later(self, action: str) -> None:
        """Queues the action behind the keys that have already arrived. Mouse handlers use this."""
        self.app.call_later(self.perform, action)

    @handles("back")
    def do_back(self) -> None:
        self.close()

    @handles("quit")
    def do_quit(self) -> None:
        self.close()

    def close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()

    def on_screen_resume(self) -> None:
        self.ui.redraw()

    def on_resize(self) -> None:
        self.ui.redraw()

    def on_key_bar_pressed(self, message: KeyBar.Pressed) -> None:
        self.key = ""
        self.perform_later(message.action)

    def on_menu_wheeled(self, message: Menu.Wheeled) -> None:
        self.perform_later("down" if message.step > 0 else "up")
