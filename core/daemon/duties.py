"""What the background process does by itself under one config: watching hosts, delivering turns, raising alerts."""

import time
from collections.abc import Callable, Collection

import anyio
import msgspec
from anyio.abc import TaskGroup

from agentfactory.core.config.settings import HostSettings, Settings
from agentfactory.core.daemon.alerts import Alerts
from agentfactory.core.daemon.logins import Logins, SharedLogin
from agentfactory.core.daemon.watch import HostWatch
from agentfactory.core.daemon_client.client import digest
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.hosts.base import Requester
from agentfactory.core.turns.unattended import UnattendedTurns

_TIME_TO_ATTACH = 10.0
_LOOK_BACK = 5.0  # what happened this long before the process started is still news


class Duties:
    """It is also the `Background` of this process's own engines."""

    def __init__(self, settings: Settings, logins: Logins) -> None:
        self.settings = settings
        self.digest = digest(settings)
        self._logins = logins
        self.engine = Engine(settings, background=self, trusts_watch=False)
        self.turns = UnattendedTurns(self.engine)
        self.watches: dict[str, HostWatch] = {}
        self._alerts = Alerts(self.engine, time.time() - _LOOK_BACK)
        self._scopes: dict[str, anyio.CancelScope] = {}
        self._attaching_until = time.monotonic() + _TIME_TO_ATTACH
        self._tasks: TaskGroup | None = None

    def transport(self, name: str, host: HostSettings, requester: Callable[[], Requester]) -> SharedLogin:
        return self._logins.get(name, host)

    async def snapshot(
        self, name: str, ids: Collection[str], of_all: bool, roster_offset: int
    ) -> bytes | None:
        found = (
            await watch.snapshot(ids, of_all, roster_offset) if (watch := self.watches.get(name)) else None
        )
        return msgspec.msgpack.encode(found) if found else None

    def watch_of(self, login: SharedLogin) -> HostWatch | None:
        watch = self.watches.get(login.name)
        return watch if watch and watch.login is login else None

    @property
    def knows_all_hosts(self) -> bool:
        watches = [self.watches.get(name) for name in self.settings.hosts]
        return all(each and (each.is_hung or each.is_current) for each in watches)

    @property
    def is_busy(self) -> bool:
        """It has work that nobody else would do."""
        awaits_alert = bool(self.settings.notify.command) and any(
            record.live and record.state.verdict.status in ("starting", "working")
            for watch in self.watches.values()
            if not watch.host_sessions.problem
            for record in watch.host_sessions.records.values()
        )
        return bool(self.turns.count) or self._alerts.has_audience or awaits_alert

    def expect_attach(self) -> None:
        self._attaching_until = time.monotonic() + _TIME_TO_ATTACH
        self.update()

    async def run(self) -> None:
        async with self.engine, anyio.create_task_group() as self._tasks:
            await self.engine.load(live=True)
            self.update()
            await self._alerts.run()

    async def rest(self) -> None:
        if self._tasks:
            await self.engine.database.rest()

    def update(self) -> None:
        """Starts and ends what the moment calls for. No host is logged in to without a reason."""
        if not self._tasks:
            return
        self.turns.take_up(self._tasks)
        is_heard = bool(self.settings.notify.command) or self._alerts.has_audience
        for name, host_sessions in self.engine.by_host.items():
            login = self._logins.get(name, self.settings.hosts[name]) if name in self.settings.hosts else None
            if login:
                is_wanted = (
                    login.is_wanted or login.connected or (is_heard and bool(host_sessions.live_ids()))
                )
            else:
                is_wanted = is_heard or time.monotonic() < self._attaching_until
            if is_wanted and name not in self.watches:
                self.watches[name] = HostWatch(self.engine, host_sessions, login)
                self._scopes[name] = anyio.CancelScope()
                self._tasks.start_soon(self._watch, self.watches[name], self._scopes[name])
            elif not is_wanted and name in self.watches:
                del self.watches[name]
                self._scopes.pop(name).cancel()

    async def _watch(self, watch: HostWatch, scope: anyio.CancelScope) -> None:
        with scope:
            await watch.run(self._alerts.notice)
