"""Runs af's scripts on a host, and turns their common failures into errors."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn, TypeVar

import anyio

from agentfactory.core.fleet import tmux
from agentfactory.core.fleet.tasks import task_group
from agentfactory.core.hosts.base import TIMED_OUT, Host, Outcome, Probe, ReadResult
from agentfactory.core.model.errors import AfError, SetupError, UnreachableError
from agentfactory.core.shell.scripts import Reply, Value, load
from agentfactory.core.text.display import one_line

T = TypeVar("T")
_SLOW = 2.0


def compose(host: Host, script: str, /, **inputs: Value) -> str:
    """The script of this name, with its inputs. Those that describe the host are filled in."""
    loaded = load(script)
    known = {"data": host.data_dir, "socket": host.socket, "tmux": host.tmux, "id": ""}
    return loaded.compose({name: known[name] for name in known if name in loaded.variables} | inputs)


async def _watch_tmux(host: Host) -> NoReturn:
    while True:
        await anyio.sleep(_SLOW)
        with contextlib.suppress(UnreachableError):  # the script's own call deals with the link
            answer = (await host.read([], tmux.PING)).tmux
            if answer and answer.code == TIMED_OUT:
                raise tmux.stopped(host)


async def _watched(host: Host, call: Callable[[str], Awaitable[T]], text: str) -> T:
    """A script may rightly take minutes, but not because it waits for a tmux that has stopped."""
    async with task_group() as tasks:
        tasks.start_soon(_watch_tmux, host)
        outcome = await call(text)
        tasks.cancel_scope.cancel()
    return outcome


async def run(host: Host, script: str, /, **inputs: Value) -> Reply:
    """Runs a script exactly once, even if the link breaks. `script` is its path under `core`, less `.sh`."""
    await host.connect()
    return _reply(host, script, await _watched(host, host.run, compose(host, script, **inputs)))


async def run_and_read(
    host: Host, probes: Sequence[Probe], tmux: str, script: str, /, **inputs: Value
) -> tuple[Reply, ReadResult | None]:
    """As `run`, and in the same round trip a `read` of what the script has led to."""
    await host.connect()
    text = compose(host, script, **inputs)
    outcome, found = await _watched(host, lambda text: host.run_and_read(text, probes, tmux), text)
    return _reply(host, script, outcome), found


async def query(host: Host, script: str, /, **inputs: Value) -> Reply:
    """As `run`, and cheaper over SSH, for a script that can safely run twice."""
    await host.connect()
    return _reply(host, script, await _watched(host, host.query, compose(host, script, **inputs)))


async def exists(host: Host, path: str, *, folder: bool = False) -> bool:
    return (await query(host, "fleet/exists", kind="-d" if folder else "-e", path=path)).word == "yes"


async def tmux_version(host: Host) -> str:
    """Raises SetupError if tmux is missing or too old."""
    return (await query(host, "fleet/tmux_version")).detail


def _reply(host: Host, script: str, outcome: Outcome) -> Reply:
    first, _, rest = outcome.stdout.partition(b"\n")
    word, _, detail = first.decode(errors="replace").partition(" ")
    where = host.where
    cause = one_line(outcome.stderr.strip().partition("\n")[0].rpartition(": ")[2])
    if word not in load(script).replies:
        said = f"it replied {one_line(word, 40)!r}" if word else cause or f"exit code {outcome.code}"
        raise AfError(f"the script {script} failed{where}: {said}; see af doctor")
    match word:
        case "no-tmux":
            raise tmux.missing(host)
        case "stopped":
            raise tmux.stopped(host)
        case "noexec":
            raise SetupError(
                f"programs cannot run from {host.data_dir}{where}, which is mounted noexec, so a harness's"
                " own hooks and a session's own af would fail; set data_dir to a folder on another disk"
            )
        case "old-tmux":
            raise SetupError(f"{detail}{where} is too old; {host.tmux_advice()}")
        case "tmux":
            raise SetupError(
                f"tmux failed{where}: {one_line(detail) or 'the pane did not start'}; see af doctor"
            )
        case "disk":
            raise SetupError(
                f"cannot write in {host.data_dir}{where}: {cause or 'write failed'};"
                " check that it is writable and the disk is not full"
            )
    return Reply(word, detail.strip(), rest)


def no_folder(host: Host, folder: str, advice: str = "create it, or give another with -C") -> AfError:
    return AfError(f"there is no folder {folder}{host.where}; {advice}")
