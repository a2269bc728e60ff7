"""Checks of the environment. Each failure says how to fix it."""

import os
from collections.abc import Awaitable, Callable

from msgspec import Struct

from agentfactory.core.config.loading import config_path, load_settings
from agentfactory.core.config.settings import Settings
from agentfactory.core.errors import AfError, SetupError
from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.hosts.base import Asker
from agentfactory.core.model import LOCAL
from agentfactory.core.ops.hosts import programs
from agentfactory.core.ops.looking import listing


class Check(Struct, frozen=True):
    name: str
    ok: bool
    detail: str


async def _tmux(engine: Engine) -> str:
    return await runner.tmux_version(engine.local.host)


async def _socket(engine: Engine) -> str:
    host = engine.local.host
    panes = tmux.parse_panes(host, (await host.read([], tmux.CENSUS)).tmux)
    return f"{host.socket}, with {len(panes)} of af's panes"


async def _data_dir(engine: Engine) -> str:
    await runner.run(engine.local.host, "hosts/writable")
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
    found = await programs.installed_agents(engine)
    return ", ".join(found.values()) or "none on PATH; af open --cmd runs any command, and af demo needs none"


async def _host(engine: Engine, name: str) -> str:
    host = engine.site(name).host
    version = await runner.tmux_version(host)
    await runner.query(host, "hosts/writable")
    panes = tmux.parse_panes(host, (await host.read([], tmux.CENSUS)).tmux)
    logout = await runner.query(host, "hosts/logout")
    if logout.word == "killed":
        raise SetupError(
            f"{name} ends your processes when you log out, and would end your agents; have its administrator"
            f" add KillExcludeUsers=root {logout.detail} to /etc/systemd/logind.conf and restart systemd-logind"
        )
    agents = ", ".join((await programs.installed_agents(engine, name)).values()) or "none on PATH"
    return f"{version}, with {len(panes)} of af's panes; agents: {agents}"


async def _check_hosts(settings: Settings, asker: Asker | None) -> list[Check]:
    engine = Engine(settings, asker=asker)

    async def check(name: str) -> Check:
        try:
            return await _check(f"host {name}", _host(engine, name))
        finally:
            await engine.site(name).host.aclose()

    return await gather(check, settings.hosts, limit=100)


_CHECKS: dict[str, Callable[[Engine], Awaitable[str]]] = {
    "tmux": _tmux,
    "socket": _socket,
    "data_dir": _data_dir,
    "database": _database,
    "reconciliation": _reconciliation,
}


async def _check(name: str, test: Awaitable[str]) -> Check:
    try:
        return Check(name, True, await test)
    except AfError as error:
        return Check(name, False, str(error))


async def doctor(
    *, socket: str | None = None, data_dir: str | None = None, asker: Asker | None = None
) -> list[Check]:
    """Runs every check, even with a config or a database that other commands refuse."""
    try:
        settings, warnings = load_settings(socket=socket, data_dir=data_dir)
        found = config_path() if os.path.exists(config_path()) else f"defaults; there is no {config_path()}"
        config = Check("config", True, "; ".join(warnings) or found)
    except SetupError as error:
        settings, _ = load_settings(socket=socket, data_dir=data_dir, skip_bad=True)
        config = Check("config", False, str(error))
    checks = [await _check(name, test(Engine(settings))) for name, test in _CHECKS.items()]
    agents = await _check("agents", _agents(Engine(settings)))
    return [*checks, config, agents, *await _check_hosts(settings, asker)]
