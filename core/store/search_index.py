"""The full-text index of conversations. It is only a cache, in a file of its own beside the database."""

import re
import sqlite3
import zlib
from collections.abc import Collection, Iterable
from typing import NamedTuple

from agentfactory.core.store.cache_file import CacheFile

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (session TEXT, path TEXT, offset INTEGER NOT NULL, PRIMARY KEY (session, path));
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY, session TEXT, at REAL, written_at REAL, checksum INTEGER,
    UNIQUE (session, written_at, checksum)
);
CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content = '', prefix = '1 2', columnsize = 0);
"""
# Chinese, Japanese and Thai have no spaces, so each of their signs is indexed as a word.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


class Row(NamedTuple):
    session: str  # as `host:id`
    at: float
    text: str


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def _query(words: Iterable[str]) -> str:
    """Each word is a phrase of its own, so nothing in it is FTS5's syntax. Its last part may be a prefix."""
    return " ".join('"{}"*'.format(_spaced(word).replace('"', " ").replace("\0", " ")) for word in words)


class SearchIndex(CacheFile):
    FILE_NAME = "search-1.db"
    TITLE = "search index"
    SCHEMA = _SCHEMA

    async def offsets(self) -> dict[tuple[str, str], int]:
        """How far each file has been indexed, by session and path."""
        rows = await self._use(lambda connection: connection.execute("SELECT * FROM files").fetchall())
        return {(session, path): offset for session, path, offset in rows}

    async def add(
        self, session: str, path: str, offset: int, messages: Iterable[tuple[float, float, str]]
    ) -> None:
        """Each message is its time here, its time on its host and its text. One that is there already is left out."""

        def work(connection: sqlite3.Connection) -> None:
            connection.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", (session, path, offset))
            for at, written_at, text in messages:
                values = (session, at, written_at, zlib.crc32(text.encode()))
                added = connection.execute("INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?)", values)
                if added.rowcount:
                    connection.execute("INSERT INTO texts VALUES (?, ?)", (added.lastrowid, text))
                    connection.execute(
                        "INSERT INTO words (rowid, text) VALUES (?, ?)", (added.lastrowid, _spaced(text))
                    )

        await self._use(work)

    async def find(self, words: Collection[str], limit: int) -> list[Row]:
        """The latest messages that have all of the words."""
        query = """
            SELECT session, at, text FROM (
                SELECT id, session, at FROM words JOIN messages ON id = words.rowid
                WHERE words MATCH ? ORDER BY at DESC LIMIT ?
            ) JOIN texts USING (id) ORDER BY at DESC"""
        rows = await self._use(
            lambda connection: connection.execute(query, (_query(words), limit)).fetchall()
        )
        return [Row(*row) for row in rows]

    async def forget(self, sessions: Collection[str]) -> None:
        """Leaves none of their text in the file."""

        def work(connection: sqlite3.Connection) -> None:
            erased = 0
            for session in sessions:
                connection.execute("DELETE FROM files WHERE session = ?", (session,))
                own = "SELECT id FROM messages WHERE session = ?"
                for number, text in connection.execute(
                    f"SELECT * FROM texts WHERE id IN ({own})", (session,)
                ):
                    connection.execute(
                        "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
                        (number, _spaced(text)),
                    )
                connection.execute(f"DELETE FROM texts WHERE id IN ({own})", (session,))
                erased += connection.execute("DELETE FROM messages WHERE session = ?", (session,)).rowcount
            if erased:
                # FTS5 only marks words as deleted until it merges its segments.
                connection.execute("INSERT INTO words (words) VALUES ('optimize')")
                connection.commit()
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        if sessions and self.exists:
            await self._use(work)
