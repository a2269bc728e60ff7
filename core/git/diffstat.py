"""Each session's branch, and how many lines it has changed."""

import re
import shlex
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NoReturn

import anyio
from msgspec import Struct

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.reported_folders import ReportedFolders
from agentfactory.core.model.errors import AfError

_LEAST_PAUSE = 3.0
# The share of the time that git may spend counting lines on a host.
_TIME_SHARE = 0.03


class DiffStat(Struct, frozen=True):
    branch: str = ""  # as it is now, where the agent is; "" when HEAD is detached
    files: int = 0
    added: int = 0
    removed: int = 0


def _number(counts: str, word: str) -> int:
    return int(found[1]) if (found := re.search(rf"(\d+) {word}", counts)) else 0


async def diffstats(
    host_sessions: HostSessions, ids: Collection[str], reported: ReportedFolders | None = None
) -> dict[str, DiffStat]:
    """Each session's branch and how much has changed, from one script. Those with no checkout are left out."""
    folders = await (reported or ReportedFolders(host_sessions)).read(ids)
    calls = [
        shlex.join(["diffstat", each, checkout.root, checkout.base, "\n".join(folders[each])]) + "\n"
        for each in folders
        if (checkout := host_sessions.records[each].recipe.checkout)
    ]
    if not calls:
        return {}
    reply = await runner.query(host_sessions.host, "git/diffstat", diffstat_each="".join(calls))
    return {
        each: DiffStat(branch, *(_number(counts, word) for word in ("file", "insertion", "deletion")))
        for each, branch, counts in re.findall(r"(?m)^(\w+) (\S*) (.*)$", reply.text)
    }


async def _watch_host(
    host_sessions: HostSessions, counted: Callable[[dict[str, DiffStat]], object]
) -> NoReturn:
    counted_at: dict[str, tuple[int, int]] = {}
    reported = ReportedFolders(host_sessions)
    while True:
        # An agent that has neither printed nor reported anything has changed nothing.
        due = {
            each: record.state.position
            for each, record in host_sessions.records.items()
            if record.recipe.checkout and (record.live or each in counted_at)
        }
        due = {each: progress for each, progress in due.items() if counted_at.get(each) != progress}
        began = time.monotonic()
        if due and not host_sessions.problem:
            with suppress(AfError):
                counted(await diffstats(host_sessions, due, reported))
                counted_at |= due
        await anyio.sleep(
            max(_LEAST_PAUSE if counted_at else 0.5, min((time.monotonic() - began) / _TIME_SHARE, 60))
        )


async def watch_diffstats(engine: Engine, counted: Callable[[dict[str, DiffStat]], object]) -> None:
    """Calls `counted` with new counts, by session id, until cancelled.

    It goes by what `overview.watch` finds, so run it beside that.
    """
    await engine.follow_hosts(lambda host_sessions: _watch_host(host_sessions, counted))
