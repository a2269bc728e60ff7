"""Asks the user's `ssh` what its config says of a destination, and notices when that config is edited."""

import contextlib
import os
import re
import shutil
from typing import Any

import anyio
import asyncssh

from agentfactory.core.hosts.ssh.child import Child
from agentfactory.core.hosts.ssh.destination import Destination, parse_destination
from agentfactory.core.hosts.ssh.dialogue import TIME_TO_AUTHENTICATE, Dialogue
from agentfactory.core.hosts.ssh.errors import RefusedError
from agentfactory.core.hosts.ssh.options import Options, Values, account, homes, parse_values

_MOST_HOPS = 10
_SYSTEM_CONFIG = "/etc/ssh/ssh_config"
_FILE_READ = re.compile(rb"debug1: Reading configuration data (.*?)\r?")
_NO_MATCH = re.compile(rb"debug1: .* include (.*) matched no files\r?")
_VERSION = re.compile(rb"(?:debug1: )?OpenSSH_(\d+)\.(\d+)")
# What is taken from asyncssh's own reading of the config, where there is no ssh.
_WITHOUT_SSH = (
    *("Hostname", "User", "Port", "HostKeyAlias", "ConnectTimeout", "ProxyJump", "ProxyCommand"),
    *("IdentityFile", "IdentitiesOnly", "IdentityAgent", "UserKnownHostsFile", "GlobalKnownHostsFile"),
)
_USUAL = {
    "identityfile": [f"~/.ssh/id_{kind}" for kind in ("ed25519", "ecdsa", "rsa")],
    "userknownhostsfile": ["~/.ssh/known_hosts ~/.ssh/known_hosts2"],
    "globalknownhostsfile": ["/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2"],
}

_defaults: dict[tuple[str, tuple[int, ...]], Values] = {}  # of each ssh program


def _stamp(path: str) -> tuple[int, ...]:
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _leads_on(options: Options) -> bool:
    return bool(options.host != options.alias.lower() or options.proxy or options.jump)


def _read_without_ssh(target: Destination, jump: str, files: list[str]) -> Values:
    parsed: Any = asyncssh.SSHClientConnectionOptions(
        host=target.host, port=target.port or (), username=target.user or (), config=files, client_keys=None
    )
    values = {**_USUAL, "user": [parsed.username], "port": [str(parsed.port)]}
    for name in _WITHOUT_SSH:
        if (value := parsed.config.get(name)) not in (None, False):
            words = [str(each) for each in (value if isinstance(value, list) else [value])] or ["none"]
            values[name.lower()] = words if name == "IdentityFile" else [" ".join(words)]
    return values | ({"proxyjump": [jump], "proxycommand": ["none"]} if jump else {})


class SshConfig:
    def __init__(self, destination: str, file: str) -> None:
        self._destination = destination
        self._file = file
        self._stamps: dict[str, tuple[int, ...]] = {}

    def was_edited(self) -> bool:
        """Since it was last read, or since this last said so."""
        before, self._stamps = self._stamps, {path: _stamp(path) for path in self._stamps}
        return before != self._stamps

    def _watch(self, path: str) -> None:
        self._stamps[path] = _stamp(path)

    async def route(self, dialogue: Dialogue) -> list[Options]:
        """The machines to log in to, in order. The host itself is the last."""
        route: list[Options] = []
        rest = self._destination
        with dialogue.timed(2 * TIME_TO_AUTHENTICATE):  # a `Match exec` may be slow
            while rest:
                if len(route) > _MOST_HOPS:
                    raise RefusedError("its ProxyJump goes round in a circle; fix the SSH config")
                earlier, _, last = rest.rpartition(",")
                try:
                    route.insert(0, await self._hop(parse_destination(last.strip()), earlier, dialogue))
                except (ValueError, OSError) as error:
                    raise RefusedError(f"{error}; fix the SSH config") from None
                rest = route[0].jump
        return route

    async def _hop(self, target: Destination, jump: str, dialogue: Dialogue) -> Options:
        environment = dialogue.environment
        own_homes = homes(environment)
        usual = [f"{home}/.ssh/config" for home in own_homes]
        given = os.path.expanduser(re.sub(r"^~(?=/)", lambda _: [*own_homes, "~"][0], self._file))
        for path in [given] if given else usual:
            self._watch(path)
        if given and not os.access(given, os.R_OK):
            raise RefusedError(f"cannot read {given}; fix its ssh_config")
        # ssh does not look in $HOME, if that is not the account's home.
        in_home = usual[0] if len(usual) > 1 and os.access(usual[0], os.R_OK) else ""
        ssh = shutil.which("ssh", path=environment.get("PATH")) if account()[0] else None
        options = ssh and await self._ask_ssh(ssh, given or in_home, target, jump, dialogue)
        if not ssh or not options:
            files = (
                [given] if given else [each for each in (*usual, _SYSTEM_CONFIG) if os.access(each, os.R_OK)]
            )
            values = await anyio.to_thread.run_sync(
                _read_without_ssh, target, jump, files, abandon_on_cancel=True
            )
            return Options(target.host, values, environment)
        if in_home and not given and not _leads_on(options):
            other = await self._ask_ssh(ssh, "", target, jump, dialogue)
            return other if other and _leads_on(other) else options
        return options

    async def _ask_ssh(
        self, ssh: str, file: str, target: Destination, jump: str, dialogue: Dialogue
    ) -> Options | None:
        """None if that program is not OpenSSH."""
        command = [ssh, "-T", "-o", "RemoteCommand=none"]
        for flag, value in ("-F", file), ("-l", target.user), ("-p", target.port), ("-J", jump):
            command += [flag, str(value)] if value else []
        values, version = await self._print(command, target.host, dialogue)
        if not values:
            if not version:
                return None
            cause = next((each for each in dialogue.words if " line " in each), " ".join(dialogue.words))
            if "jumphost loop" in cause:
                cause = "its ProxyJump goes round in a circle"
            raise RefusedError(f"{cause}; fix the SSH config")
        dialogue.words.clear()
        if (ssh, version) not in _defaults:
            _defaults[ssh, version] = (await self._print([ssh, "-F", os.devnull], "default", dialogue))[0]
        changed = {name for name, value in values.items() if value != _defaults[ssh, version].get(name)}
        return Options(target.host, values, dialogue.environment, command, version, changed)

    async def _print(
        self, command: list[str], host: str, dialogue: Dialogue
    ) -> tuple[Values, tuple[int, ...]]:
        version: list[int] = []
        read: list[str] = []

        def hear(line: bytes) -> None:
            if found := _VERSION.match(line):
                version[:] = map(int, found.groups())
            elif found := _FILE_READ.fullmatch(line):
                read.append(os.fsdecode(found[1]))
            elif found := _NO_MATCH.fullmatch(line):
                self._watch(os.path.dirname(os.path.expanduser(os.fsdecode(found[1]))))
            elif version and not line.startswith(b"debug"):
                dialogue.hear(line)

        # With a command, since `Match` can tell a command from a shell.
        words = [*command, "-G", "-v", "--", host, "true"]
        with contextlib.closing(await Child(hear).start(words, dialogue.environment)) as child:
            failed = await child.finished()
        for path in set(read) - {os.devnull}:
            self._watch(path)
            if path not in (read[0], _SYSTEM_CONFIG):
                self._watch(os.path.dirname(path))  # an Include may come to match another file there
        values = {} if failed else parse_values(os.fsdecode(child.output))
        return values if "user" in values else {}, tuple(version)
