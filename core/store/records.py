"""What has been read from one host. It only saves reading again: the host's files are the truth."""

from collections.abc import Collection
from typing import Literal

import msgspec

from agentfactory.core.model.recipe import Recipe
from agentfactory.core.status.state import State
from agentfactory.core.store.database import Database
from agentfactory.core.store.documents import REPLACE, Documents


class Record(msgspec.Struct, frozen=True):
    recipe: Recipe
    state: State

    @property
    def name(self) -> str:
        return self.state.name or self.recipe.spec.name

    @property
    def live(self) -> bool:
        return self.state.live


class _Row(msgspec.Struct, frozen=True):
    """The version goes up whenever State changes its fields or their meaning."""

    version: Literal[4]
    recipe: Recipe
    state: State


_decode = msgspec.json.Decoder(_Row).decode


class Records:
    def __init__(self, database: Database, host_sessions: str) -> None:
        self._database = database
        self._host_key = host_sessions
        self.unreadable: set[str] = set()  # rows that are damaged or of another version, to be read anew

    async def _where(self, condition: str, *values: object) -> list[Record]:
        query = f"SELECT id, CAST(record AS BLOB) FROM sessions WHERE site = ? AND {condition}"
        records = []
        for session_id, text in await self._database.rows(query, self._host_key, *values):
            try:
                row = _decode(text)
            except ValueError:
                self.unreadable.add(session_id)
            else:
                records.append(Record(row.recipe, row.state))
        return records

    async def by_life(self, live: bool) -> list[Record]:
        return await self._where("live = ?", live)

    async def newly_ended(self) -> list[Record]:
        """The finished sessions whose end nobody has dismissed. The rest are not decoded, as they may be many."""
        return await self._where("live = 0 AND instr(CAST(record AS TEXT), ?)", '"is_news":true')

    async def by_id(self, ids: Collection[str]) -> list[Record]:
        return await self._where(
            "id IN (SELECT value FROM json_each(?))", msgspec.json.encode(list(ids)).decode()
        )

    async def by_name(self, name: str) -> list[Record]:
        return await self._where("name = ?", name)

    async def roster_offset(self) -> int:
        try:
            return await Documents(self._database, "roster", int).get(self._host_key) or 0
        except (ValueError, TypeError):
            return 0

    async def save(self, changed: Collection[Record], removed: Collection[str], roster_offset: int) -> None:
        """Saves the records together with the roster offset that they reflect.

        A slow writer may put an older offset back. Others then read some lines twice, but miss none.
        """
        async with self._database.transaction() as transaction:
            await transaction.each(
                "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)",
                (
                    (
                        self._host_key,
                        each.recipe.id,
                        each.name,
                        each.live,
                        msgspec.json.encode(_Row(4, each.recipe, each.state)),
                    )
                    for each in changed
                ),
            )
            await transaction.each(
                "DELETE FROM sessions WHERE site = ? AND id = ?", ((self._host_key, each) for each in removed)
            )
            await transaction.rows(REPLACE, "roster", self._host_key, b"%d" % roster_offset)
