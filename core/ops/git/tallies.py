"""Each session's branch, and how many lines it has changed."""

import re
import shlex
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NoReturn

import anyio
from msgspec import Struct

from agentfactory.core.errors import AfError
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.site import Site

_LEAST_PAUSE = 3.0
_TIME_SHARE = 0.03  # of the time, git may be counting on a host


class Tally(Struct, frozen=True):
    branch: str = ""  # as it is now; "" when HEAD is detached
    files: int = 0
    added: int = 0
    removed: int = 0


def _number(counts: str, word: str) -> int:
    return int(found[1]) if (found := re.search(rf"(\d+) {word}", counts)) else 0


async def tallies(site: Site, ids: Collection[str]) -> dict[str, Tally]:
    """Each session's branch and how much has changed, in one round trip. Those with no checkout are left out."""
    calls = [
        f"tally {shlex.join([each, checkout.root, checkout.base])}\n"
        for each in ids
        if each in site.records and (checkout := site.records[each].recipe.checkout)
    ]
    if not calls:
        return {}
    reply = await runner.query(site.host, "git/tally", tally_each="".join(calls))
    return {
        each: Tally(branch, *(_number(counts, word) for word in ("file", "insertion", "deletion")))
        for each, branch, counts in re.findall(r"(?m)^(\w+) (\S*) (.*)$", reply.text)
    }


async def _watch_site(site: Site, counted: Callable[[dict[str, Tally]], object]) -> NoReturn:
    counted_at: dict[str, tuple[int, int]] = {}
    while True:
        # An agent that has neither printed nor reported anything has changed nothing.
        due = {
            each: record.state.position
            for each, record in site.records.items()
            if record.recipe.checkout and (record.live or each in counted_at)
        }
        due = {each: progress for each, progress in due.items() if counted_at.get(each) != progress}
        began = time.monotonic()
        if due and not site.problem:
            with suppress(AfError):
                counted(await tallies(site, due))
                counted_at |= due
        await anyio.sleep(
            max(_LEAST_PAUSE if counted_at else 0.5, min((time.monotonic() - began) / _TIME_SHARE, 60))
        )


async def watch_tallies(engine: Engine, counted: Callable[[dict[str, Tally]], object]) -> None:
    """Calls `counted` with new tallies, by id, until cancelled. Run it beside `listing.watch`, whose looks it follows."""
    await engine.follow_sites(lambda site: _watch_site(site, counted))
