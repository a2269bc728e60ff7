"""What every operation needs: the settings, the database and the hosts."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Iterable
from typing import Self, TypeVar

import anyio

from agentfactory.core.config.settings import Settings
from agentfactory.core.errors import NotFoundError, SetupError, sole_error
from agentfactory.core.fleet.site import Site
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.hosts.local import LocalHost
from agentfactory.core.model import LOCAL
from agentfactory.core.store.database import Database
from agentfactory.core.store.documents import Documents

T = TypeVar("T")
R = TypeVar("R")

# Asks a person: `(question, secret)`. It returns None if they decline.
Asker = Callable[[str, bool], Awaitable[str | None]]


async def gather(work: Callable[[T], Awaitable[R]], items: Iterable[T], limit: int = 16) -> list[R]:
    """The results in order. The first error cancels the rest and is raised as it is."""
    todo = list(items)
    if len(todo) == 1:
        return [await work(todo[0])]
    results: dict[int, R] = {}
    slots = anyio.Semaphore(limit)

    async def one(index: int) -> None:
        async with slots:
            results[index] = await work(todo[index])

    try:
        async with anyio.create_task_group() as tasks:
            for index in range(len(todo)):
                tasks.start_soon(one, index)
    except ExceptionGroup as group:
        raise sole_error(group) from None
    return [results[index] for index in range(len(todo))]


class Engine:
    def __init__(self, settings: Settings, *, asker: Asker | None = None) -> None:
        self.settings = settings
        self.asker = asker  # None where there is nobody to ask
        self.catalog = Catalog(settings.harnesses)
        self.database = Database(settings.data_dir)
        self.preferences = Documents(self.database, "preference", str)
        self.local = Site(
            LocalHost(settings.socket, settings.data_dir, settings.tmux),
            self.database,
            self.catalog,
            settings,
        )
        self.sites = {LOCAL: self.local}
        self.caller = os.environ.get("AF_SESSION_ID") or None  # the session that af is run in

    async def __aenter__(self) -> Self:
        await self.database.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            for site in self.sites.values():
                with contextlib.suppress(SetupError):  # what was not saved is read again next time
                    await site.save()
                await site.host.aclose()
            await self.database.aclose()

    def site(self, name: str | None) -> Site:
        if (name or LOCAL) not in self.sites:
            raise NotFoundError(f"no host {name!r}; add it with af host add {name}")
        return self.sites[name or LOCAL]

    async def current_project(self) -> str:
        """The project that new sessions join, or ""."""
        return await self.preferences.get("project") or ""
