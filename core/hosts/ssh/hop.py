"""Logs in to one machine with asyncssh, as `ssh` would with the same options.

asyncssh gives ProxyJump hops no callbacks, so each is connected here, with its own host key check and prompts.
"""

import contextlib
import os
import socket
from collections.abc import AsyncIterator, Sequence
from typing import Any

import anyio
import asyncssh
from asyncssh.encryption import get_encryption_algs
from asyncssh.kex import get_kex_algs
from asyncssh.mac import get_mac_algs

from agentfactory.core.hosts.ssh import known_keys
from agentfactory.core.hosts.ssh.carrier import Carrier
from agentfactory.core.hosts.ssh.dialogue import TIME_TO_AUTHENTICATE, Dialogue
from agentfactory.core.hosts.ssh.errors import LinkError, RefusedError
from agentfactory.core.hosts.ssh.identities import Identities, unlock
from agentfactory.core.hosts.ssh.options import Options

_FIXED: dict[str, Any] = {
    # asyncssh reads no config and no file of its own choosing. Without them it forwards nothing.
    "config": None,
    "x509_trusted_certs": None,
    "gss_host": None,
    "compression_algs": ["zlib@openssh.com", "none"],
    "keepalive_interval": 3,
    "keepalive_count_max": 3,
    # Our own deadline stops while a person is asked.
    "connect_timeout": None,
    "login_timeout": 0,
}
_ALGORITHMS = (
    ("kexalgorithms", "kex_algs", get_kex_algs),
    ("ciphers", "encryption_algs", get_encryption_algs),
    ("macs", "mac_algs", get_mac_algs),
)
_FAMILIES = {"inet": socket.AF_INET, "inet6": socket.AF_INET6}


class UnsuitedError(RefusedError):
    """asyncssh and the host could not agree, before any key or password was offered. OpenSSH may do better."""


def _failure(error: Exception) -> LinkError:
    if isinstance(error, socket.gaierror):
        return LinkError("its name is not known; check the spelling and the network")
    code = getattr(error, "errno", None)
    return LinkError(os.strerror(code).lower() if code else str(error) or "the connection was lost")


class Hop(asyncssh.SSHClient):
    def __init__(self, options: Options, identities: Identities, dialogue: Dialogue) -> None:
        self._options = options
        self._identities = identities
        self._dialogue = dialogue
        self._known = known_keys.KnownKeys(options)
        self._keys, self._locked = list(identities.rest), list(identities.locked)
        self._tries = int(options.get("numberofpasswordprompts", "3"))
        self._stranger: asyncssh.SSHKey | None = None
        self._proxy: Carrier | None = None
        self._has_begun = self._is_in = False

    def _arguments(self) -> dict[str, Any]:
        options = self._options
        arguments = _FIXED | {
            "host": options.host,
            "port": options.port,
            "username": options.user,
            "family": _FAMILIES.get(options.get("addressfamily"), socket.AF_UNSPEC),
            "host_key_alias": options.get("hostkeyalias") or None,
            "known_hosts": self._known.lists,
            "env": options.values.get("setenv", []),
            "preferred_auth": options.get(
                "preferredauthentications", "publickey,keyboard-interactive,password"
            ),
            "public_key_auth": options.is_on("pubkeyauthentication", "yes"),
            "password_auth": options.is_on("passwordauthentication", "yes"),
            "kbdint_auth": options.is_on("kbdinteractiveauthentication", "yes"),
            # With an empty list asyncssh would look for keys by itself, and with None it would shun the agent.
            "client_keys": iter(()),
            "agent_path": self._identities.agent or None,
            "agent_identities": self._identities.named or None,
        }
        for name, argument, supported in _ALGORITHMS:
            if name in options.changed:
                arguments[argument] = [
                    each for each in options.get(name).split(",") if each.encode() in supported()
                ]
                if not arguments[argument]:
                    raise UnsuitedError(f"af has none of its {name}")
        return arguments

    @contextlib.asynccontextmanager
    async def _proxied(self) -> AsyncIterator[socket.socket | None]:
        """The near end of the ProxyCommand, if there is one."""
        if not self._options.proxy:
            yield None
            return
        self._dialogue.allow(TIME_TO_AUTHENTICATE)
        shell = self._dialogue.environment.get("SHELL") or "/bin/sh"
        proxy = self._proxy = Carrier(self._dialogue, self._options.version)
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                await proxy.start([shell, "-c", f"exec {self._options.proxy}"], stdin=theirs, stdout=theirs)
            yield ours
            proxy.askpass.close()
            self._dialogue.words.clear()
        except BaseException as error:
            with contextlib.closing(proxy), ours:
                if isinstance(error, asyncssh.ConnectionLost | OSError):
                    await proxy.last_words()
            raise

    async def connect(
        self, tunnel: asyncssh.SSHClientConnection | None, timeout: float
    ) -> asyncssh.SSHClientConnection:
        known = self._known
        try:
            with self._dialogue.timed(timeout):
                async with self._proxied() as sock:
                    return await asyncssh.connect(
                        **self._arguments(), sock=sock, tunnel=tunnel, client_factory=lambda: self
                    )
        except asyncssh.HostKeyNotVerifiable as error:
            if not (key := self._stranger):
                kind = RefusedError if "revoked" in error.reason else UnsuitedError
                raise kind(f"{error.reason}; check {known.path}") from None
        except asyncssh.KeyExchangeFailed as error:
            if known.trusted and "host key algorithm" in error.reason:
                raise known_keys.changed("one of another kind", known.path, known.name) from None
            raise UnsuitedError(error.reason) from None
        except asyncssh.PermissionDenied:
            raise self._refusal("") from None
        except (asyncssh.Error, OSError) as error:
            if self._has_begun and not isinstance(error, asyncssh.ConnectionLost | OSError):
                raise self._refusal(f" ({error})") from None
            raise _failure(error) from None
        except ValueError as error:
            raise UnsuitedError(f"{error}; fix the SSH config") from None
        self._stranger = None
        await self._confirm(key)
        return await self.connect(tunnel, timeout)

    def _refusal(self, why: str) -> RefusedError:
        return RefusedError(
            self._dialogue.unasked or f"{self._options.who} was refused{why}; check that ssh can log in"
        )

    async def _confirm(self, key: asyncssh.SSHKey) -> None:
        memory = self._dialogue.memory
        answer = await self._ask(self._known.question(key), secret=False)
        if not known_keys.is_yes(answer):
            memory.declined |= answer is not None
            raise RefusedError(known_keys.unconfirmed(self._known.name, key.get_fingerprint()))
        self._known.add(key)
        memory.accepted.add((self._known.name, key.public_data))

    @property
    def _can_ask(self) -> bool:
        return self._dialogue.can_ask and not self._options.is_on("batchmode")

    async def _ask(self, question: str, *, secret: bool) -> str | None:
        return await self._dialogue.ask(question, secret=secret) if self._can_ask else None

    def connection_lost(self, exc: Exception | None) -> None:
        if self._proxy and self._is_in:
            self._proxy.close()

    def validate_host_public_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        self._stranger = key
        known = self._known
        if known.trusted:
            return False
        return (
            known.accepts_new
            or key in known.elsewhere
            or (known.name, key.public_data) in self._dialogue.memory.accepted
        )

    def begin_auth(self, username: str) -> None:
        self._has_begun = True
        # Only by now has the host proved that the key is its own.
        if self._stranger and self._known.accepts_new:
            self._known.add(self._stranger)
        self._dialogue.allow(TIME_TO_AUTHENTICATE)

    def auth_banner_received(self, msg: str, lang: str) -> None:
        self._dialogue.tell(msg)

    def auth_completed(self) -> None:
        self._is_in, self._dialogue.unasked = True, ""

    async def public_key_auth_requested(self) -> list[asyncssh.SSHKeyPair] | None:
        """Called once the keys that asyncssh took from the agent have failed."""
        keys, self._keys = self._keys, []
        while self._locked and not keys:
            keys = await self._unlock(self._locked.pop(0))
        return keys or None

    async def _unlock(self, path: str) -> list[asyncssh.SSHKeyPair]:
        known = self._dialogue.memory.passphrases
        for _ in range(3):
            if not (
                passphrase := known.pop(path, "") or await self._ask(f"Passphrase for {path}:", secret=True)
            ):
                break
            if keys := await anyio.to_thread.run_sync(unlock, path, passphrase):
                known[path] = passphrase
                return keys
        self._dialogue.lacks_passphrase(path)
        return []

    def _may_try(self, what: str) -> bool:
        if not self._can_ask:
            self._dialogue.lacks_person(self._options.who, what)
        self._tries -= 1
        return self._can_ask and self._tries >= 0

    async def password_auth_requested(self) -> str | None:
        if not self._may_try("a password"):
            return None
        return await self._ask(f"Password for {self._options.who}:", secret=True)

    def kbdint_auth_requested(self) -> str | None:
        return "" if self._may_try("a password or a second factor") else None

    async def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        self._dialogue.await_person()  # even with no question, a push may have gone out
        if not prompts:
            self._dialogue.tell(f"{name}\n{instructions}")
        answers = []
        for prompt, shown in prompts:
            answer = await self._ask(f"({self._options.who}) {instructions} {prompt}", secret=not shown)
            if answer is None:
                return None
            answers.append(answer)
        return answers
