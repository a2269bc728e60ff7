"""What every operation needs: the settings, the database and the hosts."""

import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import Self

import anyio

from agentfactory.core.config.settings import HostSettings, Settings
from agentfactory.core.fleet import ssh_agent
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.snapshot import Background
from agentfactory.core.fleet.tasks import task_group
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.hosts.base import Host, Prompter, Requester
from agentfactory.core.hosts.local import LocalHost
from agentfactory.core.model.errors import NotFoundError, SetupError
from agentfactory.core.model.session import LOCAL
from agentfactory.core.store.database import Database
from agentfactory.core.store.documents import Documents
from agentfactory.core.store.records import Records


class Engine:
    def __init__(
        self,
        settings: Settings,
        *,
        caller: Caller | None = None,
        prompter: Prompter | None = None,
        in_memory: bool = False,
        background: Background | None = None,
        trusts_watch: bool = True,
    ) -> None:
        """`in_memory` leaves the database alone: sessions are read from their hosts, and nothing else is known.

        With no `background`, the engine logs in to hosts by itself. Without `trusts_watch`, it always asks them.
        """
        self._background, self._trusts_watch = background, trusts_watch
        self.settings = settings
        self.prompter = prompter  # None where there is nobody to ask
        self.catalog = Catalog(settings.harnesses)
        self.database = Database(settings.data_dir, in_memory=in_memory)
        self.preferences = Documents(self.database, "preference", str)
        self.by_host: dict[str, HostSessions] = {}
        self._hosts_changed: anyio.Event | None = None
        self._asking = anyio.Lock()
        self.local = self._add_host(
            LocalHost(settings.socket, settings.data_dir, settings.tmux), essential=True
        )
        for name, host in settings.hosts.items():
            self._add_remote(name, host)
        self.caller = caller or Caller()
        self.warnings: set[str] = set()  # about operations that succeeded; whoever shows one removes it
        self.tell: Callable[[str], object] = self.warnings.add  # shows at once what a login prints

    async def __aenter__(self) -> Self:
        await self.database.open()
        await self.renew_ssh_agent()
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            for host_sessions in list(self.by_host.values()):
                await self._disconnect(host_sessions)
            await self.database.aclose()

    async def renew_ssh_agent(self) -> None:
        """Gives the caller's ssh-agent to the sessions on this machine whose own has gone."""
        await ssh_agent.renew_here(self.local.host, self.caller)

    async def _disconnect(self, host_sessions: HostSessions) -> None:
        with contextlib.suppress(SetupError):  # what was not saved is read again next time
            await host_sessions.cache.save()
        await host_sessions.host.aclose()

    def _add_host(self, host: Host, place: str = "", *, essential: bool = False) -> HostSessions:
        stored = Records(self.database, f"{host.name}/{host.socket}{place}")
        self.by_host[host.name] = HostSessions(host, stored, self.catalog, self.settings, essential=essential)
        return self.by_host[host.name]

    def _add_remote(self, name: str, settings: HostSettings) -> None:
        from agentfactory.core.hosts.ssh.host import SshHost

        if self._background:
            transport = self._background.transport(name, settings, self._requester)
        else:
            from agentfactory.core.hosts.ssh.direct import DirectTransport

            transport = DirectTransport(name, settings, self._requester)
        host = SshHost(name, settings, transport)
        # The cache's key has the destination and the folder, because a host's name can come to mean another
        # machine.
        host_sessions = self._add_host(host, f"/{host.destination}/{settings.data_dir}")
        host_sessions.background = self._background if self._trusts_watch else None

    def _requester(self) -> Requester:
        return Requester(os.environ, self._ask_one_at_a_time if self.prompter else None, self.tell)

    async def _ask_one_at_a_time(self, question: str, secret: bool) -> str | None:
        """Several hosts may want a password at once, so their questions take turns."""
        async with self._asking:
            return await self.prompter(question, secret) if self.prompter else None

    async def set_hosts(self, hosts: dict[str, HostSettings]) -> None:
        """Makes these the remote hosts. Those whose settings are the same keep their connections."""
        before, self.settings.hosts = self.settings.hosts, hosts
        # Another task may be iterating over the old dictionary.
        self.by_host = dict(self.by_host)
        gone = [self.by_host.pop(name) for name in before if hosts.get(name) != before[name]]
        for name in hosts:
            if name not in self.by_host:
                self._add_remote(name, hosts[name])
        if self._hosts_changed:
            self._hosts_changed.set()
            self._hosts_changed = None
        for host_sessions in gone:
            await self._disconnect(host_sessions)

    async def follow_hosts(self, follow: Callable[[HostSessions], Awaitable[object]]) -> None:
        """Runs `follow` on each host, present or to come, until that host is removed or this is cancelled."""
        scopes: dict[HostSessions, anyio.CancelScope] = {}

        async def run(host_sessions: HostSessions, scope: anyio.CancelScope) -> None:
            with scope:
                await follow(host_sessions)

        async with task_group() as tasks:
            while True:
                for host_sessions in scopes.keys() - self.by_host.values():
                    scopes.pop(host_sessions).cancel()
                for host_sessions in self.by_host.values():
                    if host_sessions not in scopes:
                        tasks.start_soon(
                            run, host_sessions, scopes.setdefault(host_sessions, anyio.CancelScope())
                        )
                self._hosts_changed = self._hosts_changed or anyio.Event()
                await self._hosts_changed.wait()

    def on_host(self, name: str | None) -> HostSessions:
        if (name or LOCAL) not in self.by_host:
            raise NotFoundError(f"no host {name!r}; add it with af host add {name}")
        return self.by_host[name or LOCAL]

    def select_hosts(self, name: str | None) -> list[HostSessions]:
        """The host with this name, or all hosts if there is no name."""
        return [self.on_host(name)] if name else list(self.by_host.values())

    async def load(self, *, live: bool) -> None:
        """Takes in what earlier runs read of every host's live sessions, or finished ones. It asks no host."""
        for host_sessions in self.select_hosts(None):
            await host_sessions.cache.load(live=live)

    async def current_project(self) -> str:
        """The project that new sessions join, or ""."""
        return await self.preferences.get("project") or ""
