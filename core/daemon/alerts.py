"""Raises alerts where no workspace does: in attached terminals, and through `notify.command`."""

import logging
import time
from collections.abc import Awaitable
from typing import NoReturn

import anyio

from agentfactory.core.alerts.dispatcher import AlertDispatcher
from agentfactory.core.alerts.policy import REPLY_DELAY, AlertPolicy, is_redrawing
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview, triage

# A workspace has the user's present environment for `notify.command`, so it gets this long to claim an alert.
_LEFT_TO_WORKSPACE = 0.3

log = logging.getLogger(__name__)


async def _logged(work: Awaitable[object]) -> None:
    try:
        await work
    except AfError as error:
        log.warning("%s", error)


class Alerts:
    def __init__(self, engine: Engine, since: float) -> None:
        self._engine = engine
        self._policy = AlertPolicy(since)
        self._news = anyio.Event()

    def notice(self) -> None:
        self._news.set()

    @property
    def has_audience(self) -> bool:
        """Someone is attached to a session, by what the last refreshes found."""
        return any(
            pane.attached and each in host_sessions.records and host_sessions.records[each].live
            for host_sessions in self._engine.by_host.values()
            if not host_sessions.problem
            for each, pane in host_sessions.panes.items()
        )

    async def run(self) -> NoReturn:
        async with anyio.create_task_group() as tasks:
            dispatcher = AlertDispatcher(self._engine, lambda work: tasks.start_soon(_logged, work))
            while True:
                await self._news.wait()
                await anyio.sleep(_LEFT_TO_WORKSPACE)
                self._news = anyio.Event()
                sessions = [*overview.known_sessions(self._engine), *triage.newly_ended(self._engine)]
                handles = {
                    each.id: SessionHandle(self._engine.on_host(each.host), each.id) for each in sessions
                }
                redrawing = {each for each, handle in handles.items() if is_redrawing(handle, time.time())}
                decision = self._policy.decide(
                    triage.in_inbox_order(sessions), time.time(), redrawing.__contains__
                )
                if decision.alert and (self._engine.settings.notify.command or self.has_audience):
                    for session in decision.alert.sessions:
                        tasks.start_soon(_logged, dispatcher.dispatch(session))
                if decision.postponed:
                    await anyio.sleep(REPLY_DELAY - _LEFT_TO_WORKSPACE)
                    self.notice()
        raise AssertionError
