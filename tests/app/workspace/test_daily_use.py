"""A day in the workspace, in a real terminal."""

import subprocess

import pytest

from agentfactory.app.demo.harness import HARNESS
from agentfactory.core.machines import folders
from agentfactory.core.monitor import overview
from tests.app.workspace.real_terminal import click, hides, launch, mouse, place_of, selected
from tests.support.remote import Remote
from tests.support.rig import until
from tests.support.sandbox import eventually

pytestmark = pytest.mark.anyio


def run(terminal, line):
    terminal.type(f":{line}")
    terminal.press("Enter")


async def test_a_newcomer_opens_an_agent_and_finds_it_again(sandbox):
    sandbox.configure(harnesses={"helper": HARNESS | {"binary": "sh"}})
    terminal = launch(sandbox, ready="Open an agent")
    click(terminal, "helper")
    terminal.shows("Type a prompt")
    terminal.type("sSAY one")
    terminal.press("C-j", "two", "Enter")
    terminal.shows("│  two")
    terminal.press("o", "End", "Enter")
    terminal.shows("what to run")
    terminal.press("echo from $PWD; cat", "Down", "second", "Down", "/nowhere", "Enter")
    terminal.shows("no folder /nowhere")
    (sandbox.work / "inner").mkdir()
    terminal.press("C-u", "inn", "Tab", "Enter")
    terminal.shows(f"from {sandbox.work}/inner")
    terminal.press("z", "q")
    terminal.shows("[ended 0]")

    again = launch(sandbox, ready="af  zoom")
    again.shows("─ second")
    again.press("Escape", "k", "s", "Up")
    again.shows("│ SAY one")
    assert [each["name"] for each in sandbox.json("status")] == ["helper", "second"]


async def test_a_question_acts_on_the_session_that_it_named(here):
    first, second, third = [await here.open("cat", name=name) for name in ("first", "second", "third")]
    terminal = launch(here.sandbox, ready="third")
    run(terminal, "kill second")
    terminal.shows("Kill second? y/n")
    here.sandbox.af("rename", second.id, "renamed")
    here.sandbox.af("rename", third.id, "second")
    terminal.press("y")
    await here.becomes(second, "exited")

    terminal.shows("killed")
    terminal.press("x")
    terminal.shows("Close first? y/n")
    here.sandbox.af("kill", first.id)
    here.sandbox.af("rm", first.id)
    eventually(lambda: selected(terminal) == "renamed")
    terminal.press("y")
    terminal.shows("no session")
    assert (await here.now(third)).live


async def test_the_bar_is_bounded(here):
    session = await here.open("seq 300000; cat", name="loud")
    terminal = launch(here.sandbox, ready="300000")
    for line, advice in [
        ("attach", "press a"),
        ("logs -f", "press l"),
        ("wait", "--timeout"),
        ("peek '", "quot"),
    ]:
        run(terminal, line)
        terminal.shows(advice)
        terminal.press("Escape")
        hides(terminal, "Command")
    run(terminal, "wait --for done --timeout 1h")
    terminal.shows("Running…")
    terminal.press("Escape")
    terminal.shows("? help")
    run(terminal, "logs -n 0")
    terminal.shows("stopped at 1 MB")
    terminal.press("q", ":", "snd", "Tab", "hello there", "Enter")
    await here.shows(session, "hello there")
    terminal.shows("? help")
    terminal.press(":", "Up", "Up")
    terminal.shows(":logs -n 0")


async def test_scrollback_the_mouse_and_copying(rig):
    await rig.open("cat", name="quiet")
    await rig.open("seq -f 'line %g of it' 500; cat", name="counter")
    terminal = launch(rig.sandbox, ready="counter")
    terminal.tmux("set", "-s", "set-clipboard", "on")
    if rig.remote:  # the hosts' figures move the rows as they arrive
        eventually(lambda: terminal.screen().count("load ") == 2)
    click(terminal, "counter")
    x, y = place_of(terminal, "line 499 of")
    mouse(terminal, 64, (x, y))
    terminal.shows("3 lines back")
    terminal.press("PPage", "PPage")
    x, y = place_of(terminal, "line 430 of")
    mouse(terminal, 0, (x + 5, y))
    mouse(terminal, 32, (x + 7, y + 1))
    mouse(terminal, 0, (x + 7, y + 1), "m")
    eventually(lambda: terminal.tmux("show-buffer") == "430 of it\nline 431")
    terminal.press("Escape")
    terminal.shows("line 500 of")
    click(terminal, "g grid")
    terminal.shows("af  grid")


async def test_a_shell_and_a_followed_log(rig):
    session = await rig.open("echo listening; cat")
    terminal = launch(rig.sandbox, ready="listening")
    terminal.press("!")
    terminal.shows("Exit this shell")
    terminal.press("echo $HOME >where; exit", "Enter")
    terminal.shows("? help")
    assert (rig.work / "where").read_text() == f"{rig.home}\n"
    terminal.press("l", "f")
    terminal.shows("following")
    rig.tmux("send-keys", "-t", f"=af-{session.id}:", "fresh news", "Enter")
    terminal.shows("│ fresh news")


async def test_finished_sessions_are_read_resumed_restored_and_removed(here):
    crashed = await here.open("echo out of memory; exit 3", name="crashed")
    await here.becomes(crashed, "exited")
    cut_off = await here.open("echo back again; cat", name="cut-off")
    here.tmux("kill-server")
    await here.becomes(cut_off, "failed")
    terminal = launch(here.sandbox, ready="R restores 1 agent")
    assert not await overview.status(here.engine)
    terminal.press("R", "End")
    terminal.shows("○ cut-off")
    terminal.shows("│back again")
    hides(terminal, "estor")
    terminal.press("Home")
    terminal.shows("│out of memory")
    terminal.press("r")
    await until(lambda: here.sandbox.af("logs", "crashed").stdout.count("out of memory") == 2)
    await here.becomes(crashed, "exited")
    terminal.shows("exited(3)")
    eventually(lambda: terminal.press("d") or "Remove crashed?" in terminal.screen())
    terminal.press("y")
    hides(terminal, "crashed")
    assert [each["name"] for each in here.sandbox.json("status", "--all")] == ["cut-off"]


async def test_keys_can_be_remapped_and_the_diff_opens(here):
    subprocess.run("git init -q", shell=True, cwd=here.work, check=True)
    here.sandbox.configure(keys={"diff": "g", "grid": "ctrl+g, f2", "fly": "F"}, theme="light")
    await here.open("echo fresh line >new.txt; echo written; cat")
    terminal = launch(here.sandbox, ready="keys.fly: no such action")
    terminal.shows("Ctrl+G grid")
    terminal.shows("written")
    terminal.press("g")
    terminal.shows("new.txt")
    terminal.press("q", "F2")
    terminal.shows("af  grid")


async def test_a_new_host_asks_about_its_key(sandbox):
    with Remote(sandbox) as remote:
        sandbox.open("echo far away; cat", "--host", "box")
        sandbox.af("background", "stop")
        remote.known_hosts.write_text("")
        terminal = launch(sandbox, ready="SHA256:")
        terminal.press("yes", "Enter")
        terminal.shows("far away")
        terminal.shows(" ms")
        assert remote.known_hosts.read_text()
        remote.close()
        terminal.shows("? custom")
        terminal.shows("last seen screen")
        remote.close = lambda: None


async def test_folders_complete_on_the_host(rig):
    for name in ("it's here", "item", ".hidden"):
        (rig.home / "src" / name).mkdir(parents=True)
    (rig.home / "src/it.txt").touch()
    assert set(await folders.folders(rig.engine, rig.host, "~/src/it")) == {"~/src/it's here/", "~/src/item/"}
    assert await folders.folders(rig.engine, rig.host, "/no such/*") == []
