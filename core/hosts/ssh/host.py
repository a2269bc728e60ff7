"""The `Host` interface over SSH."""

import contextlib
import os
import posixpath
import shlex
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import anyio
from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.config.shared_disks import own_folder
from agentfactory.core.hosts.base import Outcome, Probe, Prompter, ReadResult, whole
from agentfactory.core.hosts.ssh import wire
from agentfactory.core.hosts.ssh.connector import Connector
from agentfactory.core.hosts.ssh.errors import BrokenLinkError, LinkError, RefusedError
from agentfactory.core.model.errors import AfError, SetupError, UnreachableError
from agentfactory.core.shell.scripts import load
from agentfactory.core.text.display import one_line

if TYPE_CHECKING:
    from agentfactory.core.hosts.ssh.link import Link, Shell

# A link has eight shells. Scripts can be slow, so they may hold only half of them, and a refresh always gets
# one soon.
_MOST_SCRIPTS, _MOST_WAITS = 4, 4
# A hung host looks like a quiet one for this long, plus the link's timeout.
_LONGEST_WAIT = 3.0
_RECOVERY = 20.0  # how long to try to learn what became of a change
_FLOOD_RATE = 200_000  # bytes a second, before compression, of output that nobody is watching


def _new_mark() -> str:
    return os.urandom(8).hex()


class SshHost:
    has_own_ports = True

    def __init__(self, name: str, settings: HostSettings, prompter: Callable[[], Prompter | None]) -> None:
        self.name = name
        self.where = f" on {name}"
        self.settings = settings
        self.destination = settings.ssh or name
        self.socket = settings.socket
        self.tmux = settings.tmux or "tmux"
        self.data_dir = settings.data_dir
        self.af_command = ""
        self._home = "/"
        self._tools = ""  # whose `stat` and `tail` it has: gnu, bsd or busybox
        self._connector = Connector(self.destination, settings.ssh_config, prompter, self._greet)
        self._scripts = anyio.Semaphore(_MOST_SCRIPTS)
        self._waits = 0
        self._skew: float | None = None
        self._least_poll_every = 0.0
        self._swept = False

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except LinkError as error:
            cause, _, advice = one_line(str(error), 600).partition("; ")
            raise UnreachableError(
                f"cannot reach {self.name}: {cause}; {advice or 'check that ssh works'}"
            ) from None

    async def _greet(self, link: "Link") -> None:
        folder = self.settings.data_dir or HostSettings().data_dir
        mark = _new_mark()
        call = self._shell_script(mark) + shlex.join(["hello", self.settings.tmux or "tmux", folder])
        reply = await (await link.shell()).ask(mark, call, link.timeout)
        facts = {head[0]: os.fsdecode(body).removesuffix("\n") for head, body in reply}
        self._home, self.tmux = facts["home"], facts["tmux"]
        self.af_command = facts["af"] and shlex.quote(facts["af"])
        self.data_dir = own_folder(self.absolute(folder), facts["disk"], facts["machine"])
        if not facts["tools"]:
            raise RefusedError("it has no stat on the PATH that sshd gives; install coreutils there")
        if "\n" in self.data_dir:
            raise RefusedError("its data_dir has a newline in it; choose another")
        self._tools = facts["tools"]

    def _shell_script(self, mark: str) -> str:
        receipts = f"{self.data_dir}/receipts"
        return load("hosts/ssh/shell").compose(
            {
                "tools": self._tools,
                "tmux": self.tmux,
                "socket": self.socket,
                "receipts": receipts,
                "mark": mark,
            }
        )

    async def _ask(self, shell: "Shell", mark: str, call: str, silence: float | None) -> list[wire.Section]:
        if not shell.prepared:
            call, shell.prepared = self._shell_script(mark) + call, True
        return await shell.ask(mark, call, silence)

    @property
    def connected(self) -> bool:
        return self._connector.connected

    async def connect(self) -> None:
        with self._reaching():
            await self._connector.link()

    def allow_retry(self) -> None:
        self._connector.allow_retry()

    async def round_trip(self) -> float:
        start = time.perf_counter()
        await self.read([])
        return time.perf_counter() - start

    async def aclose(self) -> None:
        await self._connector.aclose()

    async def _script(self, mark: str, call: str) -> Outcome | None:
        shell = await (await self._connector.link()).shell()
        return wire.outcome(await self._ask(shell, mark, call, None))

    async def query(self, script: str) -> Outcome:
        with self._reaching():
            async with self._scripts:
                call = f"query {shlex.quote(whole(script))}"
                try:
                    outcome = await self._script(_new_mark(), call)
                except BrokenLinkError:
                    outcome = await self._script(_new_mark(), call)
        assert outcome
        return outcome

    async def run(self, script: str) -> Outcome:
        mark, call = _new_mark(), f"change {shlex.quote(whole(script))}"
        async with self._scripts:
            with self._reaching():
                shell = await (await self._connector.link()).shell()
            sweep, self._swept = "" if self._swept else "sweep_receipts\n", True
            try:
                outcome = wire.outcome(await self._ask(shell, mark, sweep + call, None))
                shell.tell(f'rm -f "$receipts/{mark}"')
            except LinkError:
                # The receipt is not removed here: the first request may still reach the host, and must find
                # it.
                outcome = await self._recover(mark, f"{call} again")
        if not outcome:
            raise UnreachableError(
                f"the link to {self.name} broke, and this may or may not have been done there;"
                " check with af status or af peek before you repeat it"
            )
        return outcome

    async def _recover(self, mark: str, call: str) -> Outcome | None:
        deadline, pause = time.monotonic() + _RECOVERY, 0.1
        while time.monotonic() < deadline:
            await anyio.sleep(pause)
            try:
                return await self._script(mark, call)
            except RefusedError:
                break
            except LinkError:
                pause = min(pause * 2, 3)
        return None

    def _adjust_skew(self, theirs: float, sent: float) -> None:
        """Estimates how far our clock is ahead of the host's.

        A reply takes time to arrive, so each gives an upper bound, and the lowest so far is kept. It is
        dropped when a reply contradicts it, which means that one of the clocks has been set.
        """
        at_most, at_least = time.time() - theirs, sent - theirs - 1
        if self._skew is None or not at_least <= self._skew <= at_most:
            self._skew = at_most

    async def _read_once(
        self, link: "Link", probes: Sequence[Probe], tmux: str, wait: float, poll_every: float
    ) -> ReadResult:
        for _ in range(3):
            shell, sent = await link.shell(), time.time()
            call, paths = shell.names.read_request(probes, tmux, wait, poll_every)
            reply = await self._ask(shell, _new_mark(), call, wait + link.timeout)
            if (theirs := wire.clock(reply)) is not None:
                self._adjust_skew(theirs, sent)
            chunks, short = wire.chunks(reply, paths)
            # A log comes back short if it is rotated as we read it, and is then read again.
            if not short:
                return ReadResult(chunks, wire.outcome(reply), self._skew or 0)
            wait = 0
        raise SetupError(f"cannot read {short[0]} on {self.name}; check its permissions")

    async def _await_change(
        self, link: "Link", probes: Sequence[Probe], tmux: str, wait: float, poll_every: float
    ) -> ReadResult:
        if self._waits >= min(_MOST_WAITS, link.capacity - 1):
            await anyio.sleep(min(wait, 0.1 if any(probe.urgent for probe in probes) else poll_every))
            return await self._read_once(link, probes, tmux, 0, 0)
        self._waits += 1
        try:
            poll_every = max(poll_every, self._least_poll_every, 0.02)
            found = await self._read_once(link, probes, tmux, min(wait, _LONGEST_WAIT), poll_every)
        finally:
            self._waits -= 1
        if unwatched := [found.chunks.get(probe.path) for probe in probes if probe.cap and not probe.urgent]:
            self._least_poll_every = sum(len(chunk.data) for chunk in unwatched if chunk) / _FLOOD_RATE
        return found

    async def read(
        self, probes: Sequence[Probe], tmux: str = "", *, wait: float = 0, poll_every: float = 0.25
    ) -> ReadResult:
        read_request = self._await_change if wait > 0 else self._read_once
        with self._reaching():
            link = await self._connector.link()
            try:
                return await read_request(link, probes, tmux, max(wait, 0), poll_every)
            except BrokenLinkError:
                # A connection can die unnoticed while it is idle.
                return await self._read_once(await self._connector.link(), probes, tmux, 0, 0)

    @contextlib.asynccontextmanager
    async def feed(self, script: str) -> AsyncIterator[ByteSendStream]:
        with self._reaching():
            link = await self._connector.link()
            from agentfactory.core.hosts.ssh.streams import ChannelStream

            async with link.process(f"cd /; exec >/dev/null 2>&1\n{script}", request_pty=False) as process:
                stream = ChannelStream(process.stdout, process.stdin)
                try:
                    yield stream
                except anyio.BrokenResourceError:
                    raise BrokenLinkError from None
                await stream.send_eof()
                with anyio.move_on_after(link.timeout):
                    await process.wait_closed()

    async def terminal(self, script: str, *, last: bool = False) -> int:
        with self._reaching():
            link = await self._connector.link()
            from agentfactory.core.hosts.ssh.streams import relay_terminal

            return await relay_terminal(link, script)

    async def dial(self, port: int) -> ByteStream:
        with self._reaching():
            link = await self._connector.link()
            from agentfactory.core.hosts.ssh.streams import ChannelStream

            try:
                return ChannelStream(*await link.dial(port))
            except BrokenLinkError as error:
                if link.closed:
                    raise
                raise AfError(
                    f"cannot connect to port {port} on {self.name}: {one_line(str(error))}"
                ) from None

    def environment(self) -> str:
        return f"{{ (\n{load('hosts/ssh/environment').compose({})}); }}"

    def absolute(self, path: str) -> str:
        inside_home = path[2:].lstrip("/") if path == "~" or path.startswith("~/") else path
        return posixpath.normpath(posixpath.join(self._home, inside_home))

    def path_to_store(self, path: str) -> str:
        return path  # it is taken from the host's home, which does not move

    def same_folder(self, path: str) -> str:
        return ""

    def tmux_advice(self) -> str:
        return f"install tmux 3.2 or newer there, or set hosts.{self.name}.tmux to its path"
