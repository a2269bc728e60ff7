"""The user's key files. As with ssh, one that is missing or unusable is passed over."""

import contextlib
import os
from typing import Any

import asyncssh

_USUAL = [f"~/.ssh/id_{kind}" for kind in ("ed25519", "ecdsa", "rsa")]


class Identities:
    def __init__(self, options: asyncssh.SSHClientConnectionOptions) -> None:
        config: Any = options.config
        self.open: list[str] = []
        self.locked: list[str] = []
        # What ssh-agent may offer; any of its keys if empty. A file may hold just the public half for this.
        self.from_agent: list[asyncssh.SSHKey] = []
        for path in map(os.path.expanduser, config.get("IdentityFile", _USUAL)):
            try:
                asyncssh.read_private_key(path)
                self.open.append(path)
            except (OSError, ValueError) as error:
                if isinstance(error, ValueError) and "passphrase" in str(error).lower():
                    self.locked.append(path)
            for public in (f"{path}.pub", path) if config.get("IdentitiesOnly") else ():
                with contextlib.suppress(OSError, ValueError):
                    self.from_agent.append(asyncssh.read_public_key(public))
                    break


def unlock(path: str, passphrase: str) -> list[asyncssh.SSHKeyPair]:
    """The key, with its certificate if there is one beside it. Nothing if the passphrase is wrong."""
    try:
        return list(asyncssh.load_keypairs([path], passphrase))
    except (OSError, ValueError):
        return []
