"""Sessions' names."""

import hashlib
import itertools
import unicodedata
from collections.abc import AsyncIterator

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.model.errors import UsageError
from agentfactory.core.model.session import Session

MAX_NAME = 128


def check_name(name: str) -> str:
    unprintable = any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in name)
    if not name.strip() or len(name) > MAX_NAME or ":" in name or unprintable:
        raise UsageError(
            f"{name[:40]!r} cannot be a name; use 1 to {MAX_NAME} printable characters without ':'"
        )
    return name


def name_key(project: str, name: str) -> str:
    """The form in which a name is claimed in tmux. It is short, and has nothing that tmux would expand."""
    return hashlib.sha256(f"{project}:{name}".encode()).hexdigest()[:16]


async def free_names(
    host_sessions: HostSessions, project: str, wanted: str, owner: str = ""
) -> AsyncIterator[str]:
    """`name`, `name-2` and so on, less those known to be taken. The claim itself is made on the host."""
    for number in itertools.count(1):
        suffix = f"-{number}" if number > 1 else ""
        name = wanted[: MAX_NAME - len(suffix)] + suffix
        holders = [
            host_sessions.records[each] for each in await host_sessions.cache.named(name) if each != owner
        ]
        holders = [
            each
            for each in holders
            if each.live and each.name == name and each.recipe.spec.project == project
        ]
        if holders and number == 1:
            await host_sessions.refresh()
            holders = [each for each in holders if each.recipe.id in host_sessions.live_ids()]
        if not holders:
            yield name
            await host_sessions.refresh()


async def rename(engine: Engine, session: str, name: str) -> Session:
    """Renames a session. Its agent keeps the `AF_SESSION_NAME` that it started with."""
    check_name(name)
    handle = await find(engine, session)
    project = handle.recipe.spec.project
    async for free in free_names(handle.host_sessions, project, name, handle.id):
        if free == handle.record.name:
            break
        reply = await handle.host_sessions.run_announcing(
            handle.recipe, "sessions/rename", name=free, name_key=name_key(project, free)
        )
        if reply.word == "ok":
            break
    return handle.session
