"""A program that carries a link, which is a proxy or af's own `ssh`. It ends with the link, and with af."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import anyio

from agentfactory.core.hosts.ssh.askpass import Askpass
from agentfactory.core.hosts.ssh.child import Child
from agentfactory.core.hosts.ssh.dialogue import Dialogue
from agentfactory.core.hosts.ssh.errors import RefusedError

# Its input ends when af closes it or dies, even of SIGKILL. A second line says that the program has gone already.
# An ssh that has yet to log in does not end its own proxy.
_GUARD = """
if read -r pid is_ssh && ! read -r _; then
    [ -z "$is_ssh" ] || pkill -HUP -P "$pid"
    kill "$pid"
fi
rm -rf "$1"
"""


def _private_folder(environment: Mapping[str, str]) -> str:
    """/tmp comes first because a socket's path must be short."""
    for place in filter(None, ["/tmp", *map(environment.get, ("TMPDIR", "XDG_RUNTIME_DIR", "HOME"))]):
        with contextlib.suppress(OSError):
            if not os.statvfs(place).f_flag & getattr(os, "ST_NOEXEC", 0):
                return tempfile.mkdtemp(prefix="af.ssh.", dir=place)
    raise RefusedError("there is no temporary folder in which a program may run; set TMPDIR to one")


class Carrier:
    def __init__(self, dialogue: Dialogue, version: tuple[int, ...]) -> None:
        self.folder = _private_folder(dialogue.environment)
        self.child = Child(dialogue.hear)
        self.askpass = Askpass(dialogue, self.folder, version)
        self._lifeline: int | None = None
        self._watching: asyncio.Task[None] | None = None

    async def start(self, words: Sequence[str], *, is_ssh: bool = False, **streams: Any) -> None:
        """The caller must `close` it, even if this fails."""
        theirs, self._lifeline = os.pipe()
        try:
            guard = await Child(lambda _: None).start(
                ["/bin/sh", "-c", _GUARD, "af-ssh-guard", self.folder],
                {"PATH": os.defpath},
                stdin=theirs,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # a pipe to a dead af would kill it at its first complaint
            )
        finally:
            os.close(theirs)
        await self.child.start(words, await self.askpass.start(), **streams)
        os.write(self._lifeline, b"%d %s\n" % (self.child.pid, b"yes" * is_ssh))
        self._watching = asyncio.create_task(self._watch(guard))

    async def _watch(self, guard: Child) -> None:
        with contextlib.closing(guard), contextlib.closing(self.child):
            try:
                await self.child.exited.wait()
                if self._lifeline is not None:
                    with contextlib.suppress(OSError):
                        os.write(self._lifeline, b"\n")
                await self.child.finished()
            finally:
                self.close()
                await guard.finished()

    async def last_words(self) -> None:
        """Gives a program that has failed a moment to say why."""
        with anyio.move_on_after(0.5):
            await self.child.finished()

    def close(self) -> None:
        self.askpass.close()
        if self._lifeline is not None:
            os.close(self._lifeline)
            self._lifeline = None
            if self._watching:
                asyncio.get_running_loop().call_later(2, self.child.close)  # in case it ignores the guard
        shutil.rmtree(self.folder, ignore_errors=True)
