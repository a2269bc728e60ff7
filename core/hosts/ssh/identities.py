"""The user's keys, in the order in which ssh offers them. A server hangs up after a few that it does not know."""

import contextlib
import os

import anyio
import asyncssh

from agentfactory.core.hosts.ssh.options import Options


def _public_half(path: str) -> asyncssh.SSHKey | None:
    for each in (path, f"{path}.pub"):
        with contextlib.suppress(OSError, ValueError):
            return asyncssh.read_public_key(each)
    return None


class Identities:
    def __init__(self, options: Options) -> None:
        self.agent = ""  # its socket, if it has a key to offer
        self.named: list[asyncssh.SSHKey] = []  # the agent's keys that the config names, which go first
        self.rest: list[asyncssh.SSHKeyPair] = []
        self.locked: list[str] = []
        self.has_others = False  # a certificate, a security key, or a file that only ssh may understand
        self._options = options
        self._client: asyncssh.SSHAgentClient | None = None

    async def load(self) -> None:
        held: dict[bytes, asyncssh.SSHKeyPair] = {}
        if self._options.agent:
            with contextlib.suppress(OSError, ValueError, asyncssh.Error):
                self._client = await asyncssh.connect_agent(self._options.agent)
                held = {key.public_data: key for key in await self._client.get_keys()}
        await anyio.to_thread.run_sync(self._read_files, held, abandon_on_cancel=True)
        if held and not self._options.is_on("identitiesonly"):
            self.agent = self._options.agent
            # With none named, asyncssh offers all of the agent's keys by itself.
            self.rest[:0] = list(held.values()) if self.named else []
        elif self.named:
            self.agent = self._options.agent

    def _read_files(self, held: dict[bytes, asyncssh.SSHKeyPair]) -> None:
        for path in dict.fromkeys(self._options.identity_files):
            self.has_others |= "%" in path or os.path.exists(f"{path}-cert.pub")
            public = _public_half(path)
            if public and held.pop(public.public_data, None):
                self.named.append(public)
            elif public and public.get_algorithm().startswith("sk-"):
                self.has_others = True
            else:
                try:
                    self.rest += asyncssh.load_keypairs([path])
                except OSError:
                    pass
                except ValueError as error:
                    if "passphrase" in str(error).lower():
                        self.locked.append(path)
                    else:
                        self.has_others |= not public

    def close(self) -> None:
        if self._client:
            self._client.close()


def unlock(path: str, passphrase: str) -> list[asyncssh.SSHKeyPair]:
    """The key, with its certificate if there is one beside it. Nothing if the passphrase is wrong."""
    try:
        return list(asyncssh.load_keypairs([path], passphrase))
    except (OSError, ValueError):
        return []
