"""Searching all conversations, on all hosts. The index is brought up to date with what each file has gained."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import anyio
from msgspec import Struct

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.history.indexing import index_key, new_lines
from agentfactory.core.history.messages import messages_of
from agentfactory.core.history.reader import Parser, parser_for
from agentfactory.core.hosts.base import Probe
from agentfactory.core.model.errors import UnreachableError, UsageError
from agentfactory.core.model.session import timestamp
from agentfactory.core.monitor import overview
from agentfactory.core.store.search_index import SearchIndex
from agentfactory.core.text.display import one_line

_BEFORE, _EXCERPT = 40, 200  # characters
_MOST_WORDS = 50


class Match(Struct, frozen=True):
    session: str
    name: str
    host: str
    at: float
    text: str  # the part of the message around the first word, on one line

    def to_json(self) -> dict[str, Any]:
        return {
            "session": self.session,
            "name": self.name,
            "host": self.host,
            "at": timestamp(self.at),
            "text": self.text,
        }


class _Source(NamedTuple):
    session: str  # as `host:id`
    path: str
    parse: Parser


def index_of(engine: Engine) -> SearchIndex:
    return SearchIndex(engine.settings.data_dir)


def _sources(host_sessions: HostSessions) -> list[_Source]:
    handles = [SessionHandle(host_sessions, each) for each in host_sessions.records]
    return [
        _Source(index_key(host_sessions, handle.id), path, parser_for(handle.harness))
        for handle in handles
        if handle.harness.has_history
        for path, end in handle.conversation_files.items()
        if end is None  # the rest are found in the session that this one was forked from
    ]


def _messages(parse: Parser, data: bytes, skew: float) -> list[tuple[float, float, str]]:
    return [(each.at + skew, each.at, each.text) for each in messages_of(parse(data)[0])]


async def _index_host(
    index: SearchIndex, host_sessions: HostSessions, progress: Callable[[], object]
) -> None:
    host, sources, offsets = host_sessions.host, _sources(host_sessions), await index.offsets()
    own = index_key(host_sessions, "")
    await index.forget(
        {key for key, _ in offsets if key.startswith(own) and key[len(own) :] not in host_sessions.records}
    )
    found = await host.read([Probe(path, offsets.get((key, path), 0), cap=0) for key, path, _ in sources])
    for key, path, parse in sources:
        size = found.chunks[path].size if path in found.chunks else 0
        async for lines, offset in new_lines(host, path, offsets.get((key, path), 0), size):
            messages = await anyio.to_thread.run_sync(_messages, parse, lines, found.skew)
            await index.add(key, path, offset, messages)
            progress()


async def update_index(engine: Engine, progress: Callable[[], object] = lambda: None) -> None:
    """A host that does not answer is searched as it was last indexed."""

    async def update(host_sessions: HostSessions) -> None:
        try:
            await _index_host(index_of(engine), host_sessions, progress)
        except UnreachableError as error:
            host_sessions.problem = str(error)

    await overview.status(engine, all=True)
    await gather(update, [each for each in engine.by_host.values() if not each.problem])


def _excerpt(text: str, words: list[str]) -> str:
    found = re.search("|".join(map(re.escape, words)), text, re.I)
    start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - _BEFORE) if found else 0
    return "…" * (start > 0 and text[start - 1] != "\n") + one_line(text[start:], _EXCERPT)


async def find_indexed(engine: Engine, query: str, limit: int) -> list[Match]:
    """As `search`, in what has been indexed so far. It asks no host."""
    if len(words := [word for word in query.split() if re.search(r"[^\W_]", word)]) > _MOST_WORDS:
        raise UsageError(f"give at most {_MOST_WORDS} words to search for")
    by_prefix = {index_key(each, ""): each for each in engine.by_host.values()}
    matches = []
    for key, at, text in await index_of(engine).find(words, limit) if words else ():
        place, colon, session_id = key.rpartition(":")
        if (host_sessions := by_prefix.get(place + colon)) and (
            record := host_sessions.records.get(session_id)
        ):
            matches.append(Match(session_id, record.name, host_sessions.host.name, at, _excerpt(text, words)))
    return matches


async def search(engine: Engine, query: str, *, limit: int = 50) -> list[Match]:
    """The latest messages that have all of the words, in any session that has not been removed. Newest first.

    Case and accents do not count, and a word also finds the longer ones that begin with it.
    """
    if not re.search(r"[^\W_]", query) or limit < 1:
        raise UsageError("give a word to search for, and a limit of at least 1")
    await update_index(engine)
    return await find_indexed(engine, query, limit)
