"""Keeping a working ssh-agent in sessions that outlive the login that opened them."""

import contextlib
import os
import shlex
import socket

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.hosts.base import Host
from agentfactory.core.model.errors import AfError
from agentfactory.core.shell.scripts import assign


def login_environment(host: Host, caller: Caller) -> str:
    """A script that prints what a login on the host has for SSH_AUTH_SOCK. It is safe in an argument list."""
    if host.destination:
        return host.environment()
    return f"printf %s {shlex.quote(assign(SSH_AUTH_SOCK=caller.ssh_agent))}"


async def renew(host: Host, caller: Caller) -> None:
    """It only ever serves another operation, which a failure here must not stop."""
    with contextlib.suppress(AfError):
        await runner.query(host, "fleet/renew_ssh_agent", print_environment=login_environment(host, caller))


def _is_gone(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        client.setblocking(False)
        try:
            client.connect(path)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return False


async def renew_here(host: Host, caller: Caller) -> None:
    """As `renew` for this machine, and cheap enough for every command: it starts nothing unless an agent has gone."""
    folder, own = f"{host.data_dir}/sockets/{host.socket}/ssh-agents", caller.ssh_agent
    if not own or os.path.islink(own):
        return
    with contextlib.suppress(OSError):
        others = {os.readlink(f"{folder}/{name}") for name in os.listdir(folder)} - {own}
        if any(map(_is_gone, others)) and not _is_gone(own):
            await renew(host, caller)
