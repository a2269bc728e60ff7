"""The tokens and cost of all sessions, on all hosts."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

import msgspec

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.history.indexing import index_key
from agentfactory.core.model.errors import UnreachableError, UsageError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.store.usage_index import UsageIndex
from agentfactory.core.usage import costs
from agentfactory.core.usage.collection import Collector
from agentfactory.core.usage.costs import Amount, Spending

Grouping = Literal["session", "day", "project"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
_LABELS = {
    "session": ("session", "name", "host", "project", "model"),
    "day": ("day",),
    "project": ("project",),
}
_NOTHING_OF_ITS_OWN = Amount(0, 0, 0, 0, 0.0)
_decode = msgspec.json.Decoder(Spending).decode


class Usage(msgspec.Struct, frozen=True, kw_only=True):
    """What one session, day or project has used. None is unknown. No token is in two of the four kinds."""

    by: Grouping
    session: str | None = None
    name: str | None = None
    host: str | None = None
    project: str | None = None
    model: str | None = None
    day: str | None = None  # as YYYY-MM-DD, in this machine's time zone
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cost: float | None  # in dollars; unknown if that of any request is
    known_cost: float | None  # that of the requests which have one
    estimated: bool  # some of it is from list prices, and not the agent's own figure

    def to_json(self) -> dict[str, Any]:
        keys = self.__struct_fields__
        return {key: getattr(self, key) for key in (*_LABELS[self.by], *keys[keys.index("input_tokens") :])}


def _row(by: Grouping, amounts: Iterable[Amount], **labels: str | None) -> Usage:
    amount = costs.total(amounts)
    cost = None if amount.known_cost is None else round(amount.known_cost, 8)
    return Usage(
        by=by,
        **labels,
        input_tokens=amount.input,
        output_tokens=amount.output,
        cache_read_tokens=amount.cache_read,
        cache_write_tokens=amount.cache_write,
        cost=None if amount.is_partial else cost,
        known_cost=cost,
        estimated=amount.is_estimate,
    )


def total(rows: Iterable[Usage]) -> Usage:
    """The sum of these rows."""

    def amount(row: Usage) -> Amount:
        tokens = (row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens)
        return Amount(*tokens, row.known_cost, row.cost is None and any(tokens), row.estimated)

    return _row("project", map(amount, rows))


def _session_row(session: Session, spending: Spending) -> Usage:
    return _row(
        "session",
        spending.days.values() or [_NOTHING_OF_ITS_OWN] * spending.has_copies,
        session=session.id,
        name=session.name,
        host=session.host,
        project=session.project,
        model=session.meters.model or spending.model or session.model or None,
    )


async def _spending(engine: Engine, sessions: list[Session], host: str | None) -> list[Spending]:
    index = UsageIndex(engine.settings.data_dir)

    async def update(host_sessions: HostSessions) -> None:
        try:
            await Collector(index, host_sessions).update()
        except UnreachableError as error:
            host_sessions.problem = str(error)

    await gather(update, [each for each in engine.select_hosts(host) if not each.problem])
    sums = await index.sums(costs.basis(), costs.add_up)
    keys = (index_key(engine.on_host(each.host), each.id) for each in sessions)
    return [_decode(sums[key]) if key in sums else Spending(None, {}, False) for key in keys]


async def usage(
    engine: Engine, *, by: Grouping = "session", host: str | None = None, project: str | None = None
) -> list[Usage]:
    """A row for each session that has not been removed, oldest first, or for each day or project.

    A request that several sessions have, as after a fork, counts once. A host that does not answer is counted as
    it was last read.
    """
    if by not in GROUPINGS:
        raise UsageError(f"usage can be summed by {', '.join(GROUPINGS)}; not by {by!r}")
    sessions = await overview.status(engine, all=True, host=host, project=project)
    found = list(zip(sessions, await _spending(engine, sessions, host), strict=True))
    if by == "session":
        return [_session_row(*each) for each in found]
    groups: dict[str, list[Amount]] = {}
    for session, spending in found:
        for day, amount in spending.days.items():
            groups.setdefault(day if by == "day" else session.project or "", []).append(amount)
    return [_row(by, groups[label], **{str(by): label or None}) for label in sorted(groups)]
