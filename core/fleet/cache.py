"""One host's sessions as this process knows them, backed by what earlier runs stored."""

import time
from collections.abc import Collection, Iterable

from agentfactory.core.store.records import Record, Records

# Seconds between saves while no status changes and only the offsets into files do.
_SAVE_EVERY = 10.0


class SessionCache:
    def __init__(self, stored: Records) -> None:
        self.records: dict[str, Record] = {}
        self._stored = stored
        self._offset: int | None = None
        self._loaded: set[bool] = set()
        self._removed: set[str] = set()
        self._unsaved: set[str] = set()
        self._moved = False
        self._saved_at = time.monotonic()

    @property
    def unreadable(self) -> set[str]:
        """Sessions of which only the id is known, because what was stored of them does not decode."""
        return self._stored.unreadable - self.records.keys() - self._removed

    async def offset(self) -> int:
        """How far the host's `roster` file has been read."""
        # This must be read before any record. Otherwise another af could store a new session and a later
        # offset in between, and this one would never hear of that session.
        if self._offset is None:
            self._offset = await self._stored.roster_offset()
        return self._offset

    def move_to(self, offset: int) -> None:
        self._offset, self._moved = offset, True

    def _remember(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.recipe.id not in self._removed:
                self.records.setdefault(record.recipe.id, record)

    async def load(self, *, live: bool) -> None:
        """Takes in what earlier runs read of the live sessions, or of the finished ones."""
        await self.offset()
        if live not in self._loaded:
            self._remember(await self._stored.by_life(live))
            self._loaded.add(live)

    async def load_newly_ended(self) -> None:
        await self.offset()
        self._remember(await self._stored.newly_ended())

    async def load_ids(self, ids: Collection[str]) -> None:
        await self.offset()
        self._remember(await self._stored.by_id(ids))

    async def named(self, reference: str) -> list[str]:
        """The known sessions with this id or name."""
        await self.offset()
        self._remember(await self._stored.by_id([reference]) or await self._stored.by_name(reference))
        return [each for each, record in self.records.items() if reference in (each, record.name)]

    def put(self, record: Record) -> None:
        self.records[record.recipe.id] = record
        self._unsaved.add(record.recipe.id)

    def remove(self, session_id: str) -> None:
        self.records.pop(session_id, None)
        self._removed.add(session_id)
        self._unsaved.add(session_id)

    @property
    def save_is_due(self) -> bool:
        return self._moved or time.monotonic() - self._saved_at > _SAVE_EVERY

    async def save(self) -> None:
        if not (self._unsaved or self._moved):
            return
        ids, self._unsaved, self._moved, self._saved_at = self._unsaved, set(), False, time.monotonic()
        try:
            changed = [self.records[each] for each in ids if each in self.records]
            await self._stored.save(changed, ids - self.records.keys(), await self.offset())
        except BaseException:
            self._unsaved |= ids
            raise
