"""Keeps the panes that are in view live, and sizes their agents once they have stayed there."""

import contextlib
from collections.abc import Callable, Sequence

import anyio

from agentfactory.app.workspace.interfaces import Ui
from agentfactory.app.workspace.state.fleet import FleetState
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.logs import screens
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.pane import Pane
from agentfactory.core.model.session import Session
from agentfactory.core.terminal import colours, panes
from agentfactory.widgets.pane import PaneView

RESIZE_DELAY = 0.6  # seconds that a pane stays in view before its agent is resized
_FETCH_DELAY = 0.03  # seconds before a cached screen is refetched, so that scrolling past it costs nothing
_CACHED_SCREENS = 64


class LivePanes:
    def __init__(self, engine: Engine, fleet: FleetState, ui: Ui, is_typing: Callable[[], bool]) -> None:
        self._engine = engine
        self._fleet = fleet
        self._ui = ui
        self._is_typing = is_typing
        self._views: dict[str, PaneView] = {}
        self._frames: dict[str, Pane] = {}
        self._followed: list[tuple[str, bool]] = []
        self._sizes: dict[str, tuple[int, int]] = {}
        self._sizing = False

    def show(self, views: Sequence[PaneView], *, sizing: bool = False) -> None:
        sessions = [view.session for view in views if view.session]
        self._views = {view.session.id: view for view in views if view.session}
        self._sizing = sizing
        for session in sessions:
            if self._views[session.id].pane is None and (known := self._known(session)):
                self._views[session.id].show_frame(known)
        if (followed := [(each.id, each.live) for each in sessions]) != self._followed:
            self._followed = followed
            self._ui.spawn(self._follow(sessions), only="frames")
        self._plan_sizes()

    def _known(self, session: Session) -> Pane | None:
        return self._frames.get(session.id) or self._engine.on_host(session.host).panes.get(session.id)

    def _arrived(self, session_id: str, pane: Pane) -> None:
        before = self._frames.pop(session_id, None)
        self._frames[session_id] = pane
        if len(self._frames) > _CACHED_SCREENS:
            del self._frames[next(iter(self._frames))]
        if view := self._views.get(session_id):
            view.show_frame(pane)
            if before is None or before.attached != pane.attached:
                self._plan_sizes()

    async def _follow(self, sessions: list[Session]) -> None:
        if all(self._known(each) for each in sessions):
            await anyio.sleep(_FETCH_DELAY)
        async with anyio.create_task_group() as tasks:
            for host in {each.host for each in sessions if each.live}:
                ids = [each.id for each in sessions if each.live and each.host == host]
                tasks.start_soon(self._follow_host, self._engine.on_host(host), ids)
            for session in sessions:
                if not session.live:
                    tasks.start_soon(self._last_screen, session)

    async def _follow_host(self, host_sessions: HostSessions, ids: list[str]) -> None:
        while True:
            with contextlib.suppress(AfError):  # the session list already shows the host's problem
                await panes.follow(host_sessions, ids, self._arrived, self._is_typing)
            await anyio.sleep(1)

    async def _last_screen(self, session: Session) -> None:
        with contextlib.suppress(AfError):
            screen = await screens.last_screen(self._fleet.agent(session))
            light = colours.is_light(self._engine.caller.colours or "")
            self._arrived(session.id, Pane(dead=True, screen=screen, light=light))

    def _plan_sizes(self) -> None:
        """Requests sizes only when they change here, so that two workspaces do not keep resizing one agent."""
        sizes = {
            each: (view.size.width, view.size.height)
            for each, view in self._views.items()
            if self._sizing and view.session and view.session.live and not (view.pane and view.pane.attached)
        }
        if sizes != self._sizes:
            self._sizes = sizes
            self._ui.spawn(self._fit(sizes), only="sizes")

    async def _fit(self, sizes: dict[str, tuple[int, int]]) -> None:
        async def fit(each: str) -> bool:
            session, pane = self._views[each].session, self._views[each].pane
            if session and not (pane and (pane.width, pane.height) == sizes[each]):
                with contextlib.suppress(AfError):
                    return await panes.fit(self._fleet.agent(session), *sizes[each])
            return False

        await anyio.sleep(RESIZE_DELAY)
        if any(await gather(fit, sizes, limit=4)):
            # Fetch the screens again: a program that does not redraw on a resize writes nothing to trigger that.
            self._followed = []
            self.show(list(self._views.values()), sizing=self._sizing)

    async def fetch_history(self, view: PaneView) -> None:
        if not (session := view.session):
            return
        agent = self._fleet.agent(session)
        text = await panes.scrollback(agent) if session.live else await screens.last_screen(agent)
        if view.session and view.session.id == session.id:
            view.show_history(text)
