"""What the groups of shared handlers have in common."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from textual.app import App

from agentfactory.app.workspace.interfaces import Ui
from agentfactory.app.workspace.state.fleet import FleetState
from agentfactory.app.workspace.view import View, ViewContext
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session


@dataclass
class ActionGroup:
    app: App[None]
    context: ViewContext
    current_view: Callable[[], View]  # the top view that is not a popup

    @property
    def engine(self) -> Engine:
        return self.context.engine

    @property
    def fleet(self) -> FleetState:
        return self.context.fleet

    @property
    def ui(self) -> Ui:
        return self.context.ui

    @property
    def _selected(self) -> Session:
        if not (session := self.current_view().selected):
            raise AfError("No session is selected.")
        return session

    def _targets(self, *, live: bool) -> list[Session]:
        return [each for each in self.current_view().targets if each.live == live]

    async def _for_each(self, sessions: list[Session], act: Callable[[Session], Awaitable[object]]) -> None:
        """Acts on all the sessions at once. A failure is reported, and does not stop the others."""

        async def attempt(session: Session) -> None:
            with self.ui.reporting():
                await act(session)
            self.ui.fleet_changed()

        await gather(attempt, sessions)
