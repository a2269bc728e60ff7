"""What every view shares: its keys come from the one table, and its footer from its keys."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.screen import Screen

from agentfactory.app.workspace.keyboard.keys import SCOPES as ALL_SCOPES
from agentfactory.app.workspace.keyboard.keys import Scope
from agentfactory.core.model.errors import AfError, sole_error
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line
from agentfactory.widgets.bars import Hint, KeyBar, TopBar
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.pane import PaneView

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace

_LABELS = {key.action: key.label for scope in ALL_SCOPES for key in scope.keys}


def describe(raised: BaseException) -> str:
    error = sole_error(raised)
    return one_line(str(error) if isinstance(error, AfError) else f"unexpected {error!r}", 600)


class View(Screen[None], inherit_bindings=False):
    """The action `x` is the view's own `do_x`, or else the one in `Actions`, which every view shares."""

    SCOPES: ClassVar[Sequence[Scope]] = ()
    HINTS: ClassVar[str] = ""  # the footer's actions, most useful first
    LABELS: ClassVar[Mapping[str, str]] = {}
    SIZES_AGENTS: ClassVar[bool] = False
    TOASTS_ALERTS: ClassVar[bool] = True
    AUTO_FOCUS = ""

    app: "Workspace"

    def __init__(self) -> None:
        super().__init__()
        self.top_bar = TopBar()
        self.key_bar = KeyBar()
        self.key = ""  # the one being acted on

    @property
    def subject(self) -> Session | None:
        """The session that keys act on."""
        return None

    @property
    def subjects(self) -> list[Session]:
        return [self.subject] if self.subject else []

    @property
    def place(self) -> str:
        return ""

    def panes(self) -> Sequence[PaneView]:
        return ()

    def draw(self) -> None:
        """Brings the widgets up to date. It runs after each key and each change in the fleet."""

    def redraw(self) -> None:
        self.draw()
        if self.top_bar.is_attached:
            self.top_bar.show(self.place, list(self.app.fleet.sessions.values()))
        keymap = self.app.keymap
        actions = ["stop_typing"] if self.app.typist.session else filter(self.offers, self.HINTS.split())
        self.key_bar.show(
            [
                Hint(keymap.first(each), self.LABELS.get(each) or _LABELS[each], each)
                for each in actions
                if keymap.keys[each]
            ]
        )

    def _handler(self, action: str) -> Callable[[], Awaitable[object] | None] | None:
        return getattr(self, f"do_{action}", None) or getattr(self.app.actions, f"do_{action}", None)

    def has(self, action: str) -> bool:
        """If not, its key is free for the next action that has that key."""
        return self._handler(action) is not None

    def offers(self, action: str) -> bool:
        return self.has(action) and not self.app.actions.obstacle(action, self)

    async def press(self, key: str) -> bool:
        self.key = key
        if action := next(filter(self.has, self.app.keymap.actions(self.SCOPES, key)), None):
            await self.perform(action)
        return action is not None

    async def perform(self, action: str) -> None:
        with self.app.reporting():
            if obstacle := self.app.actions.obstacle(action, self):
                self.app.say(obstacle)
            elif (handler := self._handler(action)) and inspect.isawaitable(result := handler()):
                await result
        self.app.redraw()

    def later(self, action: str) -> None:
        """For the mouse: takes its turn among the keys."""
        self.app.call_later(self.perform, action)

    def do_back(self) -> None:
        self.close()

    def do_quit(self) -> None:
        self.close()

    def close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()

    def on_screen_resume(self) -> None:
        self.app.redraw()

    def on_resize(self) -> None:
        self.app.redraw()

    def on_key_bar_pressed(self, message: KeyBar.Pressed) -> None:
        self.key = ""
        self.later(message.action)

    def on_menu_wheeled(self, message: Menu.Wheeled) -> None:
        self.later("down" if message.step > 0 else "up")
