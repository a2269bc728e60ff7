"""Helpers that drive the installed `af` in a real terminal, as a user would."""

import re

from tests.support.rig import until
from tests.support.sandbox import eventually

# Writes every byte that it is given to a file. `{modes}` are the terminal modes that it asks for.
RECORDER = "stty raw -echo; printf '{modes}listening'; exec cat >{path}"


def launch(sandbox, size=(120, 32), command="af", ready="? help"):
    terminal = sandbox.terminal(f"COLORTERM=truecolor AF_DEBUG=1 {command}", size)
    terminal.shows(ready)
    return terminal


def send_bytes(terminal, data):
    terminal.tmux("send-keys", "-H", *data.hex(" ").split())


def hides(terminal, text):
    try:
        eventually(lambda: text not in terminal.screen())
    except AssertionError:
        raise AssertionError(f"{text!r} never left:\n{terminal.screen()}") from None


def place_of(terminal, text):
    """Column and row, counted from 1 as the mouse does."""
    rows = terminal.shows(text).split("\n")
    return next((row.index(text) + 1, y) for y, row in enumerate(rows, 1) if text in row)


def mouse(terminal, button, place, end="M"):
    send_bytes(terminal, f"\x1b[<{button};{place[0]};{place[1]}{end}".encode())


def click(terminal, text):
    place = place_of(terminal, text)
    mouse(terminal, 0, place)
    mouse(terminal, 0, place, "m")


def selected(terminal):
    found = re.search(r"(?m)^▌(?:└ )?. (\S+)", terminal.screen())
    return found and found[1]


def tap(terminal):
    """A file that gets all that is written to the terminal from now on."""
    path = terminal.sandbox.root / f"tap-{terminal.socket}"
    path.touch()
    terminal.tmux("pipe-pane", f"cat >>{path}")
    return path


def size_of(rig, session):
    return rig.tmux("display", "-p", "-t", f"=af-{session.id}:", "#{pane_width}x#{pane_height}").strip()


async def has_size(rig, session, size):
    await until(lambda: size_of(rig, session) == size)
