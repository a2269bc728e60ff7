"""A login that this process holds, and the requests that it makes of the shells there."""

import contextlib
import os
import shlex
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import anyio
from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.config.shared_disks import own_folder
from agentfactory.core.hosts.base import Outcome, Probe, ReadResult, Requester, whole
from agentfactory.core.hosts.ssh import wire
from agentfactory.core.hosts.ssh.connector import Connector
from agentfactory.core.hosts.ssh.errors import LinkError, NotSentError, RefusedError, SilenceError
from agentfactory.core.hosts.ssh.transport import Change, Facts, TerminalChannel
from agentfactory.core.model.errors import SetupError
from agentfactory.core.shell.scripts import load

if TYPE_CHECKING:
    from agentfactory.core.hosts.ssh.link import Link, Shell

# A link has eight shells. Scripts can be slow, so they may hold only half of them, and a refresh always gets
# one soon.
_MOST_SCRIPTS, _MOST_WAITS = 4, 4
# A hung host looks like a quiet one for this long, plus the link's timeout. In a longer wait it sends signs of life.
_LONGEST_SILENCE = 3.0
_FLOOD_RATE = 200_000  # bytes a second, before compression, of output that nobody is watching


class DirectTransport:
    def __init__(self, name: str, settings: HostSettings, requester: Callable[[], Requester]) -> None:
        self.connector = Connector(settings.ssh or name, settings.ssh_config, requester, self._greet)
        self.is_silent = False  # the last attempt to reach it ran out of time
        self._name = name
        self._settings = settings
        self.facts = Facts.assumed(settings)
        self._tools = ""  # whose `stat` and `tail` it has: gnu, bsd or busybox
        self._scripts = anyio.Semaphore(_MOST_SCRIPTS)
        self._waits = 0
        self._skew: float | None = None
        self._least_poll_every = 0.0
        self._swept = False

    async def _greet(self, link: "Link") -> None:
        folder = self._settings.data_dir or HostSettings().data_dir
        mark = wire.new_mark()
        call = self._shell_script(mark) + shlex.join(["hello", self._settings.tmux or "tmux", folder])
        reply = await (await link.shell()).ask(mark, call, link.timeout)
        said = {head[0]: os.fsdecode(body).removesuffix("\n") for head, body in reply}
        data_dir = own_folder(wire.from_home(said["home"], folder), said["disk"], said["machine"])
        if not said["tools"]:
            raise RefusedError("it has no stat on the PATH that sshd gives; install coreutils there")
        if "\n" in data_dir:
            raise RefusedError("its data_dir has a newline in it; choose another")
        self.facts = Facts(said["home"], said["tmux"], said["af"] and shlex.quote(said["af"]), data_dir)
        self._tools = said["tools"]

    def _shell_script(self, mark: str) -> str:
        return load("hosts/ssh/shell").compose(
            {
                "tools": self._tools,
                "tmux": self.facts.tmux,
                "socket": self._settings.socket,
                "receipts": f"{self.facts.data_dir}/receipts",
                "mark": mark,
            }
        )

    async def _ask(self, shell: "Shell", mark: str, call: str, silence: float | None) -> list[wire.Section]:
        if not shell.prepared:
            call, shell.prepared = self._shell_script(mark) + call, True
        return await shell.ask(mark, call, silence)

    @property
    def connected(self) -> bool:
        return self.connector.connected

    @contextlib.contextmanager
    def _noting_silence(self) -> Iterator[None]:
        try:
            yield
        except LinkError as error:
            self.is_silent = isinstance(error, SilenceError)
            raise

    async def connect(self) -> None:
        with self._noting_silence():
            await self.connector.link()

    def allow_retry(self) -> None:
        self.connector.allow_retry()

    async def aclose(self) -> None:
        await self.connector.aclose()

    async def _shell(self) -> "Shell":
        return await (await self.connector.link()).shell()

    async def query(self, script: str) -> Outcome:
        async with self._scripts:
            call = f"query {shlex.quote(whole(script))}"
            outcome = wire.outcome(await self._ask(await self._shell(), wire.new_mark(), call, None))
        assert outcome
        return outcome

    async def change(self, change: Change) -> tuple[Outcome | None, ReadResult | None]:
        async with self._scripts:
            try:
                shell = await self._shell()
            except LinkError as error:
                raise error if change.again else NotSentError(str(error)) from None
            sweep, self._swept = "" if self._swept else "sweep_receipts\n", True
            call, sent = (
                f"{sweep}change {shlex.quote(whole(change.script))}{' again' * change.again}",
                time.time(),
            )
            read, paths = shell.names.read_request(change.probes, change.tmux, 0, 0)
            reply = await self._ask(shell, change.receipt, f"{call}\nsection read\n{read}", None)
        cut = [each.head for each in reply].index(["read"])
        found, short = self._result(reply[cut:], paths, sent)
        return wire.outcome(reply[:cut]), None if short else found

    async def post(self, script: str) -> None:
        # The next request takes the same shell, and so comes after it.
        if not (await self.connector.link()).tell(
            f"printf %s {shlex.quote(whole(script))} | /bin/sh -s af-script"
        ):
            await self.query(script)

    async def drop_receipt(self, receipt: str) -> None:
        if self.connected:
            (await self.connector.link()).tell(
                shlex.join(["rm", "-f", f"{self.facts.data_dir}/receipts/{receipt}"])
            )

    def _adjust_skew(self, theirs: float, sent: float) -> None:
        """Estimates how far our clock is ahead of the host's.

        A reply takes time to arrive, so each gives an upper bound, and the lowest so far is kept. It is
        dropped when a reply contradicts it, which means that one of the clocks has been set.
        """
        at_most, at_least = time.time() - theirs, sent - theirs - 1
        if self._skew is None or not at_least <= self._skew <= at_most:
            self._skew = at_most

    def _result(
        self, reply: list[wire.Section], paths: dict[str, str], sent: float
    ) -> tuple[ReadResult, list[str]]:
        if (theirs := wire.clock(reply)) is not None:
            self._adjust_skew(theirs, sent)
        chunks, short = wire.chunks(reply, paths)
        return ReadResult(chunks, wire.outcome(reply), self._skew or 0), short

    async def _read_once(
        self, link: "Link", probes: Sequence[Probe], tmux: str, wait: float, poll_every: float
    ) -> ReadResult:
        for _ in range(3):
            shell, sent = await link.shell(), time.time()
            call, paths = shell.names.read_request(probes, tmux, wait, poll_every)
            reply = await self._ask(shell, wire.new_mark(), call, min(wait, _LONGEST_SILENCE) + link.timeout)
            found, short = self._result(reply, paths, sent)
            # A log comes back short if it is rotated as we read it, and is then read again.
            if not short:
                return found
            wait = 0
        raise SetupError(f"cannot read {short[0]} on {self._name}; check its permissions")

    async def _await_change(
        self, link: "Link", probes: Sequence[Probe], tmux: str, wait: float, poll_every: float
    ) -> ReadResult:
        if self._waits >= min(_MOST_WAITS, link.capacity - 1):
            await anyio.sleep(min(wait, 0.1 if any(probe.urgent for probe in probes) else poll_every))
            return await self._read_once(link, probes, tmux, 0, 0)
        self._waits += 1
        try:
            poll_every = max(poll_every, self._least_poll_every, 0.02)
            found = await self._read_once(link, probes, tmux, wait, poll_every)
        finally:
            self._waits -= 1
        if unwatched := [found.chunks.get(probe.path) for probe in probes if probe.cap and not probe.urgent]:
            self._least_poll_every = sum(len(chunk.data) for chunk in unwatched if chunk) / _FLOOD_RATE
        return found

    async def read(self, probes: Sequence[Probe], tmux: str, wait: float, poll_every: float) -> ReadResult:
        request = self._await_change if wait > 0 else self._read_once
        with self._noting_silence():
            found = await request(await self.connector.link(), probes, tmux, max(wait, 0), poll_every)
        self.is_silent = False
        return found

    @contextlib.asynccontextmanager
    async def feed(self, script: str) -> AsyncIterator[ByteSendStream]:
        async with (await self.connector.link()).feed(script) as stream:
            yield stream

    @contextlib.asynccontextmanager
    async def terminal(self, script: str, kind: str, size: tuple[int, int]) -> AsyncIterator[TerminalChannel]:
        async with (await self.connector.link()).terminal(script, kind, size) as channel:
            yield channel

    async def dial(self, port: int) -> ByteStream:
        return await (await self.connector.link()).dial(port)
