"""Getting a logged-in connection to wherever `ssh` would go: on the user's master, by asyncssh, or by `ssh`."""

import contextlib
from collections.abc import Callable

import anyio
import asyncssh

from agentfactory.core.hosts.base import Requester
from agentfactory.core.hosts.ssh import openssh
from agentfactory.core.hosts.ssh.builtin import BuiltinConnection
from agentfactory.core.hosts.ssh.choice import needs_openssh
from agentfactory.core.hosts.ssh.dialogue import TIME_TO_AUTHENTICATE, Dialogue, Memory
from agentfactory.core.hosts.ssh.errors import LinkError, RefusedError
from agentfactory.core.hosts.ssh.hop import Hop, UnsuitedError
from agentfactory.core.hosts.ssh.identities import Identities
from agentfactory.core.hosts.ssh.master import Master
from agentfactory.core.hosts.ssh.options import Options
from agentfactory.core.hosts.ssh.ssh_config import SshConfig
from agentfactory.core.hosts.ssh.streams import Connection

TIMEOUT = 6.0  # unless ConnectTimeout is longer


async def _users_master(options: Options, timeout: float) -> Master | None:
    with anyio.move_on_after(timeout):
        if (path := options.get("controlpath")) and await (master := Master(path)).attach():
            return master
    return None


class Login:
    """Lasts as long as the host does, so that reconnecting asks for no passphrase and about no key again."""

    def __init__(self, destination: str, ssh_config: str, requester: Callable[[], Requester]) -> None:
        self.timeout = TIMEOUT
        self.config = SshConfig(destination, ssh_config)
        self.has_asked = False  # the last login troubled a person
        self._requester = requester
        self._memory = Memory()
        self._places: list[tuple[object, ...]] = []
        self._is_unsuited = False

    def start_afresh(self) -> None:
        self._memory.declined = False
        self._memory.told.clear()

    async def leads_elsewhere(self) -> bool:
        """Than the last login did. A config that cannot be read leads nowhere, and is no reason to hang up."""
        try:
            route = await self.config.route(Dialogue(self._requester, Memory()))
        except LinkError:
            return False
        return [hop.place for hop in route] != self._places

    async def connect(self, *, may_borrow: bool) -> Connection:
        dialogue = Dialogue(self._requester, self._memory)
        try:
            route = await self.config.route(dialogue)
            self._places = [hop.place for hop in route]
            self.timeout = max(TIMEOUT, *(float(hop.get("connecttimeout", "0")) for hop in route))
            borrowed = await _users_master(route[-1], self.timeout) if may_borrow else None
            connection = borrowed or await self._log_in(route, dialogue)
        except UnsuitedError as error:
            raise RefusedError(str(error)) from None
        except OSError as error:
            raise LinkError(str(error)) from None
        except LinkError as error:
            raise dialogue.explain(error) from None
        finally:
            dialogue.is_over, self.has_asked = True, dialogue.has_troubled
        self._memory.told.clear()
        return connection

    async def _log_in(self, route: list[Options], dialogue: Dialogue) -> Connection:
        has_ssh = bool(route[-1].command)
        with contextlib.ExitStack() as stack:
            hops = [(each, stack.enter_context(contextlib.closing(Identities(each)))) for each in route]
            with dialogue.timed(TIME_TO_AUTHENTICATE):  # a locked agent may wait for its owner
                for _, identities in hops:
                    await identities.load()
                is_for_ssh = has_ssh and await self._is_for_ssh(hops, dialogue)
            if not is_for_ssh:
                try:
                    return await self._hop_by_hop(hops, dialogue)
                except UnsuitedError:
                    self._is_unsuited = True
                    if not has_ssh or dialogue.has_troubled:  # who is not asked twice for one login
                        raise
        return await openssh.log_in(route[-1], dialogue, self.timeout)

    async def _is_for_ssh(self, hops: list[tuple[Options, Identities]], dialogue: Dialogue) -> bool:
        for options, _ in hops[:-1]:
            if master := await _users_master(options, self.timeout):
                master.close()
                return True
        return self._is_unsuited or any([await needs_openssh(*hop, dialogue) for hop in hops])

    async def _hop_by_hop(self, hops: list[tuple[Options, Identities]], dialogue: Dialogue) -> Connection:
        tunnel: asyncssh.SSHClientConnection | None = None
        for options, identities in hops:
            try:
                hop = await anyio.to_thread.run_sync(Hop, options, identities, dialogue)
                connection = await hop.connect(tunnel, self.timeout)
            except BaseException:
                if tunnel:
                    tunnel.close()
                raise
            if tunnel:
                connection.set_tunnel(tunnel)  # closes with it
            tunnel = connection
        return BuiltinConnection(connection)
