import os
import signal
from pathlib import Path

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.harness import arguments
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.harness.schema import FirstStart
from agentfactory.core.input import delivery
from agentfactory.core.logs import log_text
from agentfactory.core.model.errors import AfError, SetupError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import cleanup, names, recovery, termination
from agentfactory.core.sessions.launcher import AlreadyRunningError
from tests.support.repository import crash, finished
from tests.support.rig import until
from tests.support.sandbox import eventually, is_running


async def converse(rig, session, prompt):
    await delivery.send(rig.engine, session.id, prompt)
    await rig.becomes(session, "awaiting-input", "turn-ended")


def events(rig, session):
    lines = Path(rig.host_sessions.session_folder(session.id), "events").read_text().splitlines()
    return [(float(line.split()[0]), line.split()[2]) for line in lines if line]


async def test_after_a_crash_each_has_its_own_recipe_conversation_and_log(rig):
    before = [await rig.standin("--model", name, name=name, env={"WHO": f"{name} 'x'"}) for name in "ab"]
    for session in before:
        await converse(rig, session, f"SAY first of {session.name}")
    crash(rig)
    after = [outcome.session for outcome in await recovery.restore(rig.engine)]
    assert [(s.id, s.name, s.work_dir, s.status) for s in after] == [
        (s.id, s.name, s.work_dir, "idle") for s in before
    ]
    for session in after:
        assert "--resume" in session.command and session.command.endswith(f"--model {session.name}")
        await converse(rig, session, 'SH echo "I am $WHO"')
        await rig.shows(session, f"I am {session.name} 'x'")
        assert len(set(rig.received(session, "conversation"))) == 1
        assert f"first of {session.name}" in await log_text.logs(rig.engine, session.id, lines=0)
    assert rig.received(after[0], "conversation") != rig.received(after[1], "conversation")


async def test_only_what_a_shutdown_ended_is_restored_or_spared_by_prune(rig):
    quit, closed, stopped = await rig.open("exit 0"), await rig.open("exec cat"), await rig.open("exec cat")
    await termination.close(rig.engine, closed.id)
    await rig.becomes(quit, "exited")
    os.killpg((await rig.now(stopped)).pgid, signal.SIGTERM)
    eventually(lambda: "exit" in dict(map(reversed, events(rig, stopped))))
    crash(rig)
    assert [each.id for each in await recovery.restorable(rig.engine)] == [stopped.id]
    assert {each.session.id for each in await cleanup.prune(rig.engine)} == {quit.id, closed.id}
    assert [(each.session.id, each.session.live) for each in await recovery.restore(rig.engine)] == [
        (stopped.id, True)
    ]
    assert await recovery.restore(rig.engine) == []
    crash(rig)
    assert len(await cleanup.prune(rig.engine, all=True)) == 1


async def test_a_script_that_ends_with_kill_0_is_not_run_again(rig):
    job = await rig.open('trap "kill 0" EXIT; echo ran >>runs')
    await rig.becomes(job, "exited")
    await until(lambda: "server-lives" in dict(map(reversed, events(rig, job))))
    assert await recovery.restore(rig.engine) == []
    crash(rig)
    assert await recovery.restore(rig.engine) == []
    assert (rig.work / "runs").read_text() == "ran\n"


# It also ends when its sandbox goes, so that a test which is cut short leaves nothing running.
JOB = "sh -c 'trap \"\" HUP; echo $$ >>pids; until [ -e finish ] || [ ! -e pids ]; do sleep 0.05; done' >/dev/null 2>&1"


async def survivor(rig, command):
    session = await rig.open(command)
    pid = int(await until(lambda: (rig.work / "pids").exists() and (rig.work / "pids").read_text()))
    crash(rig)
    return session, pid


@pytest.mark.parametrize("command", [f"exec {JOB}", f"{JOB}; true"])
async def test_a_job_that_outlives_tmux_is_neither_doubled_nor_repeated(rig, command):
    session, pid = await survivor(rig, command)
    try:
        assert await recovery.restore(rig.engine) == []
        assert ((now := await rig.now(session)).live, now.stale) == (True, True)
        with pytest.raises(AfError, match="terminal has gone"):
            await delivery.send(rig.engine, session.id, "hello")
    finally:
        (rig.work / "finish").touch()
    await rig.becomes(session, "failed")
    assert await recovery.restore(rig.engine) == []
    assert (rig.work / "pids").read_text() == f"{pid}\n"


async def test_a_job_that_outlives_tmux_can_be_closed(rig):
    session, pid = await survivor(rig, f"exec {JOB}")
    assert not (await termination.close(rig.engine, session.id)).session.live
    assert not is_running(pid)


async def test_a_detached_job_keeps_its_command_from_being_restored(rig):
    _, pid = await survivor(rig, f"setsid {JOB} & exec cat")
    try:
        assert all(str(pid) in each.error for each in await recovery.restore(rig.engine))
        assert await overview.status(rig.engine) == []
    finally:
        os.kill(pid, signal.SIGKILL)


async def test_they_start_one_after_another_and_a_failure_stops_no_other(rig):
    (rig.work / "gone").mkdir()
    lost = await rig.open("exec cat", work_dir=str(rig.work / "gone"))
    sessions = [await rig.standin() for _ in range(3)]
    await until(lambda: all("hook:start" in dict(map(reversed, events(rig, each))) for each in sessions))
    crash(rig)
    (rig.work / "gone").rmdir()
    outcomes = await recovery.restore(rig.engine)
    assert "there is no folder" in outcomes[0].error and [each.error for each in outcomes[1:]] == [""] * 3
    timeline = sorted(event for each in sessions for event in events(rig, each) if "start" in event[1])
    assert [kind for _, kind in timeline[6:]] == ["start", "hook:start"] * 3
    assert [each.id for each in await recovery.restorable(rig.engine)] == [lost.id]


async def test_a_first_prompt_in_the_arguments_is_given_once(rig):
    session = await rig.standin("SAY once")
    await rig.becomes(session, "awaiting-input", "turn-ended")
    for _ in range(2):
        await termination.kill(rig.engine, session.id)
        assert "--resume" in (await recovery.resume(rig.engine, session.id)).command
    await converse(rig, session, "SAY next")
    assert rig.received(session) == ["SAY once", "SAY next"]


async def test_no_prompt_yet_or_fresh_starts_a_new_conversation(rig):
    session = await rig.standin()
    await rig.becomes(session, "idle")
    await termination.kill(rig.engine, session.id)
    assert "--resume" not in (await recovery.resume(rig.engine, session.id)).command
    await converse(rig, session, "one")
    await termination.kill(rig.engine, session.id)
    await recovery.resume(rig.engine, session.id, fresh=True)
    await converse(rig, session, "two")
    assert len(set(rig.received(session, "conversation"))) == 2


async def test_a_renamed_session_keeps_its_name_unless_that_is_taken(rig):
    session = await rig.open("echo I am $AF_SESSION_NAME; exec cat", name="old")
    await names.rename(rig.engine, session.id, "new")
    await termination.kill(rig.engine, session.id)
    assert (await recovery.resume(rig.engine, "new")).name == "new"
    await rig.shows(session, "I am new")
    await termination.kill(rig.engine, session.id)
    await rig.open("exec cat", name="new")
    assert (await recovery.resume(rig.engine, session.id)).name == "new-2"


async def test_of_many_resumes_at_once_one_starts_it_and_other_readers_see_it(rig):
    session = await finished(rig)
    Path(rig.host_sessions.session_folder(session.id), "opening").symlink_to(
        "1"
    )  # a claim from before a reboot
    await recovery.resume(rig.engine, session.id)
    await termination.kill(rig.engine, session.id)

    async def attempt(_):
        try:
            return bool(await recovery.resume(rig.engine, session.id))
        except AlreadyRunningError:
            return False

    async with Engine(load_settings()[0]) as other:
        assert await overview.status(other, all=True) != await overview.status(other) == []
        assert sum(await gather(attempt, range(5))) == 1
        assert [(each.id, each.exit_code) for each in await overview.status(other)] == [(session.id, None)]
    assert [kind for _, kind in events(rig, session)].count("start") == 3
    assert (await rig.now(session)).live


async def test_a_failed_resume_leaves_the_session_as_it_was(rig):
    session = await rig.standin()
    await converse(rig, session, "one")
    crash(rig)
    recipe = Path(rig.host_sessions.session_folder(session.id), "recipe.json")
    before = recipe.read_bytes()
    (recipe.parent / "tmux").unlink()
    (recipe.parent / "tmux").mkdir()
    with pytest.raises(SetupError, match="cannot write"):
        await recovery.resume(rig.engine, session.id)
    assert recipe.read_bytes() == before
    (recipe.parent / "tmux").rmdir()
    assert [each.error for each in await recovery.restore(rig.engine)] == [""]


async def test_an_agent_that_refuses_to_start_is_an_error(rig):
    session = await rig.standin("--no-such-flag")
    await rig.becomes(session, "exited")
    with pytest.raises(AfError, match=r"ended as it started \(exited\(2\)\)"):
        await recovery.resume(rig.engine, session.id)


async def test_a_process_id_from_before_is_never_signalled(rig):
    session = await rig.open("exec cat")
    crash(rig)
    bystander = await rig.now(await rig.open("exec cat"))
    with open(f"{rig.host_sessions.session_folder(session.id)}/events", "a") as file:
        file.write(f"\n{session.started_at} 0 start {bystander.pid} {bystander.pgid}\n")
    assert (await termination.kill(rig.engine, session.id)).already
    assert (await termination.close(rig.engine, session.id)).already
    await recovery.resume(rig.engine, session.id)
    await termination.kill(rig.engine, session.id)
    assert is_running(bystander.pid)


@pytest.mark.parametrize(
    ("args", "prompts", "left"),
    [
        (["--verbose", "fix it"], ["fix it"], ["--verbose"]),
        (["--model", "big", "fix it\n"], ["fix it", "fix it", "next", "big"], ["--model", "big"]),
        (["--prompt", "fix it", "-v"], ["fix it"], ["-v"]),
        (["--prompt=fix it"], ["fix it"], []),
        (["--resume", "ID", "-v", "--session=ID"], [], ["-v"]),
        (["--continue", "-c", "--resume", "-v", "--thread", "ID"], [], ["-v"]),
        (["resume", "--last", "-c", "a=b"], [], ["-c", "a=b"]),
        (["-r", "an older one", "go"], ["go"], []),
        (["--model", "big"], ["hello"], ["--model", "big"]),
    ],
)
def test_spent_arguments(args, prompts, left):
    assert arguments.for_resume(FirstStart(), args, prompts, "ID") == left


@pytest.mark.parametrize(
    ("harness", "args", "left"),
    [
        ("claude-code", "--from-pr 12 -c --model opus", "--model opus"),
        ("codex", "fork --last -c a=b -i shot.png", "-c a=b -i shot.png"),
        ("opencode", "-s older --fork --agent plan", "--agent plan"),
        ("gemini", "--session-file saved.json -s", "-s"),
        ("pi", "--fork older -r @notes.md", "@notes.md"),
    ],
)
def test_each_agent_has_its_own_ways_to_choose_a_conversation(harness, args, left):
    assert arguments.for_resume(Catalog({}).get(harness).first_start, args.split(), [], "ID") == left.split()


def test_prompts_are_guessed_only_where_it_is_plain():
    args = ["fix the bug", "--system", "be brief", "-i", "one", "--prompt=two", "word"]
    assert arguments.likely_prompts(FirstStart(), args) == ["fix the bug", "one", "two"]


def test_the_commands(sandbox):
    session = sandbox.open("exec cat", "--name", "web")
    assert "already running" in sandbox.af("resume", "web", code=1).stderr
    sandbox.tmux("kill-server")
    eventually(lambda: sandbox.json("status") == [])
    assert "af restore" in sandbox.af("prune").stderr
    assert sandbox.af("restore", "--dry-run").stdout == f"would restore {session}  web\n"
    assert sandbox.af("restore").stdout == f"restored {session}  web\n"
    assert sandbox.json("restore") == []
    sandbox.af("kill", "web")
    assert sandbox.json("resume", "web")["id"] == session
