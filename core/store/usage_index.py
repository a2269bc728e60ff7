"""Every request that each session's files record, and their sums. It is only a cache.

A request is kept once for each session that has a copy of it, and is credited to one of them when it is summed.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec

from agentfactory.core.conversations.figures import Request
from agentfactory.core.store.cache_file import CacheFile

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (
    session TEXT PRIMARY KEY, runs TEXT, last_run TEXT, rules INTEGER, summed_with TEXT, sums BLOB
);
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, session TEXT, path TEXT, conversation TEXT, offset INTEGER DEFAULT 0, total_cost REAL,
    UNIQUE (session, path)
);
CREATE TABLE IF NOT EXISTS requests (
    session TEXT, file INTEGER, id TEXT, at REAL, model TEXT, input INTEGER, output INTEGER, cache_read INTEGER,
    cache_write INTEGER, cache_write_1h INTEGER, calls INTEGER, cost REAL, PRIMARY KEY (session, id)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS requests_by_id ON requests (id);
"""
# Of the sessions that have a request, it belongs to the earliest that was running then, or else to the earliest.
_RANK = """
NOT EXISTS (
    SELECT 1 FROM json_each({1}.runs)
    WHERE {0}.at BETWEEN json_extract(value, '$[0]') AND ifnull(json_extract(value, '$[1]'), {0}.at)
), json_extract({1}.runs, '$[0][0]'), {0}.session"""
# Prices step up with the size of a prompt, at multiples of 8,000 tokens, so a batch keeps within one such step.
_BATCHES = f"""
SELECT conversation, (SELECT total_cost FROM files WHERE session = :session AND path = f.conversation),
    EXISTS (
        SELECT 1 FROM requests o JOIN sessions os USING (session)
        WHERE o.id = r.id AND o.session != r.session
        AND ({_RANK.format("o", "os")}) < ({_RANK.format("r", "s")})
    ) AS is_copy,
    date(at, 'unixepoch', 'localtime') AS day, max(at), model, sum(calls), sum(cost),
    sum(input), sum(output), sum(cache_read), sum(cache_write), sum(cache_write_1h)
FROM requests r JOIN sessions s USING (session) JOIN files f ON f.id = file WHERE r.session = :session
GROUP BY conversation, is_copy, day, model, cost IS NULL,
    (ifnull(input, 0) + ifnull(cache_read, 0) + ifnull(cache_write, 0) - 1) / calls / 8000
"""
_OUTDATE_SHARERS = """
UPDATE sessions SET summed_with = NULL WHERE session IN (
    SELECT o.session FROM requests r JOIN requests o USING (id) WHERE r.session = ?1 AND o.session != ?1
)"""


class Known(NamedTuple):
    """What the cache has of a session."""

    runs: str  # JSON: when each run of its command began and ended, on its host's clock
    last_run: str  # changes when it is resumed or ends, and so when `runs` is out of date
    rules: int  # a checksum of the harness's rules that its files were read by


class File(NamedTuple):
    session: str
    path: str
    conversation: str  # the same path, or for a subagent's file that of the conversation that it works for
    offset: int = 0


class Batch(NamedTuple):
    """Requests of one conversation and day, which have the same price for each token."""

    conversation: str
    total_cost: float | None  # the agent's own figure for the whole conversation, if no request came after it
    is_copy: bool  # they are credited to another session
    day: str
    last_at: float
    model: str | None
    calls: int
    cost: float | None
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int | None


def _erase(connection: sqlite3.Connection, session: str) -> None:
    connection.execute(_OUTDATE_SHARERS, (session,))
    for table in ("requests", "files", "sessions"):
        connection.execute(f"DELETE FROM {table} WHERE session = ?", (session,))


class UsageIndex(CacheFile):
    FILE_NAME = "usage-1.db"
    TITLE = "usage cache"
    SCHEMA = _SCHEMA

    async def contents(self) -> tuple[dict[str, Known], list[File]]:
        def work(connection: sqlite3.Connection) -> tuple[dict[str, Known], list[File]]:
            sessions = connection.execute("SELECT session, runs, last_run, rules FROM sessions")
            files = connection.execute("SELECT session, path, conversation, offset FROM files")
            return {key: Known(*rest) for key, *rest in sessions}, [File(*row) for row in files]

        return await self._use(work)

    async def note(self, sessions: dict[str, Known], files: Sequence[File]) -> None:
        """Takes in sessions that are new or have changed, and files that are new."""

        def work(connection: sqlite3.Connection) -> None:
            connection.executemany(
                "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, NULL, NULL)",
                ((key, *known) for key, known in sessions.items()),
            )
            connection.executemany("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, ?, ?, NULL)", files)

        if sessions or files:
            await self._use(work)

    async def add(self, file: File, requests: Iterable[Request], total_cost: float | None) -> None:
        """What the file had up to its offset. A `total_cost` stands until more requests come."""

        def work(connection: sqlite3.Connection) -> None:
            connection.execute("UPDATE sessions SET summed_with = NULL WHERE session = ?", file[:1])
            query = "SELECT id, total_cost FROM files WHERE session = ? AND path = ?"
            for number, earlier in connection.execute(query, file[:2]).fetchall():
                rows = [(file.session, number, *each) for each in requests]
                connection.executemany(f"INSERT OR REPLACE INTO requests VALUES (?{', ?' * 11})", rows)
                connection.execute(
                    "UPDATE files SET offset = ?, total_cost = ? WHERE id = ?",
                    (file.offset, total_cost or (None if rows else earlier), number),
                )

        await self._use(work)

    async def sums(self, basis: str, add_up: Callable[[list[Batch]], object]) -> dict[str, bytes]:
        """The JSON of what `add_up` makes of each session. It is kept until its requests or `basis` change."""

        def work(connection: sqlite3.Connection) -> dict[str, bytes]:
            outdated = "SELECT session FROM sessions WHERE summed_with IS NOT ?"
            if connection.execute(outdated, (basis,)).fetchall():
                connection.execute("BEGIN IMMEDIATE")
                connection.executemany(_OUTDATE_SHARERS, connection.execute(outdated, (basis,)).fetchall())
                for (session,) in connection.execute(outdated, (basis,)).fetchall():
                    batches = [Batch(*row) for row in connection.execute(_BATCHES, {"session": session})]
                    connection.execute(
                        "UPDATE sessions SET summed_with = ?, sums = ? WHERE session = ?",
                        (basis, msgspec.json.encode(add_up(batches)), session),
                    )
            return dict(connection.execute("SELECT session, sums FROM sessions WHERE sums IS NOT NULL"))

        return await self._use(work)

    async def forget(self, sessions: Collection[str]) -> None:
        def work(connection: sqlite3.Connection) -> None:
            for session in sessions:
                _erase(connection, session)

        if sessions and self.exists:
            await self._use(work)
