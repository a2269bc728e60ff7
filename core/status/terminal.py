"""Finds what matters to status in a raw terminal stream. The result does not depend on how it is cut up."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

# tmux doubles each ESC in a string that it passes on. With no limit, strings that never end take quadratic time.
STRING_BODY = rb"[^\x1b]*+(?:\x1b\x1b[^\x1b]*+){0,64}+"
_STRING = rb"\x1b\]([^\x07\x1b]*)(?:\x07|\x1b\\)|\x1b[P_^X](%s)\x1b\\" % STRING_BODY
_MARK = re.compile(_STRING + rb"|\x07")
_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])")
_UNFINISHED = re.compile(
    rb"(?:\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b]*\x1b?|[P_^X]%s\x1b?|[ -/]*)"
    rb"|[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z" % STRING_BODY
)
_ALPHANUMERIC = re.compile(r"[^\W_]")
_LONGEST_CARRY = 8192


class Mark(NamedTuple):
    """`output` is real output: it has letters or digits. `report` is the body of an OSC 7501."""

    kind: Literal["output", "bell", "notification", "prompt", "command", "title", "report"]
    text: str = ""


def strip_escapes(data: bytes) -> bytes:
    # Most output has no control strings, and looking for their starts is far quicker than for them.
    strings = b"\x07" in data or re.search(rb"\x1b[]P_^X]", data)
    return _ESCAPE.sub(b"", _MARK.sub(b"", data) if strings else data)


def is_real(data: bytes) -> bool:
    """For a stretch with no control strings in it."""
    return bool(_ALPHANUMERIC.search(_ESCAPE.sub(b"", data).decode(errors="ignore")))


def _operating_system_command(body: str) -> Iterator[Mark]:
    code, _, rest = body.partition(";")
    if code in ("0", "2"):
        yield Mark("title", rest)
    elif code == "9" and not re.match(r"\d{1,2}(;|$)", rest):  # numbered ones are progress and the like
        yield Mark("notification", rest)
    elif code == "777" and rest.startswith("notify;"):
        yield Mark("notification", rest.removeprefix("notify;"))
    elif code == "133" and rest[:1] in ("B", "C", "D"):
        yield Mark("command" if rest[0] == "C" else "prompt")
    elif code == "7501" and rest != "?":
        yield Mark("report", rest)


def _marks(data: bytes) -> Iterator[Mark]:
    position = 0
    for found in _MARK.finditer(data):
        if is_real(data[position : found.start()]):
            yield Mark("output")
        position = found.end()
        if found[1] is not None:
            yield from _operating_system_command(found[1].decode(errors="replace"))
        elif found[2] is None:
            yield Mark("bell")
        elif found[2].startswith(b"tmux;") and (
            inner := _MARK.match(found[2][5:].replace(b"\x1b\x1b", b"\x1b"))
        ):
            yield from _operating_system_command((inner[1] or b"").decode(errors="replace"))
    if is_real(data[position:]):
        yield Mark("output")


def scan(data: bytes) -> tuple[list[Mark], bytes]:
    """The marks in order, and an unfinished sequence at the end, to be put before the next bytes."""
    start = max(0, len(data) - _LONGEST_CARRY)
    for found in _MARK.finditer(data, start):
        # A bare BEL may be the end of a string that has not ended yet.
        if found[0] != b"\x07":
            start = found.end()
    unfinished = _UNFINISHED.search(data, start)
    end = unfinished.start() if unfinished else len(data)
    return list(_marks(data[:end])), data[end:]


def spinner_frames(data: bytes) -> int:
    """How often the line was redrawn, with no letters or digits, since the last real output."""
    frames = re.split(rb"\r(?!\n)|\x08+|\x1b\[\d*[DG]", _MARK.sub(b"", data[-4096:]))
    return next((count for count, frame in enumerate(reversed(frames)) if is_real(frame)), len(frames))
