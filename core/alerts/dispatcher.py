"""Sends an alert to the terminals that are attached to other sessions, and to `notify.command`."""

import contextlib
import os
import subprocess
from collections.abc import Awaitable, Callable

import anyio

from agentfactory.core.alerts.policy import Alert
from agentfactory.core.alerts.text import headline, summary
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.store.documents import Documents
from agentfactory.core.terminal import clients
from agentfactory.core.text.display import one_line

_COMMAND_TIMEOUT = 30
_SAME_MOMENT = 2.0  # seconds by which two processes may disagree about when one change happened


class AlertDispatcher:
    def __init__(self, engine: Engine, spawn: Callable[[Awaitable[object]], object]) -> None:
        """`spawn` runs `notify.command` in the background, and gets its failure as an `AfError`."""
        self._engine = engine
        self._spawn = spawn
        self._settings = engine.settings.notify
        self._claims = Documents(engine.database, "alerts", dict[str, tuple[float, str]])

    async def _claim(self, session: Session) -> bool:
        """Records the alert in the database. False if another process has already done so, and sends it."""
        submits = SessionHandle(self._engine.on_host(session.host), session.id).state.activity.submits
        first, what = True, f"{session.reason} {summary(session)} {submits}"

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

    async def dispatch(self, session: Session) -> None:
        """Sends the alert about this session, once among all the processes that share the database."""

        async def tell(host_sessions: HostSessions) -> None:
            message = f"af: {headline(session)}: {summary(session)}"
            with contextlib.suppress(AfError):
                bell = Alert([session]).rings_bell(self._settings)
                await clients.tell_attached(host_sessions, message, about=session.id, bell=bell)

        if await self._claim(session):
            if self._settings.command:
                self._spawn(self._run_command(session))
            await gather(
                tell,
                [
                    host_sessions
                    for host_sessions in self._engine.by_host.values()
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
            "TEXT": summary(session),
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
