"""A host's key against known_hosts, by OpenSSH's rules."""

import contextlib
import os
from typing import Any

import asyncssh

from agentfactory.core.hosts.ssh.errors import RefusedError

_USER_FILES = ["~/.ssh/known_hosts", "~/.ssh/known_hosts2"]
_SYSTEM_FILES = ["/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"]


class KnownKeys:
    def __init__(self, options: asyncssh.SSHClientConnectionOptions) -> None:
        config: Any = options.config
        host = options.host_key_alias or options.host
        self.name = host if options.port == 22 or options.host_key_alias else f"[{host}]:{options.port}"
        self.policy = str(config.get("StrictHostKeyChecking") or "ask").lower()
        own = config.get("UserKnownHostsFile", _USER_FILES) or [os.devnull]
        self.path = os.path.expanduser(own[0])
        known = asyncssh.SSHKnownHosts()
        for path in [*own, *config.get("GlobalKnownHostsFile", _SYSTEM_FILES)]:
            with contextlib.suppress(OSError), open(os.path.expanduser(path), errors="replace") as file:
                for line in file:
                    with contextlib.suppress(ValueError):  # ssh, too, passes over a line that it cannot read
                        known.load(line)
        self.trusted, authorities, revoked, *_ = known.match(self.name, "", None)
        # A key on record for the usual port is good for any, but another key there is no sign of a change.
        self.elsewhere, more_authorities, more_revoked, *_ = known.match(host, "", None)
        self.lists = (self.trusted, [*authorities, *more_authorities], [*revoked, *more_revoked])

    def changed(self, new: str) -> RefusedError:
        return RefusedError(
            f"its host key has changed, to {new}, so someone may be in between;"
            f" if the change is expected, run ssh-keygen -f {self.path} -R '{self.name}'"
        )

    def question(self, key: asyncssh.SSHKey) -> str | None:
        """What to ask a person about a key that is not on record; None if the SSH config accepts new keys."""
        if self.trusted:
            raise self.changed(key.get_fingerprint())
        if self.policy in ("yes", "true"):
            raise RefusedError(
                f"its host key is not in {self.path}, and StrictHostKeyChecking is on; add it there"
            )
        if self.policy in ("accept-new", "no", "off", "false"):
            return None
        return f"{self.name} is a new host. Its {key.get_algorithm()} key is {key.get_fingerprint()}. Trust it? (yes/no)"

    def add(self, key: asyncssh.SSHKey) -> None:
        """As with ssh, a file that cannot be written only means being asked again next time."""
        line = b"%s %s %s\n" % (self.name.encode(), *key.export_public_key().split()[:2])
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
            with open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                size = os.fstat(file.fileno()).st_size
                unfinished = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
                file.write(b"\n" + line if unfinished else line)
