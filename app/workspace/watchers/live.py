"""Keeps the panes that are in view live, and sizes their agents once they have stayed there."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import anyio

from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.logs import screens
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.pane import Pane
from agentfactory.core.model.session import Session
from agentfactory.core.terminal import panes
from agentfactory.widgets.pane import PaneView

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace

SETTLE = 0.6  # how long a pane stays in view before its agent is resized
_SKIM = 0.03  # and before its host is asked for it
_REMEMBERED = 64


class LivePanes:
    def __init__(self, app: "Workspace") -> None:
        self._app = app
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
            self._app.spawn(self._follow(sessions), only="frames")
        self._plan_sizes()

    def _known(self, session: Session) -> Pane | None:
        return self._frames.get(session.id) or self._app.engine.on_host(session.host).panes.get(session.id)

    def _arrived(self, session_id: str, pane: Pane) -> None:
        before = self._frames.pop(session_id, None)
        self._frames[session_id] = pane
        if len(self._frames) > _REMEMBERED:
            del self._frames[next(iter(self._frames))]
        if view := self._views.get(session_id):
            view.show_frame(pane)
            if before is None or before.attached != pane.attached:
                self._plan_sizes()

    async def _follow(self, sessions: list[Session]) -> None:
        if all(self._known(each) for each in sessions):
            await anyio.sleep(_SKIM)
        async with anyio.create_task_group() as tasks:
            for host in {each.host for each in sessions if each.live}:
                ids = [each.id for each in sessions if each.live and each.host == host]
                tasks.start_soon(self._follow_host, self._app.engine.on_host(host), ids)
            for session in sessions:
                if not session.live:
                    tasks.start_soon(self._last_screen, session)

    async def _follow_host(self, host_sessions: HostSessions, ids: list[str]) -> None:
        while True:
            with contextlib.suppress(AfError):  # the list says what is wrong with a host
                await panes.follow(host_sessions, ids, self._arrived, lambda: bool(self._app.typist.session))
            await anyio.sleep(1)

    async def _last_screen(self, session: Session) -> None:
        with contextlib.suppress(AfError):
            screen = await screens.last_screen(self._app.fleet.agent(session))
            self._arrived(session.id, Pane(dead=True, screen=screen))

    def _plan_sizes(self) -> None:
        """Each size is asked for once, so two workspaces never fight over an agent."""
        sizes = {
            each: (view.size.width, view.size.height)
            for each, view in self._views.items()
            if self._sizing and view.session and view.session.live and not (view.pane and view.pane.attached)
        }
        if sizes != self._sizes:
            self._sizes = sizes
            self._app.spawn(self._fit(sizes), only="sizes")

    async def _fit(self, sizes: dict[str, tuple[int, int]]) -> None:
        async def fit(each: str) -> bool:
            session, pane = self._views[each].session, self._views[each].pane
            if session and not (pane and (pane.width, pane.height) == sizes[each]):
                with contextlib.suppress(AfError):
                    return await panes.fit(self._app.fleet.agent(session), *sizes[each])
            return False

        await anyio.sleep(SETTLE)
        if any(await gather(fit, sizes, limit=4)):
            # A program that does not redraw leaves no trace in its log.
            self._followed = []
            self.show(list(self._views.values()), sizing=self._sizing)

    async def fetch_history(self, view: PaneView) -> None:
        if not (session := view.session):
            return
        agent = self._app.fleet.agent(session)
        text = await panes.scrollback(agent) if session.live else await screens.last_screen(agent)
        if view.session and view.session.id == session.id:
            view.show_history(text)
