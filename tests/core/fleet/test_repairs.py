"""No hang and no false state when tmux stops, files go, or the clock is set back. `doctor` finds each."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from agentfactory.core.doctor import checks
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.input import delivery
from agentfactory.core.logs import log_text
from agentfactory.core.model.errors import SetupError
from agentfactory.core.monitor import overview
from tests.support.rig import until
from tests.support.sandbox import AF, eventually

TICKING = "while :; do echo tick; sleep 0.1; done"


async def faults():
    return " ".join(check.detail for check in await checks.doctor() if not check.ok)


@contextlib.contextmanager
def stopped(server):
    os.kill(int(server), signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(int(server), signal.SIGCONT)


def test_with_tmux_stopped_every_command_ends_and_says_why(sandbox):
    sandbox.open("exec cat", "--name", "c")
    expected = {
        "wait c --timeout 1s": 5,
        "ask c hi --timeout 1s": 5,
        "result c --timeout 1s": 5,
        **dict.fromkeys(["status", "doctor", "send c hi", "kill c", "open --cmd cat"], 4),
    }
    with stopped(sandbox.tmux("display", "-p", "#{pid}")):
        options = {"env": sandbox.env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        running = {line: subprocess.Popen([AF, *line.split()], **options) for line in expected}
        said = {line: process.communicate()[0] for line, process in running.items()}
    assert {line: process.returncode for line, process in running.items()} == expected
    assert all("answer" in text for text in said.values()), said
    assert [each["name"] for each in sandbox.json("status")] == ["c"] and sandbox.json("turns") == []


async def test_tmux_stopping_under_a_look_or_a_script_is_an_error(rig):
    session = await rig.open("exec cat")
    agent = await find(rig.engine, session.id, fresh=True)

    async def fails(work):
        with pytest.raises(SetupError, match="SIGCONT"):
            await work

    with stopped(rig.tmux("display", "-p", "#{pid}")):
        await gather(fails, [agent.refresh(), delivery.deliver(rig.engine, agent, "hello")])
    assert not (await rig.now(session)).stale


@pytest.mark.parametrize("first", ["open", "look", "doctor"])
async def test_a_deleted_socket_comes_back_and_the_fleet_stays_one(rig, first):
    old = await rig.open("exec cat", name="old")
    server, path = rig.tmux("display", "-p", "#{pid} #{socket_path}").split()
    shutil.rmtree(os.path.dirname(path))
    if first == "look":
        assert not (await rig.now(old)).stale
    if first == "doctor":
        # On a host, the background process's watch may be the one that finds it.
        said, log = await faults(), rig.sandbox.data / "background/test.log"
        await until(lambda: "socket had been deleted" in said + (log.read_text() if rig.remote else ""))
    await rig.open("exec cat", name="new")
    assert rig.tmux("display", "-p", "#{pid}").strip() == server
    assert [(each.name, each.stale) for each in await overview.status(rig.engine)] == [
        ("old", False),
        ("new", False),
    ]


async def test_a_socket_that_another_server_has_taken_is_left_to_it(rig):
    session = await rig.open("exec cat")
    server, path = rig.tmux("display", "-p", "#{pid} #{socket_path}").split()
    os.unlink(path)
    rig.tmux("new-session", "-d", "-s", "mine", "cat")
    try:
        assert ((hidden := await rig.now(session)).live, hidden.stale) == (True, True)
        assert session.id in await faults() and "mine" in rig.tmux("list-sessions")
    finally:
        os.kill(int(server), signal.SIGTERM)


def delete(rig, session):
    os.unlink(session.log_path)


def replace(rig, session):
    os.unlink(session.log_path)
    Path(session.log_path).touch()
    os.utime(session.log_path, (1, 1))


def close_pipe(rig, session):
    rig.tmux("pipe-pane", "-t", f"=af-{session.id}:")


def take_pipe(rig, session):
    rig.tmux("pipe-pane", "-t", f"=af-{session.id}:", "cat >/dev/null")


@pytest.mark.parametrize("damage", [delete, replace, close_pipe, take_pipe])
async def test_a_log_that_is_cut_off_goes_on_and_the_status_stays_true(rig, damage):
    rig.engine.settings.idle_threshold = 30
    session = await rig.open(TICKING)
    await rig.becomes(session, "working")
    damage(rig, session)

    async def is_repaired():
        assert (await rig.now(session)).status == "working"
        return rig.host_sessions.repairs.made

    await until(is_repaired)
    size = os.path.getsize(session.log_path)
    await until(lambda: os.path.getsize(session.log_path) > size)
    assert "tick" in await log_text.logs(rig.engine, session.id)


def test_output_that_no_log_has_still_counts(sandbox):
    sandbox.configure(idle_threshold="3s")
    session = sandbox.open(TICKING)
    log = sandbox.data / "logs" / f"{session}.log"
    eventually(log.read_bytes)
    sandbox.tmux("pipe-pane", "-t", f"=af-{session}:")
    eventually(lambda: time.time() - log.stat().st_mtime > 3)
    assert sandbox.json("status", session)["status"] == "working"
    log.unlink()
    assert f"the log of {session}" in sandbox.af("doctor", code=4).stdout
    sandbox.af("doctor")


async def test_after_the_clock_is_set_back_a_silent_command_comes_to_rest(rig, monkeypatch):
    rig.engine.settings.idle_threshold = 0.5
    with monkeypatch.context() as fast:
        fast.setattr(time, "time", lambda real=time.time: real() + 3600)
        session = await rig.open("echo hello; exec cat")
        await rig.shows(session, "hello")
        await delivery.send(rig.engine, session.id, "again")
        await rig.shows(session, "again")
        if rig.host == "local":  # its files have the same wrong clock
            with open(session.log_path, "a") as log:
                log.write("more")
            os.utime(session.log_path, (time.time(),) * 2)
        await rig.now(session)
    assert (await rig.becomes(session, "idle")).last_active <= time.time()
    assert any("clock" in each for each in rig.host_sessions.repairs.made)


async def test_doctor_finds_a_clock_that_has_been_set_back(rig):
    session = await rig.open("exec cat")
    assert await faults() == ""
    os.utime(rig.data / "sockets" / rig.host_sessions.host.socket / "wake", (time.time() + 3600,) * 2)
    assert "clock" in await faults() and (await rig.now(session)).live


def test_doctor_names_the_sessions_of_a_data_folder_that_was_moved(sandbox):
    sessions = [sandbox.open("exec cat") for _ in range(2)]
    sandbox.data.rename(sandbox.root / "moved")
    said = sandbox.af("doctor", code=4).stdout
    assert all(each in said for each in sessions)


@pytest.mark.parametrize("record", [b"\xff not JSON", b'{"version": 1}'])
def test_a_cached_row_that_does_not_decode_is_read_again(sandbox, record):
    live, finished = sandbox.open("exec cat", "--name", "live"), sandbox.open("exit 3")
    sandbox.af("wait", finished, "--for", "exited")
    for words in ["status", "--all"], ["status", "live"], ["status", finished]:
        with contextlib.closing(sqlite3.connect(sandbox.data / "af.db")) as database, database:
            database.execute("UPDATE sessions SET record = ?", (record,))
        said = sandbox.af(*words).stdout
        assert (live in said, finished in said) == (finished not in words, "live" not in words)


@pytest.mark.skipif(
    subprocess.run(["sh", "-c", "unshare -rm true"]).returncode, reason="needs a mount namespace"
)
def test_a_data_folder_where_programs_cannot_run(sandbox):
    sandbox.configure(harnesses={"codex": {"command": "sh {{.FilesDir}}/notify.sh hello; cat"}})
    script = """
        mkdir "$AF_DATA_DIR" && mount -t tmpfs -o noexec none "$AF_DATA_DIR" || exit
        af doctor | grep FAIL
        af open --harness stand-in
        id=$(af open -q --harness codex)
        until grep 'hook:notify hello' "$AF_DATA_DIR/sessions/$id/events"; do sleep 0.05; done
    """
    argv = ["unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-c", script + "af kill -q --all"]
    done = subprocess.run(argv, env=sandbox.env, capture_output=True, text=True, timeout=60)
    assert "noexec" in done.stdout and "noexec" in done.stderr and "hook:notify" in done.stdout
