"""What `SshHost` needs of a login, whether this process holds it or the background process does."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.hosts.base import Outcome, Probe, ReadResult


class Facts(NamedTuple):
    """What a host says of itself at each login."""

    home: str
    tmux: str
    af_command: str
    data_dir: str

    @classmethod
    def assumed(cls, settings: HostSettings) -> "Facts":
        """Until the first login."""
        return cls("/", settings.tmux or "tmux", "", settings.data_dir)


class Change(NamedTuple):
    """A script that runs unless the receipt of this name exists, and a `read` to make straight after it."""

    receipt: str
    script: str
    again: bool = False  # an earlier try may have got through
    probes: Sequence[Probe] = ()
    tmux: str = ""


class TerminalChannel(ByteStream):
    """A program on a terminal of the host's."""

    async def resize(self, width: int, height: int) -> None:
        raise NotImplementedError

    async def exit_code(self) -> int | None:
        """Once its output has ended. None means that the link broke."""
        raise NotImplementedError


class Transport(Protocol):
    """Every method logs in if it has to, and fails with a LinkError. `Host` explains those of the same name."""

    facts: Facts

    @property
    def connected(self) -> bool: ...

    async def connect(self) -> None: ...

    def allow_retry(self) -> None: ...

    async def aclose(self) -> None: ...

    async def query(self, script: str) -> Outcome: ...

    async def change(self, change: Change) -> tuple[Outcome | None, ReadResult | None]:
        """None stands for an outcome that is lost, or a read that has to be made again.

        It raises NotSentError if a first try surely did not get through.
        """

    async def post(self, script: str) -> None: ...

    async def drop_receipt(self, receipt: str) -> None:
        """It does not wait for the host."""

    async def read(
        self, probes: Sequence[Probe], tmux: str, wait: float, poll_every: float
    ) -> ReadResult: ...

    def feed(self, script: str) -> AbstractAsyncContextManager[ByteSendStream]: ...

    def terminal(
        self, script: str, kind: str, size: tuple[int, int]
    ) -> AbstractAsyncContextManager[TerminalChannel]:
        """`kind` is the value for TERM."""

    async def dial(self, port: int) -> ByteStream: ...
