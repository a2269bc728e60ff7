"""Checks of the environment. Each failure says how to fix it."""

import os
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from agentfactory.core.config.loader import config_path, load_settings
from agentfactory.core.config.settings import Settings
from agentfactory.core.daemon_client import control
from agentfactory.core.daemon_client.client import DaemonClient
from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.repairs import CLOCK_SET_BACK
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.hosts.base import Host, Probe, Prompter
from agentfactory.core.machines.versions import InstalledAgent, agent_versions
from agentfactory.core.model.errors import AfError, SetupError
from agentfactory.core.model.pane import Pane
from agentfactory.core.model.session import LOCAL
from agentfactory.core.monitor import overview

_CLOCK_SLACK = 5.0
_ADVICE = {
    "unreachable": "{} run in a tmux server whose socket cannot be reached; set TMUX_TMPDIR as it was when they"
    " were opened or, if another server has taken the socket, close that one's sessions and end it",
    "orphaned": "{} still run, but their terminals have gone; let them finish, or end them with af close",
}


class Check(Struct, frozen=True, omit_defaults=True):
    name: str
    ok: bool
    detail: str
    agents: list[InstalledAgent] | None = None  # for a check that lists them


class _Listing(NamedTuple):
    detail: str
    agents: list[InstalledAgent]


async def _tmux(engine: Engine) -> str:
    return await runner.tmux_version(engine.local.host)


async def _panes(host: Host) -> dict[str, Pane]:
    return tmux.parse_panes(host, (await host.read([], tmux.LIST_PANES)).tmux)


async def _socket(engine: Engine) -> str:
    host = engine.local.host
    panes = await _panes(host)
    return f"{host.socket}, with {len(panes)} of af's panes"


async def _data_dir(engine: Engine) -> str:
    await runner.query(engine.local.host, "doctor/writable")
    return engine.settings.data_dir


async def _database(engine: Engine) -> str:
    async with engine:
        [(verdict,), *_] = await engine.database.rows("PRAGMA quick_check")
    if verdict != "ok":
        raise SetupError(
            f"{engine.database.path} is damaged; move it away, and af will list its sessions again"
        )
    return engine.database.path


async def _is_clock_behind(host: Host) -> bool:
    """Whether the host's latest event lies in the future."""
    wake = f"{host.data_dir}/sockets/{host.socket}/wake"
    found = await host.read([Probe(wake, 0, cap=0)])
    return wake in found.chunks and found.chunks[wake].modified + found.skew > time.time() + _CLOCK_SLACK


async def _reconcile(engine: Engine, name: str) -> str:
    """Refreshes a host's sessions, and fails on anything that was wrong, even if the refresh has put it right."""
    host_sessions = engine.on_host(name)
    sessions = await overview.status(engine, host=name)
    faults = {*host_sessions.repairs.made, host_sessions.problem} - {""}
    if await _is_clock_behind(host_sessions.host):
        faults.add(CLOCK_SET_BACK)
    for whereabouts, advice in _ADVICE.items():
        if ids := sorted(each for each in host_sessions.hidden if host_sessions.hidden[each] == whereabouts):
            faults.add(advice.format(", ".join(ids)))
    if ids := sorted(host_sessions.foreign & (await _panes(host_sessions.host)).keys()):
        faults.add(
            f"{', '.join(ids)} run in tmux but have no files in {host_sessions.host.data_dir}, so they are not listed;"
            " put the data folder back, or give the one that they were opened with"
        )
    if faults:
        raise SetupError(". ".join(sorted(faults)))
    return f"{len(sessions)} live sessions agree with tmux"


async def _reconciliation(engine: Engine) -> str:
    async with engine:
        return await _reconcile(engine, LOCAL)


def _labels(agents: list[InstalledAgent]) -> str:
    return ", ".join(each.label for each in agents)


async def _agents(engine: Engine) -> _Listing:
    agents = await agent_versions(engine)
    return _Listing(
        _labels(agents) or "none on PATH; af open --cmd runs any command, and af demo needs none", agents
    )


async def _host(engine: Engine, name: str) -> _Listing:
    host = engine.on_host(name).host
    version = await runner.tmux_version(host)
    await runner.query(host, "doctor/writable")
    panes = await _panes(host)
    await _reconcile(engine, name)
    logout = await runner.query(host, "doctor/logout")
    if logout.word == "killed":
        raise SetupError(
            f"{name} ends your processes when you log out, and would end your agents; have its administrator"
            f" add KillExcludeUsers=root {logout.detail} to /etc/systemd/logind.conf and restart systemd-logind"
        )
    agents = await agent_versions(engine, name)
    return _Listing(
        f"{version}, with {len(panes)} of af's panes; agents: {_labels(agents) or 'none on PATH'}", agents
    )


async def _check_agents_and_hosts(
    settings: Settings, prompter: Prompter | None, tell: Callable[[str], object] | None
) -> list[Check]:
    # Without the database, which may be the thing that is broken.
    background = DaemonClient(settings)
    async with Engine(
        settings, prompter=prompter, in_memory=True, background=background, trusts_watch=False
    ) as engine:
        engine.tell = tell or engine.tell
        tests = {"agents": partial(_agents, engine)}
        tests |= {f"host {name}": partial(_host, engine, name) for name in settings.hosts}
        return await gather(lambda name: _check(name, tests[name]()), tests, limit=100)


# The checks of this machine. Programs rely on the order of the first six rows, which are these and `config`, so a
# new row goes after them, in `doctor`. A remote host gets one row for all its checks, from `_host`.
_CHECKS: dict[str, Callable[[Engine], Awaitable[str]]] = {
    "tmux": _tmux,
    "socket": _socket,
    "data_dir": _data_dir,
    "database": _database,
    "reconciliation": _reconciliation,
}


async def _check(name: str, test: Awaitable[str | _Listing]) -> Check:
    try:
        found = await test
    except AfError as error:
        return Check(name, False, str(error))
    return Check(name, True, found) if isinstance(found, str) else Check(name, True, *found)


async def doctor(
    *,
    socket: str | None = None,
    data_dir: str | None = None,
    prompter: Prompter | None = None,
    tell: Callable[[str], object] | None = None,
) -> list[Check]:
    """Runs every check, even with a config or a database that other commands refuse."""
    try:
        settings, warnings = load_settings(socket=socket, data_dir=data_dir)
        found = config_path() if os.path.exists(config_path()) else f"defaults; there is no {config_path()}"
        config = Check("config", True, "; ".join(warnings) or found)
    except SetupError as error:
        settings, _ = load_settings(socket=socket, data_dir=data_dir, skip_bad=True)
        config = Check("config", False, str(error))
    checks: list[Check] = []
    for name, test in _CHECKS.items():
        engine = Engine(settings)
        # There is no use in waiting a second time for a server that has stopped.
        if name == "reconciliation" and (silent := str(tmux.stopped(engine.local.host))) in [
            each.detail for each in checks
        ]:
            checks.append(Check(name, False, silent))
        else:
            checks.append(await _check(name, test(engine)))
    agents, *hosts = await _check_agents_and_hosts(settings, prompter, tell)
    return [*checks, config, agents, await _check("background", control.describe(settings)), *hosts]
