"""A program in a session learns the colours of the user's terminal, which is none the worse for being asked."""

import fcntl
import os
import re
import select
import shlex
import subprocess
import sys
import termios

import pytest

from tests.app.workspace.real_terminal import hides
from tests.support.sandbox import eventually

LIGHT, DARK = "fg=#102030,bg=#fffefd", "fg=#eeeeee,bg=#010203"
REPLIES = {LIGHT: "10 20 30 ff fe fd", DARK: "ee ee ee 01 02 03"}
# It asks as it starts, and again after each key.
_ASKER = r"""
import itertools, os, re, tty
tty.setraw(0)
for number in itertools.count(1):
    os.write(1, b"\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[5n")
    replies = b""
    while not replies.endswith(b"n"):
        replies += os.read(0, 1)
    os.write(1, b"told %d: %s.\r\n" % (number, b" ".join(re.findall(rb"[:/](\w\w)", replies))))
    os.read(0, 1)
"""
ASKER = shlex.join([sys.executable, "-IS", "-c", _ASKER])


def coloured(sandbox, style, command):
    terminal = sandbox.terminal(f"read _; {command}")
    terminal.tmux("set", "-g", "window-style", style)
    terminal.press("Enter")
    return terminal


def told(sandbox, number, name="asker"):
    return eventually(
        lambda: re.search(rf"told {number}: (.*)\.", sandbox.af("peek", name, code=None).stdout)
    )[1]


def is_painted(terminal):
    return "8;2;" in terminal.screen("-e")


@pytest.fixture(params=["local", "box"])
def asker(request, sandbox, add_remote):
    if request.param == "box":
        add_remote("box", terminals=True)
    sandbox.af("define", "asker", "--cmd", ASKER, "--host", request.param)


def test_a_session_gets_the_terminals_colours_or_else_the_last_ones(sandbox, asker):
    coloured(sandbox, LIGHT, "id=$(af open asker)").shows("[ended 0]")
    assert told(sandbox, 1) == REPLIES[LIGHT]
    sandbox.af("open", "asker", "--name", "unattended")
    assert told(sandbox, 1, "unattended") == REPLIES[LIGHT]
    sandbox.af("kill", "asker")
    coloured(sandbox, DARK, "af resume asker").shows("[ended 0]")
    assert told(sandbox, 1) == REPLIES[DARK]


def test_attaching_renews_them_and_paints_no_background(sandbox, asker):
    terminal = coloured(sandbox, LIGHT, "af asker")
    terminal.shows(f"told 1: {REPLIES[LIGHT]}")
    for number, style in [(2, LIGHT), (3, DARK)]:
        terminal = terminal if style == LIGHT else coloured(sandbox, style, "af asker")
        terminal.shows("detaches")
        hides(terminal, "detaches")
        assert not is_painted(terminal)
        terminal.press("x")
        terminal.shows(f"told {number}: {REPLIES[style]}")
        terminal.press("C-b", "d")
        terminal.shows("[ended 0]")
    [session] = sandbox.json("status")
    sandbox.af("key", session["id"], "x")
    assert told(sandbox, 4, session["id"]) == REPLIES[DARK]


@pytest.mark.parametrize("command", ["af attach asker 2>/dev/null", '"$AF_TMUX" -L test attach'])
def test_a_terminal_whose_colours_are_unknown_is_not_painted(sandbox, command):
    coloured(sandbox, LIGHT, f"af open --name asker --cmd {shlex.quote(ASKER)}").shows("[ended 0]")
    terminal = sandbox.terminal(command)
    terminal.shows("told 1")
    eventually(lambda: not is_painted(terminal))


def test_the_workspace_passes_them_on_and_keeps_dark_text_legible(sandbox):
    sandbox.af("define", "asker", "--cmd", rf"printf '\033[38;2;1;1;1mdark\033[0m\n'; {ASKER}")
    sandbox.open("cat")
    terminal = coloured(sandbox, LIGHT, "COLORTERM=truecolor af")
    terminal.shows("? help")
    terminal.type(":open asker\r")
    assert told(sandbox, 1) == REPLIES[LIGHT]
    terminal.press("G")
    terminal.shows("told 1")
    assert "38;2;1;1;1m" not in (screen := terminal.screen("-e")) and "48;2;255;254;253" not in screen


class BareTerminal:
    """One that answers only as the test does. `script` runs in it, and then all that is left to read is noted."""

    def __init__(self, sandbox, script, typed=b""):
        self.left, self.shown = sandbox.work / "left", b""
        self.ours, theirs = os.openpty()
        os.write(self.ours, typed)
        self.shell = subprocess.Popen(
            ["sh", "-mc", f"{script} && stty -icanon min 0 time 0 && cat >left"],
            env=sandbox.env,
            cwd=sandbox.work,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self.theirs = theirs

    @property
    def questions(self):
        while select.select([self.ours], [], [], 0)[0]:
            self.shown += os.read(self.ours, 4096)
        return self.shown.count(b"\x1b[c")

    def answer(self, reply):
        eventually(lambda: self.questions)
        os.write(self.ours, reply)

    def finish(self):
        assert self.shell.wait(30) == 0
        result = self.questions, self.left.read_bytes()
        os.close(self.ours)
        os.close(self.theirs)
        return result


OPEN = "af open --name asker --cmd cat"


def style_of(sandbox):
    return sandbox.tmux("display", "-p", "#{@af_colours}").strip()


@pytest.mark.parametrize(
    ("reply", "style"),
    [
        (b"\x1b]10;rgb:1/22/333\x07\x1b]11;rgba:ffff/8080/0000/ffff\x1b\\", "fg=#112233,bg=#ff8000"),
        (b"\x1b]11;rgb:ff/ff/ff\x07", "bg=#ffffff"),
        (b"\x1b]11;it's white\x07", ""),
        (b"", ""),
    ],
)
def test_replies_are_taken_and_the_keys_after_them_are_left(sandbox, reply, style):
    terminal = BareTerminal(sandbox, OPEN)
    terminal.answer(reply + b"\x1b[?62;4cnext")
    assert terminal.finish() == (1, b"next")
    assert style_of(sandbox) == style and b"rgb" not in terminal.shown


@pytest.mark.parametrize("typed", [b"half a li", b"a line\n"])
def test_a_terminal_with_keys_waiting_is_not_asked(sandbox, typed):
    assert BareTerminal(sandbox, OPEN, typed).finish() == (0, typed)


def test_keys_that_come_before_the_replies_are_put_back(sandbox):
    terminal = BareTerminal(sandbox, OPEN)
    terminal.answer(b"l\x1b]11;rgb:ff/ff/ff\x07s\x1b[?1c -l")
    allowed = subprocess.run(["sysctl", "-n", "dev.tty.legacy_tiocsti"], capture_output=True).stdout != b"0\n"
    left = terminal.finish()[1]
    assert left == b"ls -l" if allowed or os.getuid() == 0 else left == b" -l"


@pytest.mark.parametrize(
    "script", [f"{{ {OPEN} & wait $!; }}", f"stty -icanon && {OPEN}", f"{OPEN} </dev/null"]
)
def test_a_terminal_that_is_not_ours_to_read_is_not_asked(sandbox, script):
    assert BareTerminal(sandbox, script).finish() == (0, b"")
    assert len(sandbox.json("status")) == 1


def test_a_terminal_that_never_answers_is_waited_for_once(sandbox):
    assert BareTerminal(sandbox, f"{OPEN} && {OPEN}").finish() == (1, b"")
    assert style_of(sandbox) == ""
