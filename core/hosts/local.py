"""This machine as a host."""

import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
from anyio.abc import ByteSendStream, ByteStream

from agentfactory.core.hosts.base import TIMED_OUT, TMUX_TIMEOUT, Chunk, Outcome, Probe, ReadResult, whole
from agentfactory.core.model.errors import AfError, SetupError
from agentfactory.core.model.session import LOCAL

T = TypeVar("T")
_POLL, _QUIET_POLL = 0.02, 0.04
# After this long with no change, files are polled half as often, to save CPU.
_QUIET_AFTER = 3.0


async def _in_thread(work: Callable[[], T]) -> T:
    # Cancelling abandons the thread and never kills its process: a change must finish once it has begun.
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return 0


def _chunk(probe: Probe) -> Chunk:
    try:
        with open(probe.path, "rb", buffering=0) as file:
            info = os.fstat(file.fileno())
            start = probe.offset if probe.offset <= info.st_size else 0
            if probe.cap is not None:
                start = max(start, info.st_size - probe.cap)
            return Chunk(info.st_size, os.pread(file.fileno(), info.st_size - start, start), info.st_mtime)
    except FileNotFoundError:
        return Chunk(0, b"", 0)


def _await_change(
    probes: Sequence[Probe], wait: float, poll_every: float, poll: float, abandoned: threading.Event
) -> None:
    urgent = [probe for probe in probes if probe.urgent]
    start = swept = time.monotonic()
    while (now := time.monotonic()) < start + wait and not abandoned.is_set():
        sweep = now - swept >= poll_every
        swept = now if sweep else swept
        for probe in probes if sweep else urgent:
            if _size(probe.path) != probe.offset:
                return
        time.sleep(min(poll, start + wait - now))


class LocalHost:
    name = LOCAL
    where = destination = ""
    has_own_ports = False
    connected = True

    def __init__(self, socket: str, data_dir: str, tmux: str) -> None:
        self.socket = socket
        self.data_dir = data_dir
        self.tmux = tmux
        self._changed_at = 0.0
        self.af_command = shlex.join([sys.executable, "-P", "-m", "agentfactory"])

    async def connect(self) -> None:
        pass

    async def aclose(self) -> None:
        pass

    def allow_retry(self) -> None:
        pass

    async def round_trip(self) -> None:
        return None

    async def dial(self, port: int) -> ByteStream:
        return await anyio.connect_tcp("127.0.0.1", port)

    def _outside(self) -> dict[str, str]:
        """Our helpers belong to neither the session nor the tmux that af may be running in."""
        return {name: value for name, value in os.environ.items() if name not in ("AF_SESSION_ID", "TMUX")}

    def _call(self, argv: list[str], stdin: str, timeout: float | None = None) -> Outcome:
        done = subprocess.run(
            argv,
            input=stdin.encode(errors="surrogateescape"),
            capture_output=True,
            cwd="/",
            env=self._outside(),
            start_new_session=True,
            timeout=timeout,
        )
        return Outcome(done.returncode, done.stdout, done.stderr.decode(errors="replace"))

    async def run(self, script: str) -> Outcome:
        return await _in_thread(lambda: self._call(["/bin/sh", "-s", "af-script"], whole(script)))

    query = run

    async def run_and_read(self, script: str, probes: Sequence[Probe], tmux: str) -> tuple[Outcome, None]:
        return await self.run(script), None

    async def post(self, script: str) -> None:
        await self.run(script)

    def _read(self, probes: Sequence[Probe], tmux: str) -> ReadResult:
        changed = [probe for probe in probes if _size(probe.path) != probe.offset]
        if changed:
            self._changed_at = time.monotonic()
        chunks = {probe.path: _chunk(probe) for probe in changed}
        script = "".join(dict.fromkeys([tmux, *(probe.tmux for probe in changed)]))
        if not script:
            return ReadResult(chunks, None)
        argv = [self.tmux, "-u", "-L", self.socket, "source-file", "-"]
        try:
            return ReadResult(chunks, self._call(argv, script, TMUX_TIMEOUT))
        except OSError as error:
            return ReadResult(chunks, Outcome(127, b"", str(error)))
        except subprocess.TimeoutExpired:
            return ReadResult(chunks, Outcome(TIMED_OUT, b"", ""))

    async def read(
        self, probes: Sequence[Probe], tmux: str = "", *, wait: float = 0, poll_every: float = 0.25
    ) -> ReadResult:
        abandoned = threading.Event()

        def work() -> ReadResult:
            poll = _QUIET_POLL if time.monotonic() - self._changed_at > _QUIET_AFTER else _POLL
            _await_change(probes, wait, poll_every, poll, abandoned)
            return ReadResult({}, None) if abandoned.is_set() else self._read(probes, tmux)

        try:
            return await _in_thread(work)
        except OSError as error:
            raise SetupError(f"cannot read {error.filename}: {error.strerror}") from None
        finally:
            abandoned.set()

    @asynccontextmanager
    async def feed(self, script: str) -> AsyncIterator[ByteSendStream]:
        process = await anyio.open_process(
            ["/bin/sh", "-c", script],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env=self._outside(),
            start_new_session=True,
        )
        assert process.stdin
        try:
            yield process.stdin
        finally:
            with anyio.CancelScope(shield=True):
                await process.aclose()

    async def terminal(self, script: str, *, last: bool = False) -> int:
        if last:
            os.execv("/bin/sh", ["sh", "-c", script])
        return await _in_thread(lambda: subprocess.call(["/bin/sh", "-c", script], env=self._outside()))

    def environment(self) -> str:
        lines = [
            f"command export {name}={shlex.quote(value)}\n"
            for name, value in os.environ.items()
            if name.isascii() and name.isidentifier()
        ]
        return f"printf %s {shlex.quote(''.join(lines))}"

    def absolute(self, path: str) -> str:
        try:
            return os.path.abspath(os.path.expanduser(path))
        except FileNotFoundError:
            raise AfError("the current folder no longer exists; change to another, or give -C") from None

    def path_to_store(self, path: str) -> str:
        return self.absolute(path)

    def same_folder(self, path: str) -> str:
        return path

    def tmux_advice(self) -> str:
        from shutil import which

        managers = {"apt-get": "install", "dnf": "install", "pacman": "-S", "apk": "add", "zypper": "install"}
        lines = [f"sudo {manager} {verb} tmux" for manager, verb in managers.items() if which(manager)]
        line = "brew install tmux" if sys.platform == "darwin" or not lines else lines[0]
        return f"install tmux 3.2 or newer ({line}), or set AF_TMUX to its path"
