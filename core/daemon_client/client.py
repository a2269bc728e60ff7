"""The background process as an engine uses it. The rest of this package is loaded only if there are hosts."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import msgspec

from agentfactory.core.config.settings import HostSettings, Settings
from agentfactory.core.daemon_client import starter
from agentfactory.core.daemon_client.address import checksum
from agentfactory.core.hosts.base import Requester

if TYPE_CHECKING:
    from agentfactory.core.hosts.ssh.transport import Transport


def digest(settings: Settings) -> str:
    """Two processes agree on a status only if this is the same for both."""
    return checksum(msgspec.msgpack.encode(settings))


class DaemonClient:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.address = starter.address_of(settings)

    def transport(self, name: str, host: HostSettings, requester: Callable[[], Requester]) -> "Transport":
        from agentfactory.core.daemon_client.transport import SharedTransport

        return SharedTransport(self._settings, self.address, name, host, requester)

    async def snapshot(
        self, name: str, ids: Collection[str], of_all: bool, roster_offset: int
    ) -> bytes | None:
        from agentfactory.core.daemon_client import requests

        request = ("snapshot", digest(self._settings), name, list(ids), of_all, roster_offset)
        found: bytes | None = await requests.ask_if_running(self.address, *request)
        return found
