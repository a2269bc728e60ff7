"""The `sh` scripts that do the work on a host, and how values get into them.

The folders match those of `ops`. A script's last word is `reply WORD [DETAIL]`, on the first line of
its output.
"""

import os
import re
import shlex
from functools import cache
from typing import NamedTuple

Value = str | int | float | bool


class Reply(NamedTuple):
    word: str
    detail: str
    body: bytes  # what follows the first line

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


@cache
def source(*names: str) -> str:
    """These scripts one after another, without their comments."""
    return "".join(re.sub(r"(?m)^\s*#.*\n", "", _read(name)) for name in names)


def _read(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.sh"), encoding="utf-8") as file:
        return file.read()


def assign(**values: Value) -> str:
    """Shell assignments. True is `1` and False is empty, so `[ "$flag" ]` tests one."""

    def word(value: Value) -> str:
        if isinstance(value, bool):
            return "1" if value else ""
        return f"{value:.3f}" if isinstance(value, float) else shlex.quote(str(value))

    return "".join(f"{name}={word(value)}\n" for name, value in values.items())


def write(path: str, text: str) -> str:
    """A command that writes a file. `printf` is built into the shell, so the text never shows in `ps`."""
    return f"printf %s {shlex.quote(text)} >{shlex.quote(path)}"
