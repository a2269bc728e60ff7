"""The database: a private SQLite file in WAL mode, with a versioned schema."""

import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import aiosqlite
import anyio

from agentfactory.core.model.errors import SetupError

FILE_NAME = "af.db"
_MEMORY = ":memory:"
_LEAST_ROOM = 1 << 20
_BUSY_TIMEOUT = 20.0

# Version N is reached by running the first N entries. A released entry never changes.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        "CREATE TABLE documents (kind TEXT, name TEXT, body BLOB NOT NULL, PRIMARY KEY (kind, name))",
        "CREATE TABLE sessions (site TEXT, id TEXT, name TEXT NOT NULL, live INTEGER NOT NULL,"
        " record BLOB NOT NULL, PRIMARY KEY (site, id))",
        "CREATE INDEX sessions_by_name ON sessions (site, name)",
        "CREATE INDEX sessions_by_life ON sessions (site, live)",
    ),
]


def _prepare_folder(folder: str, path: str) -> None:
    if path == _MEMORY or os.path.exists(path):
        return
    os.makedirs(folder, 0o700, exist_ok=True)
    # A folder that holds other people's things, such as a home, keeps its mode.
    if all(
        name.startswith(("agentfactory.db", "logs", "harnesses", FILE_NAME)) for name in os.listdir(folder)
    ):
        os.chmod(folder, os.stat(folder).st_mode & 0o700)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def has_room(folder: str) -> bool:
    """SQLite needs some even to read."""
    try:
        disk = os.statvfs(folder)
    except OSError:
        return True  # opening the database will say what is wrong
    return disk.f_bavail * disk.f_frsize >= _LEAST_ROOM


class Database:
    def __init__(self, folder: str, *, in_memory: bool = False) -> None:
        self.folder = folder
        self.path = _MEMORY if in_memory else os.path.join(folder, FILE_NAME)
        self._lock = anyio.Lock(fast_acquire=True)
        self._connection: aiosqlite.Connection
        self._is_resting = False

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetupError(
                f"cannot use the data folder {self.folder}: {error.strerror}; fix that or give --data-dir"
            ) from None
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                advice = "move it away, and af will list its sessions again, though not its definitions"
            elif code == sqlite3.SQLITE_BUSY:
                advice = "another program holds it; try again when that has ended"
            elif not has_room(self.folder):
                advice = "the disk is full, and af prune or af rm can still make room"
            else:
                advice = "check that its folder is writable and the disk is not full"
            raise SetupError(f"cannot use the database {self.path}: {error}; {advice}") from None

    async def open(self) -> None:
        with self._errors():
            _prepare_folder(self.folder, self.path)
            self._connection = await aiosqlite.connect(self.path, timeout=_BUSY_TIMEOUT, isolation_level=None)
            try:
                await self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
                if await self._version() != len(MIGRATIONS):
                    await self._migrate()
            except BaseException:
                await self.aclose()
                raise

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            await self._connection.close()

    async def rest(self) -> None:
        """Closes the file until it is next used, so that a process which lasts does not cling to one that is moved away."""
        async with self._lock:
            if not self._is_resting:
                self._is_resting = True
                await self.aclose()

    async def _wake(self) -> None:
        if self._is_resting:
            with anyio.CancelScope(shield=True):
                await self.open()
            self._is_resting = False

    async def _version(self) -> int:
        [(version,)] = await self._connection.execute_fetchall("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise SetupError(f"{self.path} was written by a newer af (format {version}); upgrade af")
        return int(version)

    async def _migrate(self) -> None:
        deadline = time.monotonic() + _BUSY_TIMEOUT
        while True:
            try:
                await self._connection.execute_fetchall("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # SQLite does not wait for a lock when it changes the journal mode.
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                await anyio.sleep(0.01)
        async with self._transaction():
            for statements in MIGRATIONS[await self._version() :]:
                for statement in statements:
                    await self._connection.execute(statement)
            await self._connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    async def rows(self, query: str, *values: object) -> list[Any]:
        async with self._lock:
            await self._wake()
            with self._errors():
                return list(await self._connection.execute_fetchall(query, values))

    async def erase_deleted(self, *, rebuild: bool = False) -> None:
        """What was deleted stays in the write-ahead log until this. `rebuild` clears older free pages too."""
        if rebuild:
            await self.rows("VACUUM")
        await self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator["Transaction"]:
        async with self._lock:
            await self._wake()
            async with self._transaction() as transaction:
                yield transaction

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator["Transaction"]:
        with self._errors(), anyio.CancelScope(shield=True):
            try:
                await self._connection.execute("BEGIN IMMEDIATE")
                yield Transaction(self._connection)
                await self._connection.commit()
            except BaseException:
                await self._connection.rollback()
                raise


class Transaction:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def rows(self, query: str, *values: object) -> list[Any]:
        return list(await self._connection.execute_fetchall(query, values))

    async def each(self, statement: str, values: Iterable[Sequence[object]]) -> None:
        if batch := list(values):
            await self._connection.executemany(statement, batch)
