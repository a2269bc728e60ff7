"""Logs in with the user's own `ssh`, as a master that only af uses."""

import contextlib
import math
import os
import re
import subprocess
from typing import TextIO

import anyio

from agentfactory.core.hosts.ssh import known_keys
from agentfactory.core.hosts.ssh.carrier import Carrier
from agentfactory.core.hosts.ssh.dialogue import (
    CHANGED_KEY,
    TIME_FOR_A_PERSON,
    TIME_TO_AUTHENTICATE,
    Dialogue,
)
from agentfactory.core.hosts.ssh.errors import LinkError, RefusedError, SilenceError
from agentfactory.core.hosts.ssh.master import Master
from agentfactory.core.hosts.ssh.options import Options, homes

_FIXED = (
    # Nothing of this machine goes to the host, and nothing there comes to depend on this connection.
    *("ClearAllForwardings=yes", "ForwardAgent=no", "ForwardX11=no", "Tunnel=no", "PermitLocalCommand=no"),
    *("ControlMaster=yes", "ControlPersist=no", "ServerAliveInterval=3", "ServerAliveCountMax=3"),
    *("Compression=yes", "LogLevel=INFO", "VisualHostKey=no"),
)
_ROUTINE = re.compile(r"^(Warning: Permanently added|Authenticated ).*", re.MULTILINE)


def _settings(options: Options, dialogue: Dialogue, timeout: float) -> list[str]:
    settings = list(_FIXED)
    if options.is_on("forkafterauthentication"):
        settings.append("ForkAfterAuthentication=no")
    if not options.is_on("stricthostkeychecking", "ask"):
        settings.append("StrictHostKeyChecking=accept-new")  # `no` would let a changed key pass
    if not dialogue.can_ask:
        # Merely to begin these can send a push to someone's phone.
        settings += ["KbdInteractiveAuthentication=no", "PasswordAuthentication=no"]
    if not options.proxy and not options.jump:  # which may spend that time on a question
        settings.append(f"ConnectTimeout={math.ceil(timeout)}")
    if len(own_homes := homes(options.environment)) > 1:
        files = options.known_hosts("userknownhostsfile")
        settings.append("UserKnownHostsFile=" + " ".join(map(_quoted, files)))
        keys = [each for each in options.identity_files if each.startswith(f"{own_homes[0]}/")]
        settings += [f"IdentityFile={_quoted(each)}" for each in keys if os.path.exists(each)]
    return settings


def _quoted(path: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", path).replace("%", "%%") + '"'


def _failure(log: str, options: Options, dialogue: Dialogue) -> LinkError:
    """What ssh's log comes to, in the words that af uses for the same thing with asyncssh."""
    path = options.known_hosts("userknownhostsfile")[0]
    if CHANGED_KEY in log:
        new = re.search(r"(SHA256|MD5):\S+(?=\.)", log)
        old = re.search(r"Offending \S+ key in (.*):\d+", log)
        name = known_keys.name_on_record(options)
        return known_keys.changed(new[0] if new else "another", old[1] if old else path, name)
    if "revoked" in log.lower():
        return RefusedError(f"its host key is revoked; check {path}")
    if "you have requested strict checking" in log:
        return known_keys.not_on_record(path)
    if denied := re.search(r"Permission denied \((.*)\)|Too many authentication failures", log):
        if not dialogue.can_ask and re.search("password|keyboard-interactive", denied[0]):
            dialogue.lacks_person(options.who, "a password or a second factor")
        return RefusedError(dialogue.unasked or f"{options.who} was refused; check that ssh can log in")
    if dialogue.unasked and "Host key verification failed" in log:
        return RefusedError(dialogue.unasked)
    if "timed out" in log:
        return SilenceError()
    last = log.strip().rpartition("\n")[2].removeprefix("ssh: ") or "ssh ended before it had logged in"
    is_lasting = re.search("Unable to negotiate|verification failed|Received disconnect", log)
    return RefusedError(last) if is_lasting else LinkError(last)


class _Log:
    """ssh's own messages. They are kept off its stderr, since most only say why it failed.

    Those that it outlives are for the person, such as a host's word that it has sent a push.
    """

    def __init__(self, file: TextIO, dialogue: Dialogue) -> None:
        self.text = ""
        self.has_told = False
        self._file, self._dialogue = file, dialogue
        self._told, self._grew_at = 0, 0.0

    def read(self) -> str:
        if more := self._file.read():
            self.text, self._grew_at = self.text + more, anyio.current_time()
        return self.text

    def tell(self, after: float = 0) -> None:
        self.read()
        if anyio.current_time() - self._grew_at >= after:
            new, self._told = _ROUTINE.sub("", self.text[self._told :]), len(self.text)
            if new.strip():
                self.has_told = True
                self._dialogue.tell(new)
                self._dialogue.allow(TIME_FOR_A_PERSON)


async def _logged_in(ssh: Carrier, log: _Log) -> Master | None:
    """None if ssh ends first. The socket appears once it has logged in."""
    path = f"{ssh.folder}/master"
    while not ssh.child.exited.is_set():
        if os.path.exists(path) and await (master := Master(path, ssh.close)).attach():
            return master
        log.tell(after=0.3)
        await anyio.sleep(0.02)
    await ssh.last_words()
    return None


async def log_in(options: Options, dialogue: Dialogue, timeout: float) -> Master:
    ssh = Carrier(dialogue, options.version)
    flags = [word for each in _settings(options, dialogue, timeout) for word in ("-o", each)]
    flags += ["-N", "-S", f"{ssh.folder}/master", "-E", f"{ssh.folder}/log"]
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(ssh.close)
        with open(f"{ssh.folder}/log", "w+", errors="replace") as file:
            log = _Log(file, dialogue)
            dialogue.before_asking = log.tell
            try:
                with dialogue.timed(timeout + TIME_TO_AUTHENTICATE):
                    words = [*options.command, *flags, "--", options.alias]
                    await ssh.start(words, is_ssh=True, stdout=subprocess.DEVNULL)
                    master = await _logged_in(ssh, log)
            except SilenceError:
                # ssh itself gives up on a host that it reaches directly, so this one is waiting for something.
                dialogue.has_troubled |= log.has_told or not (options.proxy or options.jump)
                raise
            if not master:
                raise _failure(log.read(), options, dialogue)
        on_failure.pop_all()
    ssh.askpass.close()
    return master
