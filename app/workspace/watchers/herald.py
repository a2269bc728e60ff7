"""Passing an alert on beyond this workspace: to attached terminals, and to `notify.command`."""

import contextlib
import os
import subprocess
from typing import TYPE_CHECKING

import anyio

from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.store.documents import Documents
from agentfactory.core.terminal import clients
from agentfactory.core.text.display import one_line
from agentfactory.widgets.status import gist, headline

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace

_COMMAND_TIMEOUT = 30
_SAME_MOMENT = 2.0  # two workspaces date one change a little differently


class Herald:
    def __init__(self, app: "Workspace") -> None:
        self._app = app
        self._settings = app.engine.settings.notify
        self._claims = Documents(app.engine.database, "alerts", dict[str, tuple[float, str]])

    async def _is_first(self, session: Session) -> bool:
        """Of several workspaces, one passes each alert on."""
        first, what = (
            True,
            f"{session.reason} {gist(session)} {self._app.fleet.agent(session).state.activity.submits}",
        )

        def claim(claims: dict[str, tuple[float, str]] | None) -> dict[str, tuple[float, str]]:
            nonlocal first
            recent = {
                each: entry for each, entry in (claims or {}).items() if entry[0] > session.since - 3600
            }
            since, told = recent.get(session.id, (0, ""))
            first = told != what or abs(since - session.since) > _SAME_MOMENT
            return recent | {session.id: (session.since, what)}

        with contextlib.suppress(AfError):
            await self._claims.update("told", claim)
        return first

    async def pass_on(self, session: Session) -> None:
        async def tell(host_sessions: HostSessions) -> None:
            message = f"af: {headline(session)}: {gist(session)}"
            with contextlib.suppress(AfError):
                bell = session.blocked and self._settings.bell
                await clients.tell_attached(host_sessions, message, about=session.id, bell=bell)

        if await self._is_first(session):
            if self._settings.command:
                self._app.spawn(self._run_command(session))
            await gather(
                tell,
                [
                    host_sessions
                    for host_sessions in self._app.engine.by_host.values()
                    if not host_sessions.problem
                ],
            )

    async def _run_command(self, session: Session) -> None:
        facts = {
            "ID": session.id,
            "NAME": session.name,
            "HOST": session.host,
            "STATUS": session.status,
            "REASON": session.reason or "",
            "TITLE": headline(session),
            "TEXT": gist(session),
        }
        with anyio.move_on_after(_COMMAND_TIMEOUT):
            done = await anyio.run_process(
                ["/bin/sh", "-c", self._settings.command],
                env=os.environ | {f"AF_ALERT_{name}": value for name, value in facts.items()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                check=False,
                start_new_session=True,
            )
            if done.returncode:
                said = one_line(done.stderr.decode(errors="replace"))
                raise AfError(f"notify.command failed with exit code {done.returncode}. {said}")
