"""The tmux server on a Mac, with stand-ins for what macOS does differently."""

import resource
import subprocess

import pytest

from tests.support.sandbox import AF


def test_a_low_limit_on_files_does_not_reach_the_server(sandbox):
    limits = (32, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    words = [AF, "open", "--name", "first", "--cmd", "ulimit -n; cat"]
    subprocess.run(
        words,
        env=sandbox.env,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits),
    )
    sandbox.af("define", "d", "--cmd", "cat")
    sandbox.af("open", *["d"] * 12)
    assert [each["ended_at"] for each in sandbox.json("status")] == [None] * 13
    assert int(sandbox.af("peek", "first").stdout) >= min(4096, limits[1])


@pytest.mark.parametrize("first_login", ["ssh", "desktop"])
def test_a_server_with_a_locked_keychain_is_replaced_once_it_is_empty(sandbox, first_login):
    (tool := sandbox.root / "launchctl").write_text('#!/bin/sh\necho "$MANAGER"\n')
    tool.chmod(0o755)
    desktop = {"PATH": f"{sandbox.root}:{sandbox.env['PATH']}", "MANAGER": "Aqua"}
    ssh = desktop | {"MANAGER": "Background", "SSH_CONNECTION": "::1 1 ::1 22"}

    def open_from(login):
        warned = "keychain" in sandbox.af("open", "--cmd", "cat", env=login).stderr
        return sandbox.tmux("display", "-p", "#{pid}"), warned

    locked = first_login == "ssh"
    server, _ = open_from(ssh if locked else desktop)
    assert open_from(ssh) == (server, False)
    assert open_from(desktop) == (server, locked)
    assert len(sandbox.json("status")) == 3
    sandbox.af("kill", "--all")
    later, warned = open_from(desktop)
    assert (later != server, warned) == (locked, False)
    assert open_from(desktop) == (later, False)
