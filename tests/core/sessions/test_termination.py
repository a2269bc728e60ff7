"""Closing, killing and forgetting sessions, and sessions that end by other means."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agentfactory.core.logs import log_text, screens
from agentfactory.core.model.errors import AfError, NotFoundError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import cleanup, termination
from tests.support.rig import until
from tests.support.sandbox import TMUX, is_running

# Leaves the agent's group, session and family tree, and writes its pid.
DETACH = (
    f"{sys.executable} -c 'import os, time; os.fork() and os._exit(0); os.setsid();"
    ' open("pid.tmp", "w").write(str(os.getpid())); os.rename("pid.tmp", "pid"); time.sleep(100)\''
)


async def detached_pid(rig):
    await until((rig.work / "pid").exists)
    return int((rig.work / "pid").read_text())


async def test_close_lets_a_command_handle_sigterm(rig):
    session = await rig.open("trap 'echo saved; exit 0' TERM; echo ready; while :; do sleep 1; done")
    await rig.shows(session, "ready")
    assert (await termination.close(rig.engine, session.id)).session.exit_code == 0
    assert "saved" in await screens.peek(rig.engine, session.id)


async def test_close_ends_a_command_that_ignores_sigterm(rig):
    session = await rig.open("trap '' TERM HUP; echo ready; while :; do sleep 1; done")
    await rig.shows(session, "ready")
    ended = (await termination.close(rig.engine, session.id, timeout=0.2)).session
    assert (ended.status, ended.exit_code) == ("exited", -1)
    assert not is_running(session.pid)


async def test_a_service_gets_no_quit_keys(rig):
    session = await rig.standin(service=True)
    await rig.becomes(session, "idle")
    assert (await termination.close(rig.engine, session.id)).session.exit_code == -1


async def test_close_names_a_detached_job_and_leaves_it(rig):
    session = await rig.open(f"{DETACH}; cat")
    pid = await detached_pid(rig)
    try:
        left = (await termination.close(rig.engine, session.id)).left_running
        assert [job.split()[0] for job in left] == [str(pid)]
        assert is_running(pid)
    finally:
        os.kill(pid, signal.SIGKILL)


async def test_kill_reaches_a_detached_job_and_nothing_else(rig):
    bystander = await rig.open("cat")
    session = await rig.open(f"{DETACH}; cat")
    pid, server = await detached_pid(rig), rig.tmux("display", "-p", "#{pid}")
    assert (await termination.kill(rig.engine, session.id)).session.exit_code == -1
    await until(lambda: not is_running(pid))
    assert (await rig.now(bystander)).live
    assert rig.tmux("display", "-p", "#{pid}") == server
    assert (await termination.kill(rig.engine, session.id)).already


def test_kill_spares_the_sessions_that_the_agent_opened(sandbox):
    parent = sandbox.open(
        "af open --name child --cmd cat && af --socket other open --name far --cmd cat; af signal $AF_SESSION_ID done; cat"
    )
    sandbox.af("wait", parent, "--for", "done")
    sandbox.af("kill", parent)
    assert [each["name"] for each in sandbox.json("status")] == ["child"]
    assert [each["name"] for each in sandbox.json("--socket", "other", "status")] == ["far"]


async def test_kill_spares_and_names_a_job_from_a_tmux_that_the_agent_started(rig):
    def inner(*words):
        return rig.sandbox.tmux("-S", rig.work / "inner", *words)

    session = await rig.open(f"{TMUX} -S inner -f /dev/null new -d -s agent; echo started; cat")
    await rig.shows(session, "started")
    inner("new-session", "-d", "-c", rig.work, f"trap '' HUP; {DETACH}")
    pid = await detached_pid(rig)
    try:
        left = (await termination.kill(rig.engine, session.id)).left_running
        assert is_running(pid) and str(pid) in [job.split()[0] for job in left]
        assert "agent" in inner("list-sessions")
    finally:
        os.kill(pid, signal.SIGKILL)
        inner("kill-server")


@pytest.mark.parametrize("name", ["AF_SESSION_ID", "OLD_AF_SESSION_ID"])
async def test_kill_spares_a_persons_process_that_only_has_the_id(rig, name):
    session = await rig.open("cat")
    script = f"{name}={session.id} sleep 100 & echo $! >pid.tmp; mv pid.tmp pid; wait"
    with subprocess.Popen(["sh", "-c", script], cwd=rig.work, start_new_session=True):
        pid = await detached_pid(rig)
        await until(lambda: session.id.encode() in Path(f"/proc/{pid}/environ").read_bytes())
        await termination.kill(rig.engine, session.id)
        assert is_running(pid)
        os.kill(pid, signal.SIGKILL)


def test_a_harness_that_only_knows_its_prompt_is_closed_by_its_quit_keys(sandbox):
    def harness(shown):
        command = f"printf '{shown}'; read word; echo $word >word"
        return {"command": command, "quit_keys": ["/bye", "Enter"], "detect": {"awaiting_input": [r"[>)]$"]}}

    sandbox.configure(harnesses={"asking": harness("Delete it? (y/n)"), "resting": harness("ready>")})
    for name, code in ("asking", -1), ("resting", 0):
        sandbox.af("open", "--harness", name)
        sandbox.af("wait", name, "--for", "awaiting-input")
        sandbox.af("close", name)
        assert sandbox.json("status", name)["exit_code"] == code
    assert (sandbox.work / "word").read_text() == "/bye\n"


def test_an_agent_can_kill_itself(sandbox):
    session = sandbox.open("af kill $AF_SESSION_ID; cat")
    assert sandbox.json("wait", session, "--for", "exited")["exit_code"] == -1


async def test_a_pane_killed_from_outside_has_exited_by_a_signal(rig):
    session = await rig.open("cat")
    os.killpg(session.pgid, signal.SIGKILL)
    assert (await rig.becomes(session, "exited")).exit_code == -1


@pytest.mark.parametrize("how", ["kill-session", "kill-server"])
async def test_a_vanished_session_has_failed_and_keeps_its_screen(rig, how):
    session = await rig.open(r"printf 'one\n\033[1mtwo\033[0m\n'; cat")
    await until(lambda: log_text.logs(rig.engine, session.id))
    rig.tmux(how)
    failed = await rig.becomes(session, "failed")
    assert (failed.exit_code, failed.ended_at is not None) == (None, True)
    assert await screens.peek(rig.engine, session.id) == "one\ntwo"


async def test_other_tmux_sessions_are_left_alone(rig):
    session = await rig.open("cat")
    for name in ("mine", f"af-{session.id}-too", "af-zzzzzz"):
        rig.tmux("new-session", "-d", "-s", name, "cat")
    assert [each.id for each in await overview.status(rig.engine, all=True)] == [session.id]
    await termination.kill(rig.engine, session.id)
    await cleanup.prune(rig.engine)
    assert sorted(rig.tmux("ls", "-F", "#S").split()) == sorted(["mine", f"af-{session.id}-too", "af-zzzzzz"])


async def test_rm_takes_only_finished_sessions_and_all_of_their_files(rig):
    session = await rig.open("echo hello; cat")
    with pytest.raises(AfError, match="still running"):
        await cleanup.rm(rig.engine, session.id)
    await termination.kill(rig.engine, session.id)
    await cleanup.rm(rig.engine, session.id)
    with pytest.raises(NotFoundError):
        await rig.now(session)
    assert list(Path(rig.host_sessions.host.data_dir).rglob(f"{session.id}*")) == []
