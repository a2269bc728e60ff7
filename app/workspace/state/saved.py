"""What the workspace remembers from one run to the next."""

import contextlib
import re
from collections import defaultdict
from collections.abc import AsyncIterator

import msgspec
from msgspec import Struct

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError
from agentfactory.core.store.documents import Documents

_HISTORY = 200
_LONGEST_ENTRY = 64 << 10


class Layout(Struct, kw_only=True):
    selected: str = ""
    grid: bool = False
    zoomed: bool = False
    finished: bool = False
    inbox: bool = False
    pinned: list[str] = []
    present_at: float = 0  # when the user was last known to be here
    left_at: float = 0  # when their last absence began


class HistoryEntry:
    is_secret: bool | None = None  # None until the delivery shows whether the agent hid the text


class SavedState:
    """The layout and the histories. Losing them is harmless, so errors in writing them are ignored."""

    def __init__(self, engine: Engine) -> None:
        self.layout = Layout()
        self._saved = b""
        self._name = engine.settings.socket
        self._layouts = Documents(engine.database, "layout", Layout)
        self._histories = Documents(engine.database, "history", list[str])
        self._database = engine.database
        self._unstored: dict[str, list[str]] = defaultdict(list)

    async def load(self) -> None:
        with contextlib.suppress(msgspec.DecodeError):
            self.layout = await self._layouts.get(self._name) or Layout()
        self._saved = msgspec.json.encode(self.layout)
        await self._remove_values()

    async def _remove_values(self) -> None:
        """Takes out the `-e` values that af 0.5.0 kept in the bar's history."""
        with contextlib.suppress(AfError, msgspec.DecodeError):
            lines = await self._histories.get("command") or []
            if not (suspects := [line for line in lines if re.search("-q*e", line)]):
                return
            from agentfactory.app.workspace.commands.command_line import for_history

            if any(for_history(line) != line for line in suspects):
                await self._histories.update("command", lambda stored: [*map(for_history, stored or [])])
                await self._database.erase_deleted(rebuild=True)

    async def save(self) -> None:
        if (now := msgspec.json.encode(self.layout)) != self._saved:
            self._saved = now
            with contextlib.suppress(AfError):
                await self._layouts.put(self._name, self.layout)

    async def history(self, kind: str) -> "History":
        return History([*(await self._histories.get(kind) or []), *self._unstored[kind]])

    @contextlib.asynccontextmanager
    async def unless_secret(self, kind: str, text: str) -> AsyncIterator[HistoryEntry]:
        """Adds the text to the history if the block sets `is_secret` to False.

        If the block leaves it unset, the text might be a password, so it is kept in memory and never stored.
        """
        entry = HistoryEntry()
        try:
            yield entry
        finally:
            self._unstored[kind] = [each for each in self._unstored[kind] if each != text]
            if text and entry.is_secret is None:
                self._unstored[kind].append(text)
        if text and entry.is_secret is False:
            await self.remember(kind, text)

    async def remember(self, kind: str, entry: str) -> None:
        def add(entries: list[str] | None) -> list[str]:
            return [*(each for each in entries or [] if each != entry), entry][-_HISTORY:]

        if len(entry) <= _LONGEST_ENTRY:
            with contextlib.suppress(AfError):
                await self._histories.update(kind, add)


class History:
    """A cursor over earlier entries. The text that was being typed is kept as the last entry."""

    def __init__(self, entries: list[str]) -> None:
        self._entries = [*entries, ""]
        self._index = len(entries)

    def step(self, step: int, current: str) -> str:
        self._entries[self._index] = current
        self._index = min(max(0, self._index + step), len(self._entries) - 1)
        return self._entries[self._index]
