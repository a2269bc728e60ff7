"""Takes over the definitions of the Go AgentFactory, once."""

import contextlib
import os
import shutil
import sqlite3
import tempfile

import anyio
import msgspec

from agentfactory.core.model.errors import SetupError
from agentfactory.core.model.recipe import Definition
from agentfactory.core.store.database import Database
from agentfactory.core.store.documents import REPLACE, SELECT

_DONE = ("import", "agentfactory.db")


def _read(path: str) -> list[Definition]:
    # From a copy: even to read a database in WAL mode, SQLite writes beside it.
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-wal"):
            if os.path.exists(path + suffix):
                shutil.copyfile(path + suffix, f"{folder}/copy{suffix}")
        with contextlib.closing(sqlite3.connect(f"{folder}/copy")) as connection:
            query = "SELECT name, harness, model, work_dir, env, config, service FROM definitions"
            rows = connection.execute(query).fetchall()
    decode = msgspec.json.Decoder(dict[str, str] | None).decode
    return [
        Definition(
            name=name,
            harness=harness or "",
            model=model or "",
            work_dir=work_dir or "",
            env=decode(env or "null") or {},
            config=decode(config or "null") or {},
            service=bool(service),
        )
        for name, harness, model, work_dir, env, config, service in rows
    ]


async def import_definitions(database: Database, path: str) -> None:
    if await database.rows(SELECT, *_DONE):
        return
    try:
        found = await anyio.to_thread.run_sync(_read, path)
    except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
        raise SetupError(
            f"cannot import definitions from {path}: {error}; repair it or move it away"
        ) from None
    async with database.transaction() as transaction:
        if not await transaction.rows(SELECT, *_DONE):
            await transaction.each(
                "INSERT OR IGNORE INTO documents VALUES ('definition', ?, ?)",
                ((each.name, msgspec.json.encode(each)) for each in found),
            )
            await transaction.rows(REPLACE, *_DONE, b"true")
