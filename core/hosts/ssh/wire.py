"""What is said to a shell on a host, and what its replies mean. No I/O.

`shell.sh` is the other end.
"""

import os
import posixpath
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from agentfactory.core.hosts.base import Chunk, Outcome, Probe

_MOST_NAMES = 4000


class Section(NamedTuple):
    head: list[str]
    body: bytes


class Names:
    """Numbers for the paths and commands that one shell has already been sent.

    A request about a hundred files then takes a kilobyte instead of thirty.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._new: list[str] = []

    def _number(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = len(self._numbers)
            self._new.append(f"s{self._numbers[text]}={shlex.quote(text)}\n")
        return self._numbers[text]

    def read_request(
        self, probes: Sequence[Probe], tmux: str, wait: float, poll_every: float
    ) -> tuple[str, dict[str, str]]:
        """The request, and the path that each number in its reply stands for."""
        if len(self._numbers) > _MOST_NAMES:
            self._numbers.clear()
        words, urgent, paths = [], [], {}
        for path, offset, cap, then, is_urgent in probes:
            number = self._number(path)
            paths[str(number)] = path
            words.append(f"{number}:{offset}:{'' if cap is None else cap}:{self._number(then)}")
            if is_urgent:
                urgent.append(words[-1])
        call = f"read_files '{' '.join(words)}' {self._number(tmux)}"
        if wait:
            call += f" {wait:.3f} {poll_every:.3f} '{' '.join(urgent)}'"
        definitions, self._new = self._new, []
        return "".join(definitions) + call, paths


def from_home(home: str, path: str) -> str:
    inside_home = path[2:].lstrip("/") if path == "~" or path.startswith("~/") else path
    return posixpath.normpath(posixpath.join(home, inside_home))


def new_mark() -> str:
    return os.urandom(8).hex()


def request(mark: str, call: str) -> bytes:
    # The braces make a request that was cut short a syntax error. It begins with a spare newline, because a
    # wait that is just ending may swallow one byte.
    return f'\n{{ mark={mark}\n{call}\n[ -z "$mark" ] || section .; }}\n'.encode(errors="surrogateescape")


def ending(mark: str) -> bytes:
    return f"\n{mark} .\n".encode()


def sections(mark: str, reply: bytes) -> list[Section]:
    """Whatever comes before the first, such as a login banner, is dropped."""
    parts = (part.partition(b"\n") for part in reply.split(f"\n{mark} ".encode())[1:])
    return [Section(head.decode().split(" "), body) for head, _, body in parts]


def outcome(reply: list[Section]) -> Outcome | None:
    found = {section.head[0]: section for section in reply}
    if "exit" not in found:
        return None
    (_, code), errors = found["exit"]
    return Outcome(int(code), found["output"].body, errors.decode(errors="replace"))


def chunks(reply: list[Section], paths: dict[str, str]) -> tuple[dict[str, Chunk], list[str]]:
    """The files that changed, and the paths of those that gave less than their size promised."""
    whole, short = {}, []
    for head, body in reply:
        if head[0] == "file":
            _, number, size, modified, skip, length = head
            data = body[int(skip) : int(skip) + int(length)]
            if len(data) == int(length):
                whole[paths[number]] = Chunk(int(size), data, float(modified.replace(",", ".")))
            else:
                short.append(paths[number])
    return whole, short


def clock(reply: list[Section]) -> float | None:
    """The host's time as the reply ended. Some `date` programs know no fractions."""
    stamps = [re.match(rb"\d+(\.\d+)?", body) for head, body in reply if head[0] == "clock"]
    return float(stamps[0][0]) if stamps and stamps[0] else None


def for_any_shell(script: str) -> str:
    """A command line that runs the script in `sh`, and reads the same in sh, fish and csh."""
    plain = re.sub(rb"['\\!\x00-\x1f\x7f-\xff]", lambda byte: b"\\0%03o" % byte[0][0], script.encode())
    return f"""exec /bin/sh -c 'eval "$(printf %b "$1")"' sh '{plain.decode()}'"""
