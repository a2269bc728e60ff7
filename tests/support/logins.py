"""For tests of logging in."""

import contextlib
import os
import subprocess
import sys

import pytest

from agentfactory.core.model.errors import UnreachableError
from tests.support.remote import SSH
from tests.support.sandbox import eventually

_PROXY = """
import os, select, socket, sys
link = socket.create_connection((sys.argv[1], sys.argv[2]))
while data := os.read(source := select.select([0, link.fileno()], [], [])[0][0], 65536):
    link.sendall(data) if source == 0 else os.write(1, data)
"""


class Person:
    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, question, secret):
        self.asked.append((question, secret))
        return self.answers.pop(0)


async def reaches(rig):
    return (await rig.host_sessions.host.run('printf %s "$HOME"')).stdout.decode() == str(rig.home)


async def refusal(rig):
    with pytest.raises(UnreachableError) as caught:
        await rig.host_sessions.host.connect()
    return str(caught.value)


def connector(rig):
    return rig.host_sessions.host._transport.connector


def client_of(rig):
    """What holds the login: asyncssh, openssh, or the user's master."""
    connection = connector(rig)._link._connection
    if connection.is_borrowed:
        return "master"
    return "openssh" if type(connection).__name__ == "Master" else "asyncssh"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def proxy(sandbox, first=""):
    """Makes `~/bin/proxy HOST PORT`, which runs `first` and then does as netcat does."""
    (sandbox.root / "proxy.py").write_text(_PROXY)
    return script(
        sandbox.home / "bin/proxy", f'{first}\nexec {sys.executable} -IS {sandbox.root}/proxy.py "$@"'
    )


def run(*words, **options):
    """With no terminal, so that nothing can ask the person who runs the tests."""
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True} | options
    return subprocess.run([*map(str, words)], start_new_session=True, **options)


@contextlib.contextmanager
def serving(socket, *words, env=None):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(words, env=os.environ | (env or {}), start_new_session=True, **quiet) as process:
        try:
            eventually(socket.exists)
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def agent(path, *keys):
    with serving(path, "ssh-agent", "-D", "-a", path):
        run("ssh-add", *keys, env=os.environ | {"SSH_AUTH_SOCK": str(path)}, check=True)
        yield


def users_master(remote, *options, port=None):
    """Logs in as the user would, and gives the code if one is wanted."""
    path = remote.root / "cm"
    remote.reach_by(port or remote.port, f"ControlPath {path}", *options)
    askpass = {
        "SSH_ASKPASS": str(script(remote.root / "code", "echo 123456")),
        "SSH_ASKPASS_REQUIRE": "force",
    }
    return serving(path, SSH, "-F", remote.ssh_config, "-MN", remote.name, env=askpass)
