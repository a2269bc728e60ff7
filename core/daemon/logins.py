"""The logins that the background process holds, and who is asked when one needs a person."""

import contextlib
import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping

from msgspec import structs

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.hosts.base import Requester
from agentfactory.core.hosts.ssh.connector import REST_AFTER_REFUSAL
from agentfactory.core.hosts.ssh.direct import DirectTransport
from agentfactory.core.hosts.ssh.errors import RefusedError

_FREE_TRIES = 3  # refused logins that may follow each other without a rest

log = logging.getLogger(__name__)


class SharedLogin(DirectTransport):
    """After a refusal it never tries again unless some af wants it to, since servers ban those who keep failing."""

    def __init__(self, name: str, settings: HostSettings) -> None:
        super().__init__(name, settings, self._requester)
        self.name = name
        self.is_wanted = False  # some af has needed it
        self.asking_since = math.inf  # when a person was given the question that is still open
        self.connector.rest_after_refusal = math.inf
        self._environment: Mapping[str, str] = os.environ
        self._waiting: list[Requester] = []
        self._refusals, self._retried_at = 0, 0.0

    def _requester(self) -> Requester:
        return Requester(
            self._environment,
            self._ask_person if any(each.ask for each in self._waiting) else None,
            self._tell,
        )

    def _tell(self, line: str) -> None:
        for each in self._waiting:
            each.tell(line)

    async def _ask_person(self, question: str, secret: bool) -> str | None:
        if not (ask := next((each.ask for each in self._waiting if each.ask), None)):
            return None
        self.asking_since = time.monotonic()
        try:
            return await ask(question, secret)
        finally:
            self.asking_since = math.inf

    @contextlib.contextmanager
    def _waited_for(self, requester: Requester) -> Iterator[None]:
        self._waiting.append(requester)
        try:
            yield
        finally:
            self._waiting.remove(requester)

    async def connect_for(self, requester: Requester, is_new_try: bool) -> None:
        """`is_new_try` says that this is a new command, and not one more attempt of the same."""
        self.is_wanted = True
        if is_new_try:
            await self.connector.notice_new_config()
        if self.connected:
            return
        has_rested = time.monotonic() - self._retried_at > REST_AFTER_REFUSAL
        if (is_new_try and (requester.ask or self._refusals < _FREE_TRIES)) or has_rested:
            self.allow_retry()
            self._retried_at = time.monotonic()
        self._environment = requester.environment
        with self._waited_for(requester):
            try:
                await self.connect()
            except RefusedError:
                self._refusals += 1
                raise
        self._refusals = 0

    async def aclose(self) -> None:
        """An engine that is done with it leaves it open for the others."""


class Logins:
    def __init__(self) -> None:
        self._held: dict[tuple[str, tuple[str, ...]], SharedLogin] = {}

    def get(self, name: str, settings: HostSettings) -> SharedLogin:
        key = name, structs.astuple(settings)
        if key not in self._held:
            self._held[key] = SharedLogin(name, settings)
        return self._held[key]

    def transport(self, name: str, host: HostSettings, requester: Callable[[], Requester]) -> SharedLogin:
        return self.get(name, host)

    def connected(self) -> list[str]:
        return sorted(each.name for each in self._held.values() if each.connected)

    async def keep_only(self, hosts: Mapping[str, HostSettings]) -> None:
        for key in self._held.keys() - {(name, structs.astuple(each)) for name, each in hosts.items()}:
            login = self._held.pop(key)
            log.info("leaving %s", login.name)
            await login.connector.aclose()
