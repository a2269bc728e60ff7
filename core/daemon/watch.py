"""The standing watch on one host, and when it may answer in the host's place."""

import contextlib
import logging
import time
from collections.abc import Callable, Collection
from typing import NoReturn

import anyio

from agentfactory.core.daemon.logins import SharedLogin
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.snapshot import Snapshot
from agentfactory.core.hosts.base import ReadResult
from agentfactory.core.hosts.ssh.errors import SilenceError
from agentfactory.core.hosts.ssh.host import unreachable
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview

_WAIT = 20.0
# The host sends a sign of life every 1.5 s. A link that has missed one is not vouched for.
_LATEST_SIGN = 2.0

log = logging.getLogger(__name__)


class HostWatch:
    def __init__(self, engine: Engine, host_sessions: HostSessions, login: SharedLogin | None) -> None:
        self.host_sessions = host_sessions
        self.login = login
        self._engine = engine
        self._doubted_at = 0.0
        self._doubt = anyio.Event()
        self._seen: dict[str, tuple[int, float]] = {}  # by path: the size that some af read, and when
        self._problem = ""

    async def run(self, changed: Callable[[], object]) -> None:
        def noted() -> None:
            if self._problem != (problem := self.host_sessions.problem):
                log.info("%s", problem or f"{self.host_sessions.host.name} answers again")
                self._problem = problem
            while self.host_sessions.repairs.made:
                log.info("%s: %s", self.host_sessions.host.name, self.host_sessions.repairs.made.pop())
            changed()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._settle_doubts)
            await overview.watch_host(self._engine, self.host_sessions, noted, least_wait=_WAIT)

    def doubt(self) -> None:
        """Something may have changed that the watch has yet to hear of."""
        self._doubted_at = time.monotonic()
        self._doubt.set()

    async def _settle_doubts(self) -> NoReturn:
        """A wait that is under way may have begun before the doubt, and may go on for long."""
        while True:
            await self._doubt.wait()
            self._doubt = anyio.Event()
            with contextlib.suppress(AfError):
                await self.host_sessions.refresh()

    def note_read(self, found: ReadResult) -> None:
        """No af may be told less than it has already read for itself."""
        since, now = self.host_sessions.listed_at, time.monotonic()
        self._seen = {path: seen for path, seen in self._seen.items() if seen[1] >= since}
        self._seen |= {path: (chunk.size, now) for path, chunk in found.chunks.items()}

    @property
    def is_hung(self) -> bool:
        return bool(self.login and self.login.is_silent)

    @property
    def is_current(self) -> bool:
        watched = self.host_sessions
        if (
            watched.problem
            or not self.login
            or not 0 <= time.time() - self.login.connector.heard_at < _LATEST_SIGN
        ):
            return False
        if watched.listed_at <= self._doubted_at or time.time() >= watched.due_at:
            return False
        newer = {path: size for path, (size, at) in self._seen.items() if at >= watched.listed_at}
        return not newer or all(newer.get(path, offset) == offset for path, offset in watched.offsets())

    async def snapshot(self, ids: Collection[str], of_all: bool, roster_offset: int) -> Snapshot | None:
        """What a refresh would find, or None if the asker has to make one."""
        watched = self.host_sessions
        if of_all and self.is_hung:
            return Snapshot(problem=watched.problem or str(unreachable(watched.host.name, SilenceError())))
        live = watched.live_ids()
        # At the same place in the roster, both sides know of the same sessions.
        if not (self.is_current and roster_offset == await watched.cache.offset()):
            return None
        if not set(ids) <= (watched.records.keys() if of_all else set(live)):
            return None
        return watched.snapshot({*ids, *live} if of_all else ids, screens=not of_all)
