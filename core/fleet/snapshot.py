"""What the background process gives an engine: its logins, and what its watch on a host already knows."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.fleet.repairs import Whereabouts
from agentfactory.core.hosts.base import Requester
from agentfactory.core.model.pane import Pane
from agentfactory.core.store.records import Record

if TYPE_CHECKING:
    from agentfactory.core.hosts.ssh.transport import Transport


class Snapshot(Struct):
    """Sessions as a refresh would find them now, or the `problem` of a host that is known to hang."""

    records: dict[str, Record] = {}
    panes: dict[str, Pane] = {}
    hidden: dict[str, Whereabouts] = {}
    problem: str = ""


class Background(Protocol):
    def transport(self, name: str, host: HostSettings, requester: Callable[[], Requester]) -> "Transport": ...

    async def snapshot(
        self, name: str, ids: Collection[str], of_all: bool, roster_offset: int
    ) -> bytes | None:
        """A Snapshot in MessagePack, of these sessions and with `of_all` every live one. None if it is not sure."""
