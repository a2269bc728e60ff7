"""The background process, through the installed `af` and a real sshd."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

import agentfactory
from agentfactory.app.demo.harness import NAME
from agentfactory.core.daemon_client import requests, starter
from agentfactory.core.daemon_client.address import Address
from agentfactory.core.model.errors import UnreachableError
from tests.support.remote import new_key
from tests.support.rig import until
from tests.support.sandbox import AF, eventually, is_running

LOADED = "import sys, os; from agentfactory.app.cli.main import _run; _run(sys.argv[1:]); print('anyio' in sys.modules)"


def statuses(sandbox):
    return {each["name"]: (each["status"], each["stale"]) for each in sandbox.json("status")}


def listed_from_watch(sandbox):
    """The listing, if the background process gave it and af itself loaded nothing."""
    out = subprocess.run(
        [sys.executable, "-c", LOADED, "status"], env=sandbox.env, capture_output=True, text=True
    )
    return out.stdout.endswith("False\n") and out.stdout


def test_all_commands_share_one_login_until_it_is_stopped(sandbox, remote):
    assert "not running" in sandbox.af("background", "status").stdout
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: sandbox.open("cat", "--host", "box", "--name", name), "abc"))
    sandbox.af("send", "a", "hello")
    assert "hello" in sandbox.af("peek", "a").stdout
    [pid] = sandbox.background_pids()
    assert f"process {pid}, logged in to box" in sandbox.json("doctor")["checks"][-2]["detail"]
    assert remote.authentications == 1
    [socket] = sandbox.root.glob("af-*/*.sock")
    assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700

    assert sandbox.af("background", "stop").stdout == "Stopped.\n"
    eventually(lambda: not is_running(pid))
    assert "told to" in (sandbox.data / "background/test.log").read_text()
    assert set(statuses(sandbox)) == set("abc")
    assert remote.authentications == 2


def test_local_commands_start_none(sandbox):
    sandbox.af("open", "--harness", NAME, "--name", "a")
    sandbox.af("ask", "a", "hello")
    assert (set(statuses(sandbox)), sandbox.background_pids()) == ({"a"}, [])


def test_a_folder_that_others_can_enter_is_refused(sandbox, remote):
    (folder := sandbox.root / f"af-{os.getuid()}").mkdir()
    folder.chmod(0o777)
    assert "yours alone" in sandbox.af("open", "--host", "box", "--cmd", "cat", code=4).stderr
    assert not list(folder.iterdir())


def test_a_question_is_asked_once_in_the_terminal_that_needed_it(sandbox, remote):
    (remote.root / "authorized_keys").write_text(new_key(remote.identity, "open sesame"))
    assert "passphrase" in sandbox.af("open", "--host", "box", "--cmd", "cat", code=4).stderr
    terminal = sandbox.terminal(f"{AF} open --host box --cmd cat --name first")
    terminal.shows("assphrase")
    terminal.type("open sesame\r")
    assert "sesame" not in terminal.shows("[ended 0]")
    sandbox.open("cat", "--host", "box", "--name", "second")
    assert set(statuses(sandbox)) == {"first", "second"}
    assert "sesame" not in (sandbox.data / "background/test.log").read_text()


async def test_a_question_whose_terminal_has_gone_does_not_block_the_next(sandbox, remote):
    (remote.root / "authorized_keys").write_text(new_key(remote.identity, "open sesame"))
    asked = anyio.Event()

    async def never_answers(question, secret):
        asked.set()
        await anyio.sleep_forever()

    async def answers(question, secret):
        return "open sesame"

    async with agentfactory.connect() as first, anyio.create_task_group() as tasks:
        first.prompter = never_answers
        tasks.start_soon(first.status)
        await asked.wait()
        tasks.cancel_scope.cancel()
    async with agentfactory.connect() as second:
        second.prompter = answers
        assert (await second.open(cmd="cat", host="box")).host == "box"


def test_the_watch_answers_with_the_callers_own_changes_and_never_for_a_silent_link(sandbox, remote, relay):
    sandbox.af("open", "--host", "box", "--harness", NAME, "--name", "a")
    sandbox.af("wait", "a", "--for", "idle")
    assert "idle" in eventually(lambda: listed_from_watch(sandbox))
    relay.round_trip = 0.1
    for state in ("done", "awaiting-input"):
        sandbox.af("signal", "a", state)
        assert statuses(sandbox) == {"a": (state, False)}
    sandbox.af("rename", "a", "b")
    sandbox.open("cat", "--name", "here")
    assert set(statuses(sandbox)) == {"b", "here"}

    relay.stall()
    eventually(lambda: statuses(sandbox)["b"][1])
    assert "(stale)" in eventually(lambda: listed_from_watch(sandbox))
    relay.resume()
    eventually(lambda: not statuses(sandbox)["b"][1])


def test_a_changed_config_keeps_the_logins_that_it_does_not_concern(sandbox, remote, add_remote):
    sandbox.open("cat", "--host", "box", "--name", "a")
    eventually(lambda: listed_from_watch(sandbox))
    add_remote("other")
    sandbox.open("cat", "--host", "other", "--name", "b")
    assert "other" in eventually(lambda: listed_from_watch(sandbox))
    assert remote.authentications == 1
    sandbox.af("host", "rm", "box")
    assert set(statuses(sandbox)) == {"b"}
    eventually(lambda: not remote.server_pids)


def test_it_gives_way_to_a_newer_af_and_leaves_with_its_data_folder(sandbox, remote):
    sandbox.af("status")
    [pid], [lock] = sandbox.background_pids(), sandbox.root.glob("af-*/*.pid")
    newer = Address(str(lock)[:-4].rpartition("-")[0] + "-ffffffff000")
    starter.start(agentfactory.connect().settings, newer)
    eventually(lambda: not is_running(pid))
    assert "newer af" in (sandbox.data / "background/test.log").read_text()
    sandbox.data.rename(sandbox.root / "moved")
    eventually(lambda: not sandbox.background_pids())
    assert not sandbox.data.exists()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
async def test_a_change_happens_once_though_the_process_is_lost_before_the_reply(
    sandbox, remote, relay, monkeypatch, number
):
    count = sandbox.work / "count"
    async with agentfactory.connect() as fleet, anyio.create_task_group() as tasks:
        host, pids = fleet.on_host("box").host, []
        await host.connect()
        monkeypatch.setattr(requests, "SILENCE", 1.5)

        async def interfere():
            await until(count.exists)
            pids.extend(sandbox.kill_background(number))
            (sandbox.work / "go-on").touch()

        tasks.start_soon(interfere)
        script = f"echo ran >>{count}; until [ -e {sandbox.work}/go-on ]; do sleep 0.02; done; echo whole"
        try:
            assert (await host.run(script)).stdout == b"whole\n"
        finally:
            if number == signal.SIGSTOP:
                os.kill(pids[0], signal.SIGCONT)
    await until(lambda: not is_running(pids[0]))
    assert count.read_text() == "ran\n"


async def test_typing_and_ports_go_through_it(sandbox, remote):
    async def echo(client):
        async with client:
            await client.send(b"got " + await client.receive())

    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    async with agentfactory.connect() as fleet, listener, anyio.create_task_group() as tasks:
        tasks.start_soon(listener.serve, echo)
        host = fleet.on_host("box").host
        async with host.feed(f"cat >{sandbox.work}/fed") as feed:
            await feed.send(b"one ")
            await feed.send(b"two")
        assert (sandbox.work / "fed").read_bytes() == b"one two"
        async with await host.dial(listener.extra(anyio.abc.SocketAttribute.local_port)) as stream:
            await stream.send(b"it")
            assert [data async for data in stream] == [b"got it"]
        tasks.cancel_scope.cancel()
    assert remote.authentications == 1


async def test_a_host_that_keeps_refusing_is_left_alone(sandbox, remote):
    (remote.root / "authorized_keys").write_text("")
    for _ in range(8):
        async with agentfactory.connect() as fleet:
            with pytest.raises(UnreachableError, match="refused"):
                await fleet.open(cmd="cat", host="box")
    assert len(remote._servers) <= 4


def test_a_bare_attach_hears_of_another_agent(sandbox):
    sandbox.open("cat", "--name", "mine")
    sandbox.af("open", "--harness", NAME, "--name", "other")
    sandbox.af("wait", "other", "--for", "idle")
    terminal = sandbox.terminal(f"{AF} attach mine")
    terminal.shows("detaches")
    eventually(lambda: "process" in sandbox.af("background", "status").stdout.split())
    sandbox.af("send", "other", "ASK")
    terminal.shows("other has a question")


def test_the_alert_command_runs_with_no_workspace(sandbox):
    alerts = sandbox.work / "alerts"
    sandbox.configure(notify={"command": f'echo "$AF_ALERT_TITLE" >>{alerts}'})
    sandbox.open("until [ -e go-on ]; do sleep 0.02; done; exit 3", "--name", "train")
    (sandbox.work / "go-on").touch()
    assert eventually(lambda: alerts.exists() and alerts.read_text()) == "train has failed with code 3\n"
