"""Adding and removing hosts."""

import os
import re
from collections.abc import Callable

import anyio

from agentfactory.core.config.settings import HostSettings
from agentfactory.core.config.values import parse_host_name, parse_socket
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.hosts.ssh.destination import parse_destination
from agentfactory.core.model.errors import AfError, NotFoundError, UsageError


async def _edit(
    engine: Engine, name: str, fields: dict[str, str] | None, check: Callable[[dict[str, HostSettings]], None]
) -> None:
    from agentfactory.core.config.editor import edit_host

    await engine.set_hosts(await anyio.to_thread.run_sync(edit_host, name, fields, check))


async def add_host(
    engine: Engine,
    name: str,
    destination: str | None = None,
    *,
    ssh_config: str | None = None,
    socket: str | None = None,
    data_dir: str | None = None,
    tmux: str | None = None,
) -> None:
    """Puts a host in the config file and in the fleet. It does not connect. Adding the same again is no error."""
    try:
        parse_host_name(name)
        parse_destination(destination or name)
        if socket is not None:
            parse_socket(socket)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if ssh_config and not ssh_config.startswith("~"):
        ssh_config = os.path.abspath(ssh_config)
    given = {
        "ssh": destination or name,
        "ssh_config": ssh_config,
        "socket": socket,
        "data_dir": data_dir,
        "tmux": tmux,
    }
    fields = {key: value for key, value in given.items() if value}
    if bad := [key for key, value in fields.items() if re.search(r"[\x00-\x1f\x7f-\x9f]", value)]:
        raise UsageError(f"{bad[0]} holds a control character; take it out")
    if engine.settings.hosts.get(name) == HostSettings(**fields):
        return

    def check(hosts: dict[str, HostSettings]) -> None:
        if name in hosts:
            raise AfError(f"there is a host {name} already; remove it first with af host rm {name}")

    await _edit(engine, name, fields, check)


async def remove_host(engine: Engine, name: str) -> int:
    """Only `notify.url` is taken off the host. Returns how many sessions were running there when it was last seen."""
    running = 0
    if name in engine.settings.hosts:
        await engine.on_host(name).cache.load(live=True)
        running = len(engine.on_host(name).live_ids())
        if not await engine.on_host(name).notify_url.take_back():
            engine.warnings.add(f"{name} did not answer, so it still has notify.url and posts to it")

    def check(hosts: dict[str, HostSettings]) -> None:
        if name not in hosts:
            raise NotFoundError(f"no host {name!r} in the config; af host list shows them")

    await _edit(engine, name, None, check)
    return running


async def reconnect(engine: Engine, host: str) -> None:
    """Tries a host now, and asks again what a person declined before."""
    host_sessions = engine.on_host(host)
    host_sessions.host.allow_retry()
    await host_sessions.refresh()
