"""Keeps one link to a host, however many tasks want it at once, and makes another when it has gone."""

import asyncio
import importlib
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import anyio

from agentfactory.core.hosts.base import Requester
from agentfactory.core.hosts.ssh.errors import BrokenLinkError, LinkError, NoChannelError, RefusedError

if TYPE_CHECKING:
    from agentfactory.core.hosts.ssh.link import Link
    from agentfactory.core.hosts.ssh.login import Login

REST_AFTER_REFUSAL = 60.0  # servers ban an address that keeps failing to log in


class Connector:
    def __init__(
        self,
        destination: str,
        ssh_config: str,
        requester: Callable[[], Requester],
        greet: Callable[["Link"], Awaitable[None]],
    ) -> None:
        self.rest_after_refusal = REST_AFTER_REFUSAL
        self._route = (destination, ssh_config)
        self._requester = requester
        self._greet = greet
        self._login: Login | None = None
        self._link: Link | None = None
        # The login runs in a task of its own. Cancelling one caller then leaves it, and any question that it
        # is asking, to the others.
        self._attempt: asyncio.Task[Link | LinkError] | None = None
        self._refusal: RefusedError | None = None
        self._refused_until = 0.0
        self._could_ask = self._closed = False

    @property
    def connected(self) -> bool:
        return self._link is not None and not self._link.closed

    @property
    def heard_at(self) -> float:
        """When the host last sent anything, over a link that is still open."""
        return self._link.heard_at if self._link and not self._link.closed else 0

    async def notice_new_config(self) -> None:
        """Forgets a refusal if the SSH config has been edited, and drops a link that now leads to the wrong place."""
        if not self._login or not self._login.config.was_edited():
            return
        self.allow_retry()
        link = self._link
        if link and not link.closed and await self._login.leads_elsewhere() and link is self._link:
            self._link = None
            link.close()

    async def link(self) -> "Link":
        if self._closed:
            raise RefusedError("it is no longer in the fleet")
        if self._link and not self._link.closed:
            return self._link
        if (
            self._refusal
            and time.monotonic() < self._refused_until
            and self._could_ask >= bool(self._requester().ask)
        ):
            raise RefusedError(str(self._refusal))
        if not self._attempt or self._attempt.done():
            self._attempt = asyncio.create_task(self._connect())
        attempt = self._attempt
        await asyncio.wait([attempt])
        result = BrokenLinkError() if attempt.cancelled() else attempt.result()
        if isinstance(result, RefusedError) and not self._could_ask and self._requester().ask:
            return await self.link()  # that attempt was begun by someone who could not be asked
        if isinstance(result, LinkError):
            raise type(result)(*result.args)
        return result

    async def _connect(self) -> "Link | LinkError":
        # Importing asyncssh takes a quarter of a second, which would freeze the workspace if it were done on
        # the event loop.
        await anyio.to_thread.run_sync(importlib.import_module, "agentfactory.core.hosts.ssh.login")
        from agentfactory.core.hosts.ssh.login import Login

        if self._link:
            self._link.close()
        self._login = self._login or Login(*self._route, self._requester)
        could_ask = bool(self._requester().ask)
        try:
            self._link = await self._greeted(self._login)
            return self._link
        except LinkError as error:
            if isinstance(error, RefusedError):
                # One who was asked in the course of it must not be asked again at once.
                self._refusal, self._could_ask = error, could_ask or self._login.has_asked
                self._refused_until = time.monotonic() + self.rest_after_refusal
            return error

    async def _greeted(self, login: "Login", *, may_borrow: bool = True) -> "Link":
        from agentfactory.core.hosts.ssh.link import Link

        connection = await login.connect(may_borrow=may_borrow)
        link = Link(connection, login.timeout)
        try:
            await self._greet(link)
            return link
        except BaseException as error:
            link.close()
            if not isinstance(error, NoChannelError):
                if isinstance(error, LinkError) and login.has_asked:
                    raise RefusedError(str(error)) from None
                raise
        if not connection.is_borrowed:
            raise RefusedError("it refuses to run commands")
        return await self._greeted(login, may_borrow=False)  # as ssh does when its master is full

    def allow_retry(self) -> None:
        """The next attempt is made at once, and may ask its questions again."""
        self._refusal = None
        if self._login:
            self._login.start_afresh()

    async def aclose(self) -> None:
        self._closed = True
        if self._attempt and self._attempt.cancel():
            await asyncio.wait([self._attempt], timeout=1)
        if self._link:
            self._link.close()
            await anyio.lowlevel.checkpoint()
