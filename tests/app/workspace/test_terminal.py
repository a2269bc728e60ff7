"""Attaching, typing in place and sizing, in a real terminal."""

import base64
import os
import signal

import pytest
from rich.cells import cell_len

from tests.app.workspace.real_terminal import (
    RECORDER,
    has_size,
    hides,
    launch,
    selected,
    send_bytes,
    size_of,
    tap,
)
from tests.support.rig import until
from tests.support.sandbox import TMUX, eventually, is_running

pytestmark = pytest.mark.anyio
SHIFT_ENTER = b"\x1b[13;2u"


async def recorder(rig, modes=""):
    path = rig.sandbox.root / "typed"
    session = await rig.open(RECORDER.format(modes=modes, path=path), name="recorder")
    await until(path.exists)
    return session, path


async def receives(path, expected):
    await until(lambda: len(path.read_bytes()) >= len(expected))
    assert path.read_bytes() == expected


async def test_every_key_reaches_the_agent_in_order(rig):
    _, path = await recorder(rig, r"\033[?2004h")
    terminal = launch(rig.sandbox, ready="listening")
    paste = '\x1b[200~a \x1b[31m $HOME #{pid} "q"; 世界\rXy\x1d\x1b[201~'.encode()
    keys = b"q:\x03\x11\x10\x1a\t\x1b[Z\x1b[A\x1b\r\x7f" + "é;".encode() + SHIFT_ENTER + paste + b"xy\r"
    # In one write: the keys after `i` are the agent's, and those after Ctrl+] the workspace's again.
    send_bytes(terminal, b"i" + keys + b"\x1d" + b"z")
    await receives(path, keys)
    terminal.shows("af  zoom")

    terminal.press("i")
    terminal.shows("typing · Ctrl+] leaves")
    terminal.press("Escape")
    await receives(path, keys + b"\x1b")
    send_bytes(terminal, b"\x1b[27u\x1b[99;5u\x1b[27;2;13~\x1b[93;5u")
    await receives(path, keys + b"\x1b\x1b\x03" + SHIFT_ENTER)
    hides(terminal, "Ctrl+] leaves")


async def test_arrows_and_a_large_paste_follow_the_programs_modes(here):
    _, path = await recorder(here, r"\033[?1h")
    terminal = launch(here.sandbox, ready="listening")
    text = "".join(f"línea {number} \\ ~ %s\r" for number in range(5000))
    (here.work / "paste").write_text(text, newline="")
    terminal.press("i", "Up")
    terminal.tmux("load-buffer", here.work / "paste", ";", "paste-buffer", "-p", "-r")
    terminal.press("Left")
    await receives(path, b"\x1bOA" + text.encode() + b"\x1bOD")


async def test_a_paste_never_acts_as_keys_and_typing_outlives_the_agent(here):
    session = await here.open("echo listening; read line", name="short")
    other = await here.open("cat", name="other")
    terminal = launch(here.sandbox, ready="listening")
    send_bytes(terminal, b"\x1b[200~\x1b[0mXy\r\x1b[201~")
    terminal.press("i", "Enter")
    terminal.shows("it has ended")
    send_bytes(terminal, b"jXy\x1b[200~late\x1b[201~\x1d")
    terminal.shows("last screen")
    assert (await here.now(session)).exit_code == 0
    assert (await here.now(other)).live and selected(terminal) == "short"


@pytest.mark.parametrize("key", ["i", "a"], ids=["typing", "attached"])
async def test_true_colour_and_copying_reach_the_terminal(here, key):
    copied = base64.b64encode("copied é".encode()).decode()
    await here.open(
        rf"printf '\033[38;2;1;2;3mtinted\033[0m'; while read _; do printf '\033]52;c;{copied}\007'; done"
    )
    terminal = launch(here.sandbox, ready="tinted")
    terminal.tmux("set", "-s", "set-clipboard", "on")
    terminal.press(key)
    hides(terminal, "? help")
    eventually(lambda: "38;2;1;2;3m" in terminal.screen("-e"))
    # A tmux that would crash on passing a copy to a client has been told not to, and keeps it.
    keeps = key == "a" and "Ms@" in here.tmux("show", "-s", "terminal-overrides")
    holder = here if keeps else terminal
    eventually(lambda: terminal.press("Enter") or holder.tmux("show-buffer") == "copied é")
    assert here.tmux("list-sessions")


async def test_attach_has_the_whole_terminal_and_comes_back(rig):
    session, path = await recorder(rig)
    terminal = launch(rig.sandbox, ready="listening")
    await has_size(rig, session, "87x28")
    terminal.press("a")
    await has_size(rig, session, "120x32")
    terminal.shows("detaches")
    send_bytes(terminal, b"hi" + SHIFT_ENTER)
    await until(lambda: path.read_bytes().startswith(b"hi\x1b["))
    assert path.read_bytes() in (b"hi" + SHIFT_ENTER, b"hi\x1b[27;2;13~")
    terminal.press("C-b", "d")
    terminal.shows("? help")
    await has_size(rig, session, "87x28")
    terminal.press("q")
    terminal.shows("[ended 0]")
    assert (await rig.now(session)).live
    assert rig.remote is None or rig.remote.authentications == 2  # this test's own, and the workspace's


async def test_inside_the_users_tmux(here):
    session = await here.open("echo listening; cat")
    terminal = launch(
        here.sandbox, command=f"{TMUX} -u -f /dev/null -L own new-session af", ready="listening"
    )
    terminal.press("a")
    terminal.shows("C-b C-b d detaches")
    terminal.press("C-b", "C-b", "d")
    terminal.shows("? help")
    assert here.sandbox.tmux("list-clients", socket="own")
    assert (await here.now(session)).live


async def test_whoever_is_attached_keeps_their_size(here):
    session = await here.open("echo listening; cat")
    observer = await here.open("cat")
    attached = here.sandbox.terminal(f"af attach {session.id}", (200, 50))
    await has_size(here, session, "200x50")
    terminal = launch(here.sandbox, (200, 40), ready="attached elsewhere at 200×50")
    terminal.press("g")
    await has_size(here, observer, "98x36")
    assert size_of(here, session) == "200x50"
    attached.press("C-b", "d")
    await has_size(here, session, "98x36")


async def test_only_a_pane_that_stays_in_view_is_resized(here):
    sessions = [await here.open("cat", name=f"s{number}") for number in range(8)]
    before = size_of(here, sessions[0])
    terminal = launch(here.sandbox, command="sh -c 'echo $$ >pid; exec af'")
    await has_size(here, sessions[0], "87x28")
    terminal.press(*"j" * 20)
    await has_size(here, sessions[-1], "87x28")
    assert {size_of(here, each) for each in sessions[1:-1]} == {before}

    os.kill(int((here.work / "pid").read_text()), signal.SIGKILL)
    here.sandbox.terminal("af attach s7", (180, 55))
    await has_size(here, sessions[-1], "180x55")


async def test_the_redraw_after_a_resize_is_not_activity(here):
    session = await here.open("trap 'echo redrawn' WINCH; echo listening; while :; do sleep 0.05; done")
    await here.shows(session, "listening")
    here.sandbox.af("signal", session.id, "done")
    launch(here.sandbox, ready="redrawn")
    assert (await here.now(session)).status == "done"


async def test_suspending_stalls_no_agent(here):
    session = await here.open("echo listening; read _; seq 200000; echo finished; cat")
    terminal = here.sandbox.terminal("PS1='shell> ' bash --norc -i", (120, 32))
    terminal.shows("shell>")
    terminal.press("af", "Enter")
    terminal.shows("listening")
    terminal.press("C-z")
    terminal.shows("Stopped")
    here.sandbox.af("key", session.id, "Enter")
    await here.shows(session, "finished")
    terminal.press("fg", "Enter")
    terminal.shows("│finished")
    terminal.press("q")
    hides(terminal, "? help")


async def test_being_stopped_without_warning_loses_no_key(here):
    _, path = await recorder(here)
    terminal = launch(here.sandbox, command="sh -c 'echo $$ >pid; exec af'; stty -a", ready="listening")
    written, pid = tap(terminal), int((here.work / "pid").read_text())
    os.kill(pid, signal.SIGSTOP)
    os.kill(pid, signal.SIGCONT)
    eventually(lambda: b"\x1b[>4;2m" in written.read_bytes())
    terminal.press("a")
    terminal.shows("detaches")
    for key in "0123456789":
        terminal.press(key)
    await receives(path, b"0123456789")
    terminal.press("C-b", "d")
    terminal.shows("? help")
    terminal.press("q")
    assert " icanon" in terminal.shows("icanon")


@pytest.mark.parametrize("ending", ["SIGTERM", "hang-up", "hang-up while attached"])
async def test_the_demo_leaves_nothing_behind(sandbox, ending):
    temporary = sandbox.root / "tmp"
    temporary.mkdir()
    terminal = launch(sandbox, command=f"TMPDIR={temporary} sh -c 'echo $$ >pid; exec af demo'")
    terminal.shows("$ alembic upgrade head")
    terminal.shows("quantize(CENT")
    pid = int((sandbox.work / "pid").read_text())
    if ending == "SIGTERM":
        os.kill(pid, signal.SIGTERM)
        terminal.shows("[ended 0]")
        assert terminal.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}") == "0 0 1\n"
    else:
        if "attached" in ending:
            terminal.press("a")
            terminal.shows("detaches")
        terminal.tmux("kill-server")
    eventually(lambda: not is_running(pid))
    eventually(lambda: not list(temporary.iterdir()) and not list(sandbox.root.glob("tmux-*/af-demo-*")))


@pytest.mark.parametrize("keys", [["i"], ["g", "i"], ["z", "i"]], ids=["list", "grid", "zoom"])
@pytest.mark.parametrize("size", [(150, 42), (70, 14)], ids=["whole", "cropped"])
async def test_the_real_cursor_is_at_the_caret_while_typing(here, keys, size):
    # The caret is hidden, as where an agent draws its own, and far above the last line.
    await here.open(r"seq 14; printf '\033[?25l\033[2;1Hask> '; exec cat", name="first")
    await here.open("cat", name="second")
    terminal = launch(here.sandbox, size, ready="14")
    terminal.press(*keys)
    terminal.shows("typing")

    def caret_and_cursor(text):
        rows = terminal.shows(text).split("\n")
        caret = [(cell_len(row.partition(text)[0] + text), y) for y, row in enumerate(rows) if text in row]
        return caret[0], tuple(map(int, terminal.tmux("display", "-p", "#{cursor_x} #{cursor_y}").split()))

    eventually(lambda: len(set(caret_and_cursor("ask> "))) == 1)
    terminal.type("한글")
    eventually(lambda: len(set(caret_and_cursor("ask> 한글"))) == 1)
