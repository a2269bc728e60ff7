"""The `Host` interface over SSH."""

import contextlib
import time
from collections.abc import AsyncIterator, Iterator, Sequence

import anyio
from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.hosts.base import Outcome, Probe, ReadResult
from agentfactory.core.hosts.ssh import wire
from agentfactory.core.hosts.ssh.errors import (
    BrokenLinkError,
    LinkError,
    NoPortError,
    NotSentError,
    RefusedError,
)
from agentfactory.core.hosts.ssh.transport import Change, Transport
from agentfactory.core.model.errors import AfError, UnreachableError
from agentfactory.core.shell.scripts import load
from agentfactory.core.text.display import one_line

_RECOVERY = 20.0  # how long to try to learn what became of a change


def unreachable(name: str, error: LinkError) -> UnreachableError:
    cause, _, advice = one_line(str(error), 600).partition("; ")
    return UnreachableError(f"cannot reach {name}: {cause}; {advice or 'check that ssh works'}")


class SshHost:
    has_own_ports = True

    def __init__(self, name: str, settings: HostSettings, transport: Transport) -> None:
        self.name = name
        self.where = f" on {name}"
        self.settings = settings
        self.destination = settings.ssh or name
        self.socket = settings.socket
        self._transport = transport

    @property
    def tmux(self) -> str:
        return self._transport.facts.tmux

    @property
    def data_dir(self) -> str:
        return self._transport.facts.data_dir

    @property
    def af_command(self) -> str:
        return self._transport.facts.af_command

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except LinkError as error:
            raise unreachable(self.name, error) from None

    @property
    def connected(self) -> bool:
        return self._transport.connected

    async def connect(self) -> None:
        with self._reaching():
            await self._transport.connect()

    def allow_retry(self) -> None:
        self._transport.allow_retry()

    async def round_trip(self) -> float:
        start = time.perf_counter()
        await self.read([])
        return time.perf_counter() - start

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def query(self, script: str) -> Outcome:
        with self._reaching():
            try:
                return await self._transport.query(script)
            except BrokenLinkError:
                return await self._transport.query(script)

    async def run(self, script: str) -> Outcome:
        return (await self._change(Change(wire.new_mark(), script)))[0]

    async def run_and_read(
        self, script: str, probes: Sequence[Probe], tmux: str
    ) -> tuple[Outcome, ReadResult | None]:
        return await self._change(Change(wire.new_mark(), script, probes=probes, tmux=tmux))

    async def post(self, script: str) -> None:
        with self._reaching():
            await self._transport.post(script)

    async def _change(self, change: Change) -> tuple[Outcome, ReadResult | None]:
        try:
            outcome, found = await self._transport.change(change)
        except NotSentError:
            with self._reaching():
                raise
        except LinkError:
            # The receipt stays: the first request may still reach the host, and must find it.
            outcome, found = await self._recover(change._replace(again=True))
        else:
            with contextlib.suppress(LinkError):
                await self._transport.drop_receipt(change.receipt)
        if not outcome:
            raise UnreachableError(
                f"the link to {self.name} broke, and this may or may not have been done there;"
                " check with af status or af peek before you repeat it"
            )
        return outcome, found

    async def _recover(self, change: Change) -> tuple[Outcome | None, ReadResult | None]:
        deadline, pause = time.monotonic() + _RECOVERY, 0.1
        while time.monotonic() < deadline:
            await anyio.sleep(pause)
            try:
                return await self._transport.change(change)
            except RefusedError:
                break
            except LinkError:
                pause = min(pause * 2, 3)
        return None, None

    async def read(
        self, probes: Sequence[Probe], tmux: str = "", *, wait: float = 0, poll_every: float = 0.25
    ) -> ReadResult:
        with self._reaching():
            try:
                return await self._transport.read(probes, tmux, wait, poll_every)
            except BrokenLinkError:
                # A connection can die unnoticed while it is idle.
                return await self._transport.read(probes, tmux, 0, 0)

    @contextlib.asynccontextmanager
    async def feed(self, script: str) -> AsyncIterator[ByteSendStream]:
        with self._reaching():
            async with self._transport.feed(f"cd /; exec >/dev/null 2>&1\n{script}") as stream:
                try:
                    yield stream
                except anyio.BrokenResourceError:
                    raise BrokenLinkError from None

    async def terminal(self, script: str, *, last: bool = False) -> int:
        from agentfactory.core.hosts.ssh.terminal import relay_terminal

        with self._reaching():
            return await relay_terminal(self._transport, script)

    async def dial(self, port: int) -> ByteStream:
        with self._reaching():
            try:
                return await self._transport.dial(port)
            except NoPortError as error:
                raise AfError(
                    f"cannot connect to port {port} on {self.name}: {one_line(str(error))}"
                ) from None

    def environment(self) -> str:
        return f"{{ (\n{load('hosts/ssh/environment').compose({})}); }}"

    def absolute(self, path: str) -> str:
        return wire.from_home(self._transport.facts.home, path)

    def path_to_store(self, path: str) -> str:
        return path  # it is taken from the host's home, which does not move

    def same_folder(self, path: str) -> str:
        return ""

    def tmux_advice(self) -> str:
        return f"install tmux 3.2 or newer there, or set hosts.{self.name}.tmux to its path"
