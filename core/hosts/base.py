"""The one interface between the engine and a machine. Nothing above it knows whether a host is remote."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from anyio.abc import ByteSendStream, ByteStream

# A tmux server that has not answered in this many seconds counts as stopped. The scripts use the same figure.
TMUX_TIMEOUT = 4
TIMED_OUT = 124  # the code of such an Outcome, as `timeout` gives it

# Asks a person: `(question, secret)`. It returns None if they decline.
Prompter = Callable[[str, bool], Awaitable[str | None]]


class Requester(NamedTuple):
    """Whoever needs a login. The process that makes it may be another, with another environment and no terminal."""

    environment: Mapping[str, str]
    ask: Prompter | None = None  # None where there is nobody to ask
    tell: Callable[[str], object] = lambda _: None  # shows a line that a proxy or a host has printed


def whole(script: str) -> str:
    """What `sh -s` is given. The braces make a script that was cut short a syntax error."""
    return f"{{ trap : HUP PIPE\n{script}\n}} </dev/null\n"


class Outcome(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


class Probe(NamedTuple):
    """A file to read if its size is not `offset`. A missing file has size 0, and a shorter one is read anew."""

    path: str
    offset: int
    cap: int | None = None  # read no more than this much of the end
    tmux: str = ""  # commands to run if it changed; the same commands run once
    urgent: bool = False  # a wait ends as soon as it changes


class Chunk(NamedTuple):
    size: int
    data: bytes  # ends at `size`
    modified: float  # on the host's clock; 0 for a file that is missing


class ReadResult(NamedTuple):
    chunks: dict[str, Chunk]  # only the files that changed
    tmux: Outcome | None  # None if there was nothing to run
    skew: float = 0  # this machine's clock less the host's


class Host(Protocol):
    """Failures of the link are UnreachableError. `data_dir` and `af_command` are known after `connect`."""

    name: str
    where: str  # for a message: ` on gpu`, or nothing for this machine
    destination: str  # what ssh would be given, if anything
    has_own_ports: bool  # its ports are not this machine's, so they can be forwarded
    socket: str

    @property
    def tmux(self) -> str:
        """The program."""

    @property
    def data_dir(self) -> str: ...

    @property
    def af_command(self) -> str:
        """Shell words that run af there, or nothing."""

    @property
    def connected(self) -> bool:
        """`connect` would return at once, and ask nothing."""

    async def connect(self) -> None:
        """Cheap once it has succeeded."""

    async def aclose(self) -> None: ...

    def allow_retry(self) -> None:
        """Lets the next `connect` try at once, and ask again what a person declined before."""

    async def round_trip(self) -> float | None:
        """Seconds that one request takes, if there is a link to time."""

    async def run(self, script: str) -> Outcome:
        """Runs a POSIX `sh` script in `/`, once and whole or not at all, whatever then happens to the caller.

        The script shows in no argument list, and its stdin is empty. It runs as `sh -s af-script`,
        by which `af kill` knows to spare it.
        """

    async def run_and_read(
        self, script: str, probes: Sequence[Probe], tmux: str
    ) -> tuple[Outcome, ReadResult | None]:
        """`run`, and then `read` if that saves a round trip. With None, the caller makes the read itself."""

    async def post(self, script: str) -> None:
        """Runs a quick script whose outcome does not matter, without waiting for a distant host."""

    async def query(self, script: str) -> Outcome:
        """As `run`, for a script that changes nothing. It leaves no receipt, and may run twice."""

    async def read(
        self, probes: Sequence[Probe], tmux: str = "", *, wait: float = 0, poll_every: float = 0.25
    ) -> ReadResult:
        """One round trip: reads the files that changed, then runs `tmux` and their commands in one client.

        With `wait`, the host first waits up to that long for a change. Files that are not urgent are
        checked every `poll_every` seconds. It may return early with nothing.
        """

    def feed(self, script: str) -> AbstractAsyncContextManager[ByteSendStream]:
        """Runs a script that reads its stdin until it ends. What is sent arrives in order, with no reply."""

    async def terminal(self, script: str, *, last: bool = False) -> int:
        """Runs a script on the user's terminal, and returns its exit code.

        `last` says that this process has nothing more to do, so the script may take its place.
        """

    async def dial(self, port: int) -> ByteStream:
        """A connection to a port on the host's own loopback."""

    def environment(self) -> str:
        """A script that prints, as `export` lines, the environment that a new session starts from."""

    def absolute(self, path: str) -> str:
        """A folder as the user named it, in full. An empty one is the default folder."""

    def path_to_store(self, path: str) -> str:
        """A folder as the user named it, in a form that means the same later. It needs no connection."""

    def same_folder(self, path: str) -> str:
        """The host's name for this folder of the user's machine, or nothing if it has no such folder."""

    def tmux_advice(self) -> str:
        """How to get a tmux that af can use."""
