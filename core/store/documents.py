"""Small named things of one kind, such as definitions, stored as JSON."""

from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from agentfactory.core.store.database import Database

T = TypeVar("T")
SELECT = "SELECT body FROM documents WHERE kind = ? AND name = ?"
REPLACE = "INSERT OR REPLACE INTO documents VALUES (?, ?, ?)"


class Documents(Generic[T]):
    def __init__(self, database: Database, kind: str, schema: type[T]) -> None:
        self._database = database
        self._kind = kind
        self._schema = schema

    def _first(self, rows: list[tuple[bytes]]) -> T | None:
        return msgspec.json.decode(rows[0][0], type=self._schema) if rows else None

    async def get(self, name: str) -> T | None:
        return self._first(await self._database.rows(SELECT, self._kind, name))

    async def all(self) -> list[T]:
        rows = await self._database.rows(
            "SELECT body FROM documents WHERE kind = ? ORDER BY name", self._kind
        )
        return [msgspec.json.decode(body, type=self._schema) for (body,) in rows]

    async def update(self, name: str, change: Callable[[T | None], T]) -> T:
        """Reads and writes in one transaction, so that two writers lose neither's change."""
        async with self._database.transaction() as transaction:
            value = change(self._first(await transaction.rows(SELECT, self._kind, name)))
            await transaction.rows(REPLACE, self._kind, name, msgspec.json.encode(value))
        return value

    async def put(self, name: str, value: T) -> None:
        await self.update(name, lambda _: value)

    async def remove(self, name: str) -> bool:
        async with self._database.transaction() as transaction:
            found = await transaction.rows(SELECT, self._kind, name)
            await transaction.rows("DELETE FROM documents WHERE kind = ? AND name = ?", self._kind, name)
        return bool(found)
