"""A host's key against known_hosts, by OpenSSH's rules."""

import base64
import contextlib
import hmac
import os

import asyncssh

from agentfactory.core.hosts.ssh.errors import RefusedError
from agentfactory.core.hosts.ssh.options import Options


def is_yes(answer: str | None) -> bool:
    return (answer or "").strip().lower() in ("y", "yes")


def trust_question(name: str, kind: str, fingerprint: str) -> str:
    return f"{name} is a new host. Its {kind} key is {fingerprint}. Trust it? (yes/no)"


def unconfirmed(name: str, fingerprint: str) -> str:
    return (
        f"the host key of {name} ({fingerprint}) is not known; run af host list in a terminal to confirm it"
    )


def changed(new: str, path: str, name: str) -> RefusedError:
    return RefusedError(
        f"its host key has changed, to {new}, so someone may be in between;"
        f" if the change is expected, run ssh-keygen -f {path} -R '{name}'"
    )


def not_on_record(path: str) -> RefusedError:
    return RefusedError(f"its host key is not in {path}, and StrictHostKeyChecking is on; add it there")


def name_on_record(options: Options) -> str:
    usual = options.host if options.port == 22 else f"[{options.host}]:{options.port}"
    return options.get("hostkeyalias", usual).lower()


def _hashed(name: bytes) -> bytes:
    salt = os.urandom(20)
    return b"|1|%s|%s" % (base64.b64encode(salt), base64.b64encode(hmac.digest(salt, name, "sha1")))


class KnownKeys:
    def __init__(self, options: Options) -> None:
        host = options.get("hostkeyalias", options.host).lower()
        self.name = name_on_record(options)
        self.policy = options.get("stricthostkeychecking", "ask")
        self._hashes = options.is_on("hashknownhosts")
        own = options.known_hosts("userknownhostsfile")
        self.path = own[0]
        known = asyncssh.SSHKnownHosts()
        for path in [*own, *options.known_hosts("globalknownhostsfile")]:
            with contextlib.suppress(OSError), open(path, errors="replace") as file:
                for line in file:
                    with contextlib.suppress(ValueError):  # ssh, too, passes over a line that it cannot read
                        known.load(line)
        self.trusted, authorities, revoked, *_ = known.match(self.name, "", None)
        # A key on record for the usual port is good for any, but another key there is no sign of a change.
        self.elsewhere, more_authorities, more_revoked, *_ = known.match(host, "", None)
        self.lists = (self.trusted, [*authorities, *more_authorities], [*revoked, *more_revoked])

    @property
    def accepts_new(self) -> bool:
        return self.policy in ("accept-new", "no", "false")

    @property
    def may_ask(self) -> bool:
        return self.policy == "ask" and not any(self.lists[:2])

    def question(self, key: asyncssh.SSHKey) -> str:
        """What to ask a person about a key that is not on record."""
        if self.trusted:
            raise changed(key.get_fingerprint(), self.path, self.name)
        if self.policy in ("yes", "true"):
            raise not_on_record(self.path)
        return trust_question(self.name, key.get_algorithm(), key.get_fingerprint())

    def add(self, key: asyncssh.SSHKey) -> None:
        """As with ssh, a file that cannot be written only means being asked again next time."""
        name = _hashed(self.name.encode()) if self._hashes else self.name.encode()
        line = b"%s %s %s\n" % (name, *key.export_public_key().split()[:2])
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
            with open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                size = os.fstat(file.fileno()).st_size
                unfinished = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
                file.write(b"\n" + line if unfinished else line)
