"""A cache in a private SQLite file of its own, beside the database."""

import contextlib
import os
import sqlite3
from collections.abc import Callable
from typing import ClassVar, TypeVar

import anyio

from agentfactory.core.model.errors import SetupError

T = TypeVar("T")
_BUSY_TIMEOUT = 60.0
_PRAGMAS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"


class CacheFile:
    FILE_NAME: ClassVar[str]  # its number goes up with any change to what is kept, or how
    TITLE: ClassVar[str]
    SCHEMA: ClassVar[str]

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, self.FILE_NAME)

    @property
    def exists(self) -> bool:
        return os.path.exists(self._path)

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if not self.exists:
            os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))
        with contextlib.closing(sqlite3.connect(self._path, _BUSY_TIMEOUT)) as connection:
            connection.executescript(_PRAGMAS + self.SCHEMA)
            with connection:
                return work(connection)

    async def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Runs `work` in a thread, and commits what it changed."""
        try:
            return await anyio.to_thread.run_sync(self._run, work)
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                f"cannot use the {self.TITLE} {self._path}: {error}; it is safe to delete"
            ) from None
