"""What every operation needs: the settings, the database and the hosts."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Self

import anyio

from agentfactory.core.config.settings import HostSettings, Settings
from agentfactory.core.errors import NotFoundError, SetupError
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.site import Site
from agentfactory.core.fleet.tasks import task_group
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.hosts.base import Asker, Host
from agentfactory.core.hosts.local import LocalHost
from agentfactory.core.model import LOCAL
from agentfactory.core.store.database import Database
from agentfactory.core.store.documents import Documents
from agentfactory.core.store.records import Records


class Engine:
    def __init__(
        self,
        settings: Settings,
        *,
        caller: Caller | None = None,
        asker: Asker | None = None,
        in_memory: bool = False,
    ) -> None:
        """`in_memory` leaves the database alone: sessions are read from their hosts, and nothing else is known."""
        self.settings = settings
        self.asker = asker  # None where there is nobody to ask
        self.catalog = Catalog(settings.harnesses)
        self.database = Database(settings.data_dir, in_memory=in_memory)
        self.preferences = Documents(self.database, "preference", str)
        self.sites: dict[str, Site] = {}
        self._sites_changed: anyio.Event | None = None
        self._asking = anyio.Lock()
        self.local = self._enlist(
            LocalHost(settings.socket, settings.data_dir, settings.tmux), essential=True
        )
        for name, host in settings.hosts.items():
            self._enlist_remote(name, host)
        self.caller = caller or Caller()

    async def __aenter__(self) -> Self:
        await self.database.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            for site in list(self.sites.values()):
                await self._leave(site)
            await self.database.aclose()

    async def _leave(self, site: Site) -> None:
        with contextlib.suppress(SetupError):  # what was not saved is read again next time
            await site.roster.save()
        await site.host.aclose()

    def _enlist(self, host: Host, place: str = "", *, essential: bool = False) -> Site:
        stored = Records(self.database, f"{host.name}/{host.socket}{place}")
        self.sites[host.name] = Site(host, stored, self.catalog, self.settings, essential=essential)
        return self.sites[host.name]

    def _enlist_remote(self, name: str, settings: HostSettings) -> None:
        from agentfactory.core.hosts.ssh.host import SshHost

        host = SshHost(name, settings, lambda: self._ask_in_turn if self.asker else None)
        # What was read under this name is no use once the name means another machine or folder.
        self._enlist(host, f"/{host.destination}/{settings.data_dir}")

    async def _ask_in_turn(self, question: str, secret: bool) -> str | None:
        """Several hosts may connect at once, and there is one person."""
        async with self._asking:
            return await self.asker(question, secret) if self.asker else None

    async def set_hosts(self, hosts: dict[str, HostSettings]) -> None:
        """Makes these the remote hosts. Those whose settings are the same keep their connections."""
        before, self.settings.hosts = self.settings.hosts, hosts
        self.sites = dict(self.sites)  # someone may be going through the old one
        gone = [self.sites.pop(name) for name in before if hosts.get(name) != before[name]]
        for name in hosts:
            if name not in self.sites:
                self._enlist_remote(name, hosts[name])
        if self._sites_changed:
            self._sites_changed.set()
            self._sites_changed = None
        for site in gone:
            await self._leave(site)

    async def follow_sites(self, follow: Callable[[Site], Awaitable[object]]) -> None:
        """Runs `follow` on each host, present or to come, until that host is removed or this is cancelled."""
        scopes: dict[Site, anyio.CancelScope] = {}

        async def run(site: Site, scope: anyio.CancelScope) -> None:
            with scope:
                await follow(site)

        async with task_group() as tasks:
            while True:
                for site in scopes.keys() - self.sites.values():
                    scopes.pop(site).cancel()
                for site in self.sites.values():
                    if site not in scopes:
                        tasks.start_soon(run, site, scopes.setdefault(site, anyio.CancelScope()))
                self._sites_changed = self._sites_changed or anyio.Event()
                await self._sites_changed.wait()

    def site(self, name: str | None) -> Site:
        if (name or LOCAL) not in self.sites:
            raise NotFoundError(f"no host {name!r}; add it with af host add {name}")
        return self.sites[name or LOCAL]

    def chosen_sites(self, name: str | None) -> list[Site]:
        """That host's, or with no name all."""
        return [self.site(name)] if name else list(self.sites.values())

    async def load(self, *, live: bool) -> None:
        """Takes in what earlier runs read of every host's live sessions, or finished ones. It asks no host."""
        for site in self.chosen_sites(None):
            await site.roster.load(live=live)

    async def current_project(self) -> str:
        """The project that new sessions join, or ""."""
        return await self.preferences.get("project") or ""
