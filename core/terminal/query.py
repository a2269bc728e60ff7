"""Asking the user's terminal for its colours, without disturbing what they type."""

import contextlib
import fcntl
import os
import re
import select
import termios
import time
from collections.abc import Iterator

# Terminals answer in order, and all answer the last question, so its reply says that there is no more to come.
_QUESTIONS = b"\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[c"
_COLOUR = re.compile(rb"\x1b\](1[01]);([^\x07\x1b]*)(?:\x07|\x1b\\)")
_LAST_REPLY = re.compile(rb"\x1b\[\?[\d;]*c")
_RGB = re.compile(rb"rgba?:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", re.I)
LONGEST_WAIT = 2.0
_LOCAL_MODES, _CHARACTERS = 3, 6  # places in what `tcgetattr` returns


class BusyError(Exception):
    """The terminal cannot be asked now."""


def identity() -> str:
    """Tells the terminal on standard input from others, and from a later one with the same device."""
    return f"{os.fstat(0).st_rdev} {os.getsid(0)}"


def _has_input(terminal: int, wait: float = 0) -> bool:
    return bool(select.select([terminal], [], [], max(wait, 0))[0])


@contextlib.contextmanager
def _borrowed() -> Iterator[int]:
    with open(os.open(os.ttyname(0), os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as file:
        terminal = file.fileno()
        usual, quiet = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
        # A background job would be stopped. Out of line mode, another program is reading the keys.
        in_front = os.tcgetpgrp(terminal) == os.getpgrp()
        if not (in_front and usual[_LOCAL_MODES] & termios.ICANON) or _has_input(terminal):
            raise BusyError
        quiet[_LOCAL_MODES] &= ~(termios.ICANON | termios.ECHO)
        quiet[_CHARACTERS][termios.VMIN], quiet[_CHARACTERS][termios.VTIME] = 1, 0
        termios.tcsetattr(terminal, termios.TCSANOW, quiet)
        try:
            if _has_input(terminal):  # an unfinished line shows only now
                raise BusyError
            yield terminal
        finally:
            termios.tcsetattr(terminal, termios.TCSANOW, usual)


def _read_replies(terminal: int, wait: float) -> bytes:
    """Reads byte by byte, to leave whatever is typed after the last reply."""
    start, data = time.monotonic(), b""
    while not _LAST_REPLY.search(data):
        left = start + (LONGEST_WAIT if b"\x1b" in data else wait) - time.monotonic()
        if left <= 0 or not _has_input(terminal, left) or not (byte := os.read(terminal, 1)):
            break
        data += byte
    return data


def _put_back(terminal: int, keys: bytes) -> None:
    """Some Linux kernels forbid this, and then the keys that were typed during the exchange are lost."""
    if keys and _has_input(terminal):
        keys += os.read(terminal, 4096)
    with contextlib.suppress(OSError):
        for key in keys:
            fcntl.ioctl(terminal, termios.TIOCSTI, bytes([key]))


def _hex(reply: bytes) -> str:
    found = _RGB.match(reply)
    return (
        "#" + bytes(int(part * 2, 16) >> (len(part) * 8 - 8) for part in found.groups()).hex()
        if found
        else ""
    )


def ask_colours(wait: float) -> tuple[str, str] | None:
    """The foreground and background, each `#rrggbb` or "". None if nothing answers within `wait` seconds."""
    try:
        with _borrowed() as terminal:
            os.write(terminal, _QUESTIONS)
            data = _read_replies(terminal, wait)
            keys = _LAST_REPLY.sub(b"", _COLOUR.sub(b"", data))
            _put_back(terminal, keys)
    except (OSError, termios.error) as error:
        raise BusyError from error
    replies = dict(_COLOUR.findall(data))
    return None if keys == data else (_hex(replies.get(b"10", b"")), _hex(replies.get(b"11", b"")))
