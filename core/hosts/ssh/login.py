"""Getting an authenticated connection, as `ssh` would with the same config.

asyncssh gives ProxyJump hops no callbacks, so each hop is connected here, with its own host key check and prompts.
"""

import math
import os
import socket
from collections.abc import Sequence
from typing import Any

import anyio
import asyncssh
from asyncssh.config import SSHClientConfig

from agentfactory.core.hosts.base import Prompter
from agentfactory.core.hosts.ssh.destination import parse_destination
from agentfactory.core.hosts.ssh.errors import LinkError, RefusedError, SilenceError
from agentfactory.core.hosts.ssh.identities import Identities, unlock
from agentfactory.core.hosts.ssh.known_keys import KnownKeys
from agentfactory.core.text.display import one_line

TIMEOUT = 6.0  # unless ConnectTimeout is longer
_TIME_TO_AUTHENTICATE = 30.0  # a key may want a touch, and a second factor a tap on a phone
_MOST_HOPS = 10
_FIXED: dict[str, Any] = {
    # Nothing of this machine goes to the host, and nothing there comes to depend on this connection.
    "send_env": [],
    "agent_forwarding": False,
    "x11_forwarding": False,
    "compression_algs": ["zlib@openssh.com", "none"],
    "keepalive_interval": 3,
    "keepalive_count_max": 3,
    # Our own deadline stops while a person is asked.
    "connect_timeout": None,
    "login_timeout": 0,
    "ignore_encrypted": True,
}

# asyncssh drops the options that it does not act on.
SSHClientConfig._handlers.setdefault(
    "stricthostkeychecking", ("StrictHostKeyChecking", SSHClientConfig._set_string)
)


class Login:
    """Lasts as long as the host does, so that reconnecting asks for no passphrase and about no key again."""

    def __init__(self, destination: str, ssh_config: str) -> None:
        self.timeout = TIMEOUT
        self.declined = False
        self.unlocked: dict[str, list[asyncssh.SSHKeyPair]] = {}
        self.accepted: set[tuple[str, bytes]] = set()
        self._destination = destination
        self._ssh_config = os.path.expanduser(ssh_config)

    async def connect(self, prompter: Prompter | None) -> asyncssh.SSHClientConnection:
        try:
            return await self._through(self._destination, None if self.declined else prompter, 0)
        except (asyncssh.Error, OSError) as error:
            if isinstance(error, socket.gaierror):
                raise LinkError("its name is not known; check the spelling and the network") from None
            code = getattr(error, "errno", None)
            raise LinkError(
                os.strerror(code).lower() if code else str(error) or "the connection was lost"
            ) from None
        except ValueError as error:
            raise RefusedError(f"{error}; fix the SSH config") from None

    def _target(self, destination: str) -> dict[str, Any]:
        user, host, port = parse_destination(destination.strip())
        if self._ssh_config and not os.access(self._ssh_config, os.R_OK):
            raise RefusedError(f"cannot read {self._ssh_config}; fix its ssh_config")
        usual = (os.path.expanduser("~/.ssh/config"), "/etc/ssh/ssh_config")
        return {
            "host": host,
            "port": port or (),
            "username": user or (),
            "config": [self._ssh_config] if self._ssh_config else [p for p in usual if os.access(p, os.R_OK)],
        }

    async def _through(
        self, route: str, prompter: Prompter | None, depth: int
    ) -> asyncssh.SSHClientConnection:
        """Connects to the last of `a,b,c` by way of the others, or else of its own ProxyJump."""
        if depth > _MOST_HOPS:
            raise RefusedError("its ProxyJump goes round in a circle; fix the SSH config")
        earlier, _, destination = route.rpartition(",")
        target = self._target(destination)
        hop = await anyio.to_thread.run_sync(_Hop, self, target, prompter, abandon_on_cancel=True)
        self.timeout = max(self.timeout, hop.options.connect_timeout or 0)
        jump = earlier or hop.options.tunnel
        tunnel = await self._through(str(jump), prompter, depth + 1) if jump else None
        try:
            connection = await hop.connect(tunnel)
        except BaseException:
            if tunnel:
                tunnel.close()
            raise
        if tunnel:
            connection.set_tunnel(tunnel)  # closes with it
        return connection


class _Hop(asyncssh.SSHClient):
    def __init__(self, login: Login, target: dict[str, Any], prompter: Prompter | None) -> None:
        self.options = asyncssh.SSHClientConnectionOptions(**target, client_keys=None)
        self._login = login
        self._target = target
        self._prompter = prompter
        self._who = f"{self.options.username}@{target['host']}"
        self._known = KnownKeys(self.options)
        self._identities = Identities(self.options)
        self._untried = list(self._identities.locked)
        self._stranger: asyncssh.SSHKey | None = None
        self._unasked = ""  # what would have been asked for, had there been anyone to ask
        self._tries = 3

    async def connect(self, tunnel: asyncssh.SSHClientConnection | None) -> asyncssh.SSHClientConnection:
        proxy = self.options.proxy_command
        try:
            with anyio.move_on_after(self._login.timeout) as self._deadline:
                return await asyncssh.connect(
                    **self._target,
                    **_FIXED,
                    tunnel=tunnel,
                    # asyncssh would take what the command prints on stderr for the host's words.
                    proxy_command=proxy and ["/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh", *proxy],
                    client_factory=lambda: self,
                    client_keys=[*self._identities.open, *self._identities.locked],
                    agent_identities=self._identities.from_agent,
                    known_hosts=self._known.lists,
                )
            raise SilenceError
        except asyncssh.HostKeyNotVerifiable as error:
            if not (key := self._stranger):
                raise RefusedError(f"{error.reason}; check {self._known.path}") from None
        except asyncssh.KeyExchangeFailed as error:
            if self._known.trusted and "host key algorithm" in error.reason:
                raise self._known.changed("one of another kind") from None
            raise
        except asyncssh.PermissionDenied:
            raise RefusedError(
                self._unasked or f"{self._who} was refused; check that ssh can log in"
            ) from None
        self._stranger = None
        await self._confirm(key)
        return await self.connect(tunnel)

    async def _confirm(self, key: asyncssh.SSHKey) -> None:
        if question := self._known.question(key):
            answer = await self._ask(question, secret=False)
            if (answer or "").strip().lower() not in ("y", "yes"):
                self._login.declined |= answer is not None
                raise RefusedError(
                    f"the host key of {self._known.name} ({key.get_fingerprint()}) is not known;"
                    " run af host list in a terminal to confirm it"
                )
        self._known.add(key)
        self._login.accepted.add((self._known.name, key.public_data))

    async def _ask(self, question: str, *, secret: bool) -> str | None:
        if not self._prompter or self._login.declined:
            return None
        self._deadline.deadline = math.inf
        answer = await self._prompter(question, secret)
        self._deadline.deadline = anyio.current_time() + _TIME_TO_AUTHENTICATE
        self._login.declined = answer is None
        return answer

    def validate_host_public_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        self._stranger = key
        accepted = (self._known.name, key.public_data) in self._login.accepted
        return not self._known.trusted and (accepted or key in self._known.elsewhere)

    def begin_auth(self, username: str) -> None:
        if self._prompter:
            self._deadline.deadline = anyio.current_time() + _TIME_TO_AUTHENTICATE

    async def public_key_auth_requested(self) -> list[asyncssh.SSHKeyPair] | None:
        """Called once the agent's keys and the open ones have failed."""
        while self._untried:
            path = self._untried.pop(0)
            if keys := self._login.unlocked.get(path) or await self._unlock(path):
                self._login.unlocked[path] = keys
                return keys
        return None

    async def _unlock(self, path: str) -> list[asyncssh.SSHKeyPair]:
        for _ in range(3):
            if not (passphrase := await self._ask(f"Passphrase for {path}:", secret=True)):
                break
            if keys := await anyio.to_thread.run_sync(unlock, path, passphrase):
                return keys
        self._unasked = f"the key {path} needs its passphrase; run ssh-add, or give it to af in a terminal"
        return []

    def _may_try(self, what: str) -> bool:
        if not self._prompter:
            self._unasked = (
                self._unasked or f"{self._who} wants {what}; use af in a terminal, or set up a key"
            )
        self._tries -= 1
        return bool(self._prompter) and not self._login.declined and self._tries >= 0

    async def password_auth_requested(self) -> str | None:
        if not self._may_try("a password"):
            return None
        return await self._ask(f"Password for {self._who}:", secret=True)

    def kbdint_auth_requested(self) -> str | None:
        return "" if self._may_try("a password or a second factor") else None

    async def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        answers = []
        for prompt, shown in prompts:
            answer = await self._ask(
                one_line(f"({self._who}) {instructions} {prompt}", 1000), secret=not shown
            )
            if answer is None:
                return None
            answers.append(answer)
        return answers
