"""The code for macOS, run on Linux with the stand-ins of `tests.support.mac`."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agentfactory.core.fleet import runner
from agentfactory.core.git import changes
from agentfactory.core.hosts.base import Probe
from agentfactory.core.logs import log_text
from agentfactory.core.machines import metrics
from agentfactory.core.sessions import cleanup, recovery, termination
from agentfactory.core.turns import delegation
from tests.support import mac
from tests.support.repository import Repository, crash
from tests.support.rig import until
from tests.support.sandbox import is_running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are made from Linux's tools")
needs_lsof = pytest.mark.skipif(not shutil.which("lsof"), reason="needs lsof")

SAVE_PID = "echo $$ >pid.new; mv pid.new pid"


@pytest.fixture
async def rig(remote, rig_on):
    mac.install_tools(remote.bin)
    with mac.scripts_as_on_a_mac():
        yield await rig_on(remote)


@contextlib.asynccontextmanager
async def job(rig):
    """The process that wrote `pid`. It is ended afterwards."""
    await until((rig.work / "pid").exists)
    pid = int((rig.work / "pid").read_text())
    try:
        yield pid
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def not_apples(rig, name):
    """A `sleep` whose environment shows. Its name is cut to 15 bytes in the table of processes."""
    (rig.work / name).symlink_to(shutil.which("sleep"))
    return rig.work / name


async def test_a_turn_its_log_and_a_wait(rig):
    session = await rig.standin()
    assert (await delegation.ask(rig.engine, session.id, "SAY héllo")).result == "héllo"
    assert "héllo" in await log_text.logs(rig.engine, session.id)
    assert ".N " not in (rig.data / f"sessions/{session.id}/events").read_text()
    # The same shell has to outlive a wait that runs out.
    for _ in range(2):
        assert not (await rig.host_sessions.host.read([Probe("/nothing", 0, urgent=True)], wait=0.05)).chunks
    assert not (await termination.close(rig.engine, session.id)).session.live
    assert rig.remote.authentications == 1


async def test_kill_reaches_a_detached_job_whose_name_is_cut_in_a_character(rig):
    # Apple's awk dies on such text, unless it is told to read bytes.
    awk = (rig.remote.bin / "awk").resolve() if shutil.which("original-awk") else shutil.which("awk")
    (rig.remote.bin / "awk").unlink(missing_ok=True)
    rig.remote.install("awk", f'[ "$LC_ALL" = C ] && exec {awk} "$@"')
    program = not_apples(rig, "é" * 8)
    session = await rig.open(f"(setsid sh -c '{SAVE_PID}; exec {program} 100' &); cat")
    async with job(rig) as pid:
        await until(lambda: Path(f"/proc/{pid}/comm").read_bytes().startswith("é".encode()))
        await termination.kill(rig.engine, session.id)
        await until(lambda: not is_running(pid))


@pytest.mark.parametrize("where", ["argument", "environment"])
async def test_kill_spares_a_persons_process_that_only_has_the_id(rig, where):
    session = await rig.open("cat")
    mark = f"AF_SESSION_ID={session.id}"
    python = f'exec {sys.executable} -IS -c \'import time; open("up", "w"); time.sleep(100)\''
    (rig.work / "job").write_text(f"{SAVE_PID}; {python} {mark if where == 'argument' else ''}")
    command = "exec sh job" if where == "argument" else f"{mark} sh job & wait"
    with subprocess.Popen(command, shell=True, cwd=rig.work, start_new_session=True):
        async with job(rig) as pid:
            await until((rig.work / "up").exists)
            await termination.kill(rig.engine, session.id)
            assert is_running(pid)


async def test_kill_spares_and_names_a_shell_in_another_terminal_that_hides_its_environment(rig):
    (rig.work / "screen.py").write_text(
        "import os, pty\nos.fork() and os._exit(0)\nos.setsid()\n"
        f"pty.fork()[0] or os.execlp('sh', 'sh', '-c', '{SAVE_PID}; exec sleep 100')\nos.wait()\n"
    )
    session = await rig.open(f"{sys.executable} -IS screen.py; cat")
    async with job(rig) as pid:
        left = (await termination.kill(rig.engine, session.id)).left_running
        assert is_running(pid) and str(pid) in [each.split()[0] for each in left]


async def test_a_shell_that_outlives_tmux_is_not_doubled_and_can_be_closed(rig):
    session = await rig.open(f"trap '' HUP; {SAVE_PID}; exec sleep 100")
    async with job(rig) as pid:
        crash(rig)
        assert await recovery.restore(rig.engine) == []
        assert (await rig.now(session)).live
        await termination.close(rig.engine, session.id)
        assert not is_running(pid)


@pytest.mark.parametrize(("ago", "ours"), [(0, True), (60, False), (-60, False)])
async def test_a_group_is_the_sessions_only_if_it_began_while_the_session_ran(rig, ago, ours):
    host = rig.host_sessions.host
    await host.connect()
    (folder := rig.data / "sessions/abc123").mkdir(parents=True)
    with subprocess.Popen(["sleep", "100"], start_new_session=True) as process:
        (folder / "events").write_text(f"{int(time.time()) - ago}.N 0 start {process.pid} {process.pid}\n")
        outcome = await host.query(runner.compose(host, "shell/processes", id="abc123") + "marked")
        process.kill()
    assert outcome.stdout.split() == [b"%d" % process.pid] * ours


async def test_the_variables_of_a_process_are_told_apart(rig):
    host = rig.host_sessions.host
    await host.connect()
    with subprocess.Popen([not_apples(rig, "agent"), "100"], env={"A": "/My Files/é", "B": ""}) as process:
        outcome = await host.query(runner.compose(host, "shell/processes") + f"variables_of {process.pid}")
        process.kill()
    assert outcome.stdout.decode().strip().split("\n") == ["A=/My Files/é", "B="]


async def test_a_deleted_socket_comes_back(rig):
    session = await rig.open("cat")
    os.unlink(rig.tmux("display", "-p", "#{socket_path}").strip())
    await rig.open("cat")
    assert f"af-{session.id}" in rig.tmux("list-sessions")


@needs_lsof
async def test_a_worktree_behind_a_link_is_compared_kept_and_removed(rig, repo):
    rig.data.mkdir()
    (rig.data / "worktrees").symlink_to(rig.home)  # as /tmp and /var are
    sessions = [await rig.open("exec cat", worktree="") for _ in range(2)]
    await until((rig.data / f"baselines/{sessions[0].id}/tree").exists)
    Repository(sessions[0].work_dir).write({"app.py": "é\n", "new file": "a\n"})
    assert [each.path for each in await changes.changed_files(rig.engine, sessions[0].id)] == [
        "app.py",
        "new file",
    ]
    for session, kept in zip(sessions, (True, False), strict=True):
        await termination.kill(rig.engine, session.id)
        assert (
            bool((await cleanup.rm(rig.engine, session.id)).kept) == kept == os.path.exists(session.work_dir)
        )


@needs_lsof
async def test_load_memory_and_ports(rig):
    [found] = await metrics.readings(rig.engine)
    assert (found.load, found.memory_total, found.memory_used) == (1.5, 16 << 30, 12 << 30)
    listen = 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1], "open"); input()'
    session = await rig.open(f"{sys.executable} -IS -c '{listen}'")
    port = (await rig.shows(session, "open")).split()[0]
    reply = await runner.query(
        rig.host_sessions.host, "machines/ports", sessions=f"{session.id}:{session.pgid}"
    )
    assert reply.text.split() == [session.id, port]


def test_attach_needs_no_event_loop_that_can_watch_a_terminal(sandbox, add_remote):
    add_remote("box", terminals=True)
    (sandbox.work / "sitecustomize.py").write_text(
        "import os, selectors\n"
        "class Kqueue(selectors.DefaultSelector):\n"
        "    def register(self, file, *rest):\n"
        "        if isinstance(file, int) and os.isatty(file):\n"
        "            raise OSError(22, 'Invalid argument')\n"
        "        return super().register(file, *rest)\n"
        "selectors.DefaultSelector = Kqueue\n"
    )
    session = sandbox.open("echo ready; read word; echo got $word; cat", "--host", "box")
    terminal = sandbox.terminal(f"PYTHONPATH={sandbox.work} af attach {session} </dev/tty")
    terminal.shows("ready")
    terminal.press("keys", "Enter")
    terminal.shows("got keys")
    terminal.press("C-b", "d")
    assert terminal.shows("[ended 0]")
