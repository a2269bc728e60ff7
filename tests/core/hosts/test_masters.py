"""One login for every channel: on the user's ControlMaster, or on one of af's own."""

import contextlib
import os
import subprocess
import sys

import pytest

from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import UnreachableError
from tests.support.logins import (
    Person,
    agent,
    client_of,
    connector,
    proxy,
    reaches,
    refusal,
    run,
    users_master,
)
from tests.support.remote import needs_openssh, on_both_clients
from tests.support.rig import until
from tests.support.sandbox import eventually, is_running

pytestmark = needs_openssh


async def use_many_channels(rig):
    host = rig.host_sessions.host
    await gather(lambda _: host.query("sleep 0.05"), range(4))
    async with host.feed("cat") as stream:
        await stream.send(b"x")


async def test_the_users_master_is_used_and_left_running(remote, rig_on):
    remote.want_second_factor()
    with users_master(remote):
        rig = await rig_on(remote)
        await use_many_channels(rig)
        assert (client_of(rig), remote.challenges) == ("master", 1)
        await connector(rig).aclose()
        assert run("ssh", "-F", remote.ssh_config, "box", "true").returncode == 0
    assert "use af in a terminal" in await refusal(await rig_on(remote))
    assert remote.challenges == 1


async def test_af_logs_in_by_itself_once_the_users_master_has_gone(remote, rig_on):
    with users_master(remote):
        rig = await rig_on(remote)
        assert await reaches(rig)
    assert await reaches(rig) and client_of(rig) != "master"


async def test_a_master_that_is_full_is_passed_over(add_remote, rig_on):
    remote = add_remote(sshd_options=["MaxSessions 1"])
    with users_master(remote):
        first, second = await rig_on(remote), await rig_on(remote)
        assert await reaches(first) and await reaches(second)
        assert client_of(first) == "master" != client_of(second)


async def test_a_master_whose_host_hangs_holds_no_script_for_ever(remote, relay, rig_on):
    with users_master(remote, port=relay.port):
        rig = await rig_on(remote)
        assert await reaches(rig)
        (await connector(rig).link()).timeout = 0.2
        relay.stall()
        with pytest.raises(UnreachableError, match="does not answer"):
            await rig.host_sessions.host.query("true")


async def test_the_master_of_a_gate_is_used(add_remote, rig_on):
    gate, box = add_remote("gate"), add_remote("box")
    gate.want_second_factor()
    with users_master(gate):
        box.reach_by(box.port, "ProxyJump gate")
        box.ssh_config.write_text(box.ssh_config.read_text() + gate.ssh_config.read_text())
        assert await reaches(await rig_on(box))
    assert gate.challenges == 1


@on_both_clients
async def test_a_second_factor_is_asked_once_and_never_without_a_person(remote, rig_on):
    remote.want_second_factor()
    assert "second factor" in await refusal(await rig_on(remote))
    assert remote.challenges == 0
    await use_many_channels(await rig_on(remote, Person("123456")))
    assert remote.challenges == 1
    rig = await rig_on(remote, Person(None))
    assert await refusal(rig) == await refusal(rig)
    assert remote.challenges == 2


@pytest.mark.parametrize("client", ["asyncssh", "openssh", "master"])
async def test_nothing_of_this_machine_is_forwarded(sandbox, remote, rig_on, monkeypatch, client):
    path, marker = remote.root / "agent", remote.root / "ran"
    for name, value in {"SSH_AUTH_SOCK": path, "DISPLAY": ":none", "LAPTOP_SECRET": "x"}.items():
        monkeypatch.setenv(name, str(value))
    lines = ["ForwardAgent yes", "ForwardX11 yes", "SendEnv *", "SetEnv GIVEN=1", "RemoteCommand exit 1"]
    with contextlib.ExitStack() as stack:
        stack.enter_context(agent(path, remote.identity))
        if client == "master":
            stack.enter_context(users_master(remote, *lines[:-1]))
        else:
            forwards = [
                f"{kind}Forward {marker}-{kind} 127.0.0.1:{remote.port}" for kind in ("Local", "Remote")
            ]
            remote.reach_by(
                remote.port, *lines, *forwards, "PermitLocalCommand yes", f"LocalCommand touch {marker}"
            )
        rig = await rig_on(remote, Person())
        found = (await rig.host_sessions.host.query("env")).stdout.decode()
        assert client_of(rig) == client
    assert "GIVEN=1" in found and not any(name in found for name in ("SSH_AUTH_SOCK", "DISPLAY", "LAPTOP"))
    assert not list(remote.root.glob("ran*"))


HOLDS_A_LOGIN = """
import anyio
from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine

async def main():
    async with Engine(load_settings()[0]) as engine:
        await engine.on_host("box").host.connect()
        print(flush=True)
        await anyio.sleep_forever()

anyio.run(main)
"""


@on_both_clients
def test_what_carries_a_login_ends_when_af_is_killed(sandbox, remote):
    notes = 'echo $$ $PPID "$SSH_ASKPASS" >carrier'
    remote.reach_by(remote.port, f"ProxyCommand {proxy(sandbox, notes)} %h %p")
    with subprocess.Popen([sys.executable, "-c", HOLDS_A_LOGIN], stdout=subprocess.PIPE) as af:
        assert af.stdout.readline()
        *pids, askpass = (sandbox.work / "carrier").read_text().split()
        assert os.stat(os.path.dirname(askpass)).st_mode & 0o077 == 0
        af.kill()
    eventually(lambda: not any(map(is_running, pids)) and not os.path.exists(os.path.dirname(askpass)))


@on_both_clients
async def test_a_terminal_has_its_size_its_bytes_and_its_exit_code(add_remote, rig_on):
    link, shown = await connector(await rig_on(add_remote(terminals=True))).link(), bytearray()

    async def shows(text):
        while text not in shown:
            shown.extend(await terminal.receive())

    watch = (
        'stty raw -echo; echo "$TERM $(stty size)"; until [ "$(stty size)" = "30 90" ]; do sleep 0.02; done'
    )
    async with link.terminal(f"{watch}; head -c 6 | od -An -tx1; exit 7", "vt100", (80, 24)) as terminal:
        await shows(b"vt100 24 80\n")
        await terminal.resize(90, 30)
        await terminal.send(b"\r~.\x03\x13\n")
        await shows(b"0d 7e 2e 03 13 0a")
        assert await terminal.exit_code() == 7


@on_both_clients
async def test_a_refused_channel_is_explained_and_the_room_comes_back(add_remote, rig_on):
    rig = await rig_on(add_remote(sshd_options=["MaxSessions 2"]))
    host, link = rig.host_sessions.host, await connector(rig).link()
    async with host.feed("cat"), host.feed("cat"):
        with pytest.raises(UnreachableError, match="MaxSessions"):
            await host.query("true")
        with pytest.raises(UnreachableError, match="MaxSessions"):
            async with host.feed("cat"):
                pass

    async def has_two_shells():
        await host.query("true")
        return link.capacity == 2

    await until(has_two_shells)
    assert rig.remote.authentications == 1
