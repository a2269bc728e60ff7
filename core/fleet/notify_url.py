"""Keeps a host's copy of `notify.url` as the config has it.

This machine remembers a checksum of what it last gave each host, so only a change costs a round trip. One that
never gave a host a URL leaves another machine's there.
"""

import contextlib
import math
import os
import re
import shlex
import zlib

import anyio

from agentfactory.core.config.settings import Notify, Settings
from agentfactory.core.fleet import runner
from agentfactory.core.hosts.base import Host
from agentfactory.core.model.errors import AfError, UnreachableError
from agentfactory.core.model.session import LOCAL
from agentfactory.core.shell.scripts import assign

_PATIENCE = 10.0  # with a host that is being removed, and may be gone for good
_FORMATS = {
    "slack": r"hooks\.slack(-gov)?\.com/",
    "discord": r"(\w+\.)?discord(app)?\.com/api/(v\d+/)?webhooks/(?!.*/slack$)",
}


def format_of(notify: Notify) -> str:
    if notify.format != "auto":
        return notify.format
    return next(
        (name for name, start in _FORMATS.items() if re.match(f"(?i)https://{start}", notify.url)), "text"
    )


class NotifyUrl:
    """For one host."""

    def __init__(self, host: Host, settings: Settings) -> None:
        self._host, self._notify = host, settings.notify
        self._path = f"{settings.data_dir}/notify/{settings.socket}@{host.name}"
        self._is_checked = False

    def _settings(self) -> str:
        """As `alerts/post` reads them."""
        notify, name = self._notify, self._host.name
        return notify.url and assign(
            url=notify.url,
            after=math.ceil(notify.after),
            format=format_of(notify),
            with_screen=notify.screen,
            label="" if name == LOCAL else name,
        )

    def _checksum(self, settings: str) -> str:
        return (
            settings
            and f"{zlib.crc32(f'{self._host.destination} {self._host.socket} {settings}'.encode()):08x}"
        )

    def _given(self) -> str:
        with contextlib.suppress(OSError), open(self._path, encoding="ascii", errors="replace") as file:
            return file.read()
        return ""

    async def _give(self, settings: str) -> None:
        await runner.run(self._host, "fleet/set_notify", settings=settings)
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
            with open(self._path, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(self._checksum(settings))

    async def give(self) -> None:
        await self._give(self._settings())

    async def take_back(self) -> bool:
        """False if the host still has a URL of this machine's."""
        if self._given():
            with contextlib.suppress(AfError), anyio.move_on_after(_PATIENCE):
                await self._give("")
        return not self._given()

    async def update(self) -> None:
        """Once only, or a process that outlives a change of the config would undo it."""
        if not self._is_checked and self._given() != self._checksum(self._settings()):
            try:
                await self.give()
            except UnreachableError:
                raise
            except AfError:
                pass  # on a full disk, sessions must still be listed; the next af tries again
        self._is_checked = True

    def restoring(self) -> list[str]:
        """For a script that runs on the host anyway: commands that put the settings back if they have been lost."""
        if not (settings := self._settings()) or self._given() != self._checksum(settings):
            return []
        return [f'{{ [ -e "$fleet/notify" ] || printf %s {shlex.quote(settings)} >"$fleet/notify"; }}']
