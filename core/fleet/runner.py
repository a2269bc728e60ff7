"""Runs af's scripts on a host, and turns their common failures into errors."""

from agentfactory.core.errors import AfError, SetupError
from agentfactory.core.fleet import tmux
from agentfactory.core.hosts.base import Host, Outcome, on_host
from agentfactory.core.scripts import Reply, Value, assign, source
from agentfactory.core.text import one_line


def compose(host: Host, body: str, **values: Value) -> str:
    """`body` with its variables and the prelude before it."""
    given = {"data": host.data_dir, "socket": host.socket, "tmux": host.tmux, "id": ""} | values
    return assign(**given) + source("prelude") + body


async def run(host: Host, body: str, **values: Value) -> Reply:
    await host.connect()
    return _reply(host, await host.run(compose(host, body, **values)))


async def query(host: Host, body: str, **values: Value) -> Reply:
    """As `run`, and cheaper over SSH, for a script that changes nothing."""
    await host.connect()
    return _reply(host, await host.query(compose(host, body, **values)))


async def tmux_version(host: Host) -> str:
    """Raises SetupError if tmux is missing or too old."""
    return (await query(host, 'need_tmux; reply ok "$version"')).detail


def _reply(host: Host, outcome: Outcome) -> Reply:
    first, _, rest = outcome.stdout.partition(b"\n")
    word, _, detail = first.decode(errors="replace").partition(" ")
    where = on_host(host)
    cause = one_line(outcome.stderr.strip().partition("\n")[0].rpartition(": ")[2])
    match word:
        case "no-tmux":
            raise tmux.missing(host)
        case "old-tmux":
            raise SetupError(f"{detail}{where} is too old; {tmux.install_hint(host)}")
        case "tmux":
            raise SetupError(
                f"tmux failed{where}: {one_line(detail) or 'the pane did not start'}; see af doctor"
            )
        case "disk":
            raise SetupError(
                f"cannot write in {host.data_dir}{where}: {cause or 'write failed'};"
                " check that it is writable and the disk is not full"
            )
        case "":
            raise AfError(f"a script failed{where}: {cause or f'exit code {outcome.code}'}; see af doctor")
    return Reply(word, detail.strip(), rest)


def no_folder(host: Host, folder: str, advice: str = "create it, or give another with -C") -> AfError:
    return AfError(f"there is no folder {folder}{on_host(host)}; {advice}")
