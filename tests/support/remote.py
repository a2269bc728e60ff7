"""A host for the tests: an SSH server on loopback, with a home of its own in the sandbox and no Python on its PATH.

It is OpenSSH where `sshd` is installed. Elsewhere, or with `AF_TEST_SSHD=asyncssh`, asyncssh's server stands in.
With `AF_TEST_SSH=openssh`, af reaches every host through the `ssh` program, where it would use asyncssh.
"""

import atexit
import functools
import grp
import os
import pwd
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import asyncssh
import pytest

from tests.support.sandbox import TMUX

SSHD = os.environ.get("AF_TEST_SSHD") != "asyncssh" and shutil.which("sshd", path="/usr/sbin:/usr/bin:/sbin")
ACCOUNT = next((each for each in pwd.getpwall() if each.pw_uid == os.getuid()), None)
USER = ACCOUNT.pw_name if ACCOUNT else "tester"
if not ACCOUNT or ACCOUNT.pw_shell.endswith(("nologin", "false")):
    SSHD = None  # which would not let this account in
SSH = shutil.which("ssh", path=os.defpath) if ACCOUNT else None
CLIENT = os.environ.get("AF_TEST_SSH") or "asyncssh"
on_both_clients = pytest.mark.parametrize("client", ["asyncssh", "openssh"])
needs_openssh = pytest.mark.skipif(not (SSH and SSHD), reason="needs ssh and sshd")


@functools.cache
def tools():
    """A folder of this machine's programs, less Python and af."""
    folder = Path(tempfile.mkdtemp(prefix="af-tools"))
    atexit.register(shutil.rmtree, folder)
    programs = {each.name: each for place in ("/sbin", "/bin", "/usr/bin") for each in Path(place).glob("*")}
    for name, path in (programs | {"tmux": TMUX}).items():
        if not re.match(r"python|pypy|af$|nvidia-smi$", name):
            (folder / name).symlink_to(path)
    return folder


def sshd_can_open_terminals():
    """It gives each terminal to the group `tty`, which only root may do if the system has not."""
    ours, theirs = os.openpty()
    group = os.fstat(theirs).st_gid
    os.close(ours)
    os.close(theirs)
    return os.getuid() == 0 or all(each.gr_gid == group for each in grp.getgrall() if each.gr_name == "tty")


def new_key(path, passphrase=None):
    key = asyncssh.generate_private_key("ssh-ed25519")
    key.write_private_key(
        path, "openssh", passphrase, **({"rounds": 1, "ignore_few_rounds": True} if passphrase else {})
    )
    path.chmod(0o600)
    return key.export_public_key().decode()


class Remote:
    """Adds the host to the sandbox's config. Programs put in `bin` come first on its PATH.

    A test that attaches asks for `terminals`.
    """

    def __init__(
        self,
        sandbox,
        name="box",
        *,
        shell="/bin/sh",
        env=None,
        sshd_options=(),
        terminals=False,
        client=CLIENT,
    ):
        if client == "openssh" and not SSH:
            pytest.skip("needs ssh")
        self.client = client
        self.sandbox = sandbox
        self.name = name
        self._openssh = SSHD and (not terminals or sshd_can_open_terminals())
        self.root = sandbox.root / f"host-{name}"
        self.home, self.bin, self.data = self.root / "home", self.root / "bin", self.root / "data"
        self.home.mkdir(parents=True)
        self.bin.mkdir()
        self.socket = f"on-{name}"
        self.identity, self.known_hosts = self.root / "identity", self.root / "known_hosts"
        self.ssh_config, self.log = self.root / "ssh_config", self.root / "log"
        self.log.touch()
        (self.root / "authorized_keys").write_text(new_key(self.identity))
        self.host_key = new_key(self.root / "host_key")
        path = f"{self.bin}:{tools()}"
        self.env = {"HOME": self.home, "PATH": path, "SHELL": shell, "TMUX_TMPDIR": sandbox.root} | (
            env or {}
        )
        # /etc/profile sets a PATH of its own.
        (self.home / ".profile").write_text(f"PATH={path}\n")
        self._write_server_files(shell, sshd_options)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._servers = []
        self._closing = False
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()
        self.reach_by(self.port)
        settings = {"ssh_config": str(self.ssh_config), "socket": self.socket, "data_dir": str(self.data)}
        sandbox.configure(hosts={name: settings})

    def _write_server_files(self, shell, sshd_options):
        variables = shlex.join(f"{name}={value}" for name, value in self.env.items())
        (self.root / "enter").write_text(
            f'unset ZDOTDIR; cd {self.home} && exec env {variables} {shell} -c "$SSH_ORIGINAL_COMMAND"\n'
        )
        options = [
            *sshd_options,
            f"HostKey {self.root}/host_key",
            f"AuthorizedKeysFile {self.root}/authorized_keys",
            f"ForceCommand exec /bin/sh {self.root}/enter",
            # The account's real shell runs that command, and must not read the real start-up files.
            f"SetEnv HOME={self.root} ZDOTDIR={self.root}",
            "StrictModes no",
            "UsePAM no",
            "PermitUserRC no",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            "AcceptEnv *",
        ]
        (self.root / "sshd_config").write_text("\n".join(options) + "\n")

    def reach_by(self, port, *options):
        """Points the client's SSH config at a port, such as a relay's."""
        self.known_hosts.write_text(f"[127.0.0.1]:{port} {self.host_key}")
        lines = [
            *options,
            "HostName 127.0.0.1",
            f"Port {port}",
            f"User {USER}",
            f"IdentityFile {self.identity}",
            f"UserKnownHostsFile {self.known_hosts}",
            "GlobalKnownHostsFile /dev/null",
            # Any option that af leaves to ssh would do.
            *["BindAddress 127.0.0.1"] * (self.client == "openssh"),
        ]
        self.ssh_config.write_text(f"Host {self.name}\n" + "".join(f"  {line}\n" for line in lines))

    def install(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def want_second_factor(self, notice=""):
        """The code 123456, after any notice. sshd would need PAM for that, so the stand-in serves."""
        self._openssh = False
        (self.root / "second_factor").write_text(notice)

    @property
    def challenges(self):
        return self.log.read_text().count("Challenge")

    @property
    def authentications(self):
        return self.log.read_text().count("Accepted publickey")

    @property
    def server_pids(self):
        return [server.pid for server in self._servers if server.poll() is None]

    def _accept(self):
        """As inetd does: a server for each connection, so there is no port to guess and no start to wait for."""
        if self._openssh and os.getuid() == 0:
            os.makedirs("/run/sshd", 0o755, exist_ok=True)
        openssh = [SSHD, "-i", "-f", self.root / "sshd_config", "-E", self.log]
        stand_in = [sys.executable, Path(__file__).with_name("ssh_server.py"), self.root]
        while True:
            with self._listener.accept()[0] as client:
                if self._closing:
                    return
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._servers.append(
                    subprocess.Popen(
                        openssh if self._openssh else stand_in,
                        stdin=client,
                        stdout=client,
                        env={},
                        start_new_session=True,
                    )
                )

    def close(self):
        self._closing = True
        socket.create_connection(("127.0.0.1", self.port)).close()
        self._accepting.join()
        self._listener.close()
        for server in self._servers:
            server.kill()
            server.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
