"""A session is its own pane, whatever windows and splits someone adds."""

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.input import delivery, keys
from agentfactory.core.logs import screens
from agentfactory.core.sessions import recovery, termination
from tests.support.rig import until
from tests.support.sandbox import is_running

ADDITIONS = [["new-window"], ["split-window"], ["split-window", "-b"]]


def add(rig, session, words, command):
    return rig.tmux(
        *words, "-t", f"=af-{session.id}:", "-c", rig.work, "-P", "-F", "#{pane_pid}", command
    ).strip()


@pytest.mark.parametrize("words", ADDITIONS, ids=" ".join)
async def test_text_keys_and_looks_go_to_the_agent(rig, words):
    session = await rig.open("echo the agent; cat >agent")
    add(rig, session, words, "echo a shell; cat >shell")
    rig.tmux("set", "-w", "-t", f"=af-{session.id}:", "synchronize-panes", "on")
    await until((rig.work / "shell").exists)
    await delivery.send(rig.engine, session.id, "hello")
    await keys.key(rig.engine, session.id, "x", "Enter")
    await until(lambda: (rig.work / "agent").read_text() == "hello\nx\n")
    assert (rig.work / "shell").read_text() == ""
    async with Engine(load_settings()[0], in_memory=True) as stranger:
        assert "the agent" in await screens.peek(stranger, f"{rig.host}:{session.id}")


@pytest.mark.parametrize("words", ADDITIONS, ids=" ".join)
async def test_each_pane_ends_alone(rig, words):
    session = await rig.open("exec cat", name="w")
    brief, lasting = add(rig, session, words, "true"), add(rig, session, words, "exec cat")
    await until(lambda: not is_running(brief))
    assert (await rig.now(session)).live
    assert (await termination.kill(rig.engine, session.id)).session.exit_code == -1
    assert (await recovery.resume(rig.engine, session.id)).name == "w"
    await delivery.send(rig.engine, session.id, "again")
    await rig.shows(session, "again")
    assert is_running(lasting)


async def test_a_pane_that_someone_killed_has_vanished_though_its_window_remains(rig):
    session = await rig.open("exec cat", name="w")
    add(rig, session, ["split-window", "-d"], "exec cat")
    rig.tmux("kill-pane", "-t", f"=af-{session.id}:")
    await rig.becomes(session, "failed")
    assert (await recovery.resume(rig.engine, session.id)).name == "w"


async def test_the_server_binds_nothing_to_the_mouse(rig):
    rig.tmux("start-server", ";", "set", "-s", "exit-empty", "off", ";", "set", "-g", "mouse", "on")
    await rig.open("exec cat")
    assert (rig.tmux("show", "-gv", "mouse"), rig.tmux("list-keys", "-T", "root")) == ("off\n", "")
