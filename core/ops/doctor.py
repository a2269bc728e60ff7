"""Checks of the environment. Each failure says how to fix it."""

import os
from collections.abc import Awaitable, Callable

from msgspec import Struct

from agentfactory.core.config.settings import Settings, config_path, load_settings
from agentfactory.core.errors import AfError, SetupError
from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model import LOCAL
from agentfactory.core.ops import listing, opening

_WRITE_TEST = """
umask 077
mkdir -p "$data" && dd if=/dev/zero of="$data/doctor.$$" bs=65536 count=1
written=$?
rm -f "$data/doctor.$$"
[ $written = 0 ] || reply disk
reply ok
"""


class Check(Struct, frozen=True):
    name: str
    ok: bool
    detail: str


async def _tmux(engine: Engine) -> str:
    return (await runner.run(engine.local.host, 'need_tmux; reply ok "$version"')).detail


async def _socket(engine: Engine) -> str:
    host = engine.local.host
    panes = tmux.parse_panes(host, (await host.read([], tmux.CENSUS)).tmux)
    return f"{host.socket}, with {len(panes)} of af's panes"


async def _data_dir(engine: Engine) -> str:
    await runner.run(engine.local.host, _WRITE_TEST)
    return engine.settings.data_dir


async def _database(engine: Engine) -> str:
    async with engine:
        [(verdict,), *_] = await engine.database.rows("PRAGMA quick_check")
    if verdict != "ok":
        raise SetupError(
            f"{engine.database.path} is damaged; move it away, and af will list its sessions again"
        )
    return engine.database.path


async def _reconciliation(engine: Engine) -> str:
    async with engine:
        sessions = await listing.status(engine, host=LOCAL)
    if engine.local.hidden:
        raise SetupError(
            f"{len(engine.local.hidden)} sessions run in a tmux server whose socket cannot be reached; set TMUX_TMPDIR"
            " as it was when they were opened or, if the socket was deleted, send that server SIGUSR1"
        )
    return f"{len(sessions)} live sessions agree with tmux"


async def _agents(engine: Engine) -> str:
    found = await opening.installed_agents(engine)
    return ", ".join(found.values()) or "none on PATH; af open --cmd runs any command, and af demo needs none"


_CHECKS: dict[str, Callable[[Engine], Awaitable[str]]] = {
    "tmux": _tmux,
    "socket": _socket,
    "data_dir": _data_dir,
    "database": _database,
    "reconciliation": _reconciliation,
}


async def _check(name: str, test: Callable[[Engine], Awaitable[str]], settings: Settings) -> Check:
    try:
        return Check(name, True, await test(Engine(settings)))
    except AfError as error:
        return Check(name, False, str(error))


async def doctor(*, socket: str | None = None, data_dir: str | None = None) -> list[Check]:
    """Runs every check, even with a config or a database that other commands refuse."""
    try:
        settings, warnings = load_settings(socket=socket, data_dir=data_dir)
        found = config_path() if os.path.exists(config_path()) else f"defaults; there is no {config_path()}"
        config = Check("config", True, "; ".join(warnings) or found)
    except SetupError as error:
        settings, _ = load_settings(socket=socket, data_dir=data_dir, skip_bad=True)
        config = Check("config", False, str(error))
    checks = [await _check(name, test, settings) for name, test in _CHECKS.items()]
    return [*checks, config, await _check("agents", _agents, settings)]
