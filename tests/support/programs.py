"""Small programs that stand for one habit of an agent."""

import shlex
import sys

_RAW_READER = """
import os, sys, tty
tty.setraw(0)
os.write(1, b"\\x1b[?2004hlistening")
with open(sys.argv[1], "ab", 0) as file:
    while True:
        file.write(os.read(0, 65536))
        os.write(1, b".")
"""

# A dialog with no numbers. With "deaf", it loses every arrow key.
_CHOOSER = """
import os, sys, tty
tty.setraw(0)
layout, deaf, labels, at = sys.argv[2], "deaf" in sys.argv, ["Allow once", "Allow always", "Reject"], 0
while True:
    if layout == "buttons":
        body = "   ".join(f"\\x1b[44m{text}\\x1b[0m" if n == at else text for n, text in enumerate(labels))
        body += "      enter confirm"
    else:
        body = "\\r\\n".join(f"{'❯' if n == at else ' '} {text}" for n, text in enumerate(labels))
    os.write(1, f"\\x1b[H\\x1b[2JRun make?\\r\\n{body}".encode())
    keys = os.read(0, 64)
    if b"\\r" in keys:
        break
    forth, back = (b"[C", b"[D") if layout == "buttons" else (b"[B", b"[A")
    at += 0 if deaf else keys.count(forth) - keys.count(back)
with open(sys.argv[1], "w") as file:
    file.write(labels[at])
os.write(1, b"\\x1b[H\\x1b[2Jthanks")
os.read(0, 1)
"""

_PLAYER = """
import os, select, sys, tty
tty.setraw(0)
os.chdir(sys.argv[1])
os.write(1, b"\\x1b[?2004h\\x1b[?7l")
while True:
    if select.select([0], [], [], 0.01)[0]:
        with open("keys", "ab") as file:
            file.write(os.read(0, 65536))
        if os.path.exists("next"):
            os.rename("next", "screen")
    if os.path.exists("screen"):
        with open("screen", "rb") as file:
            rows = file.read().split(b"\\n")[:40]
        sys.stdout.buffer.write(b"\\x1b[0m\\x1b[H\\x1b[2J" + b"\\r\\n".join(rows))
        sys.stdout.flush()
        os.unlink("screen")
"""


def _python(source, *args):
    return shlex.join([sys.executable, "-IS", "-c", source, *map(str, args)])


def raw_reader(path):
    """Asks for bracketed paste, and appends every byte that it is sent to a file."""
    return _python(_RAW_READER, path)


def chooser(path, layout, *flags):
    """A harness whose program shows one dialog, and writes what was chosen to a file."""
    rule = {"name": "ask", "state": "permission", "match": ["Run make"], "layout": layout}
    return {"command": _python(_CHOOSER, path, layout, *flags), "detect": {"rules": [rule]}}


def player(folder):
    """Shows the file `screen`, and once it has been sent anything, `next`. What it is sent goes to `keys`."""
    return _python(_PLAYER, folder)
