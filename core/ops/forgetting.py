"""Removing finished sessions and their logs."""

from msgspec import Struct

from agentfactory.core.errors import AfError
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.site import Site
from agentfactory.core.model import Session
from agentfactory.core.ops import listing
from agentfactory.core.scripts import source

_BATCH = 1000


class Removal(Struct, frozen=True):
    session: Session
    kept: str = ""  # what was left in place, and why


async def _forget(site: Site, agents: list[Agent]) -> list[Removal]:
    removals = []
    for start in range(0, len(agents), _BATCH):
        sessions = [agent.session for agent in agents[start : start + _BATCH]]
        reply = await runner.run(site.host, source("forget"), ids=" ".join(each.id for each in sessions))
        removals += [Removal(each) for each in sessions if each.id not in reply.detail.split()]
    await site.look([])
    return removals


async def rm(engine: Engine, session: str) -> Removal:
    """Forgets a finished session."""
    agent = await find(engine, session)
    name = agent.record.name
    if agent.record.live or not (removed := await _forget(agent.site, [agent])):
        raise AfError(f"{name} is still running; end it first with af close {agent.id}")
    return removed[0]


async def prune(engine: Engine, *, all: bool = False) -> list[Removal]:
    """Forgets the finished sessions of every host that answers."""
    await listing.status(engine, all=True)
    removals = []
    for site in engine.sites.values():
        if not site.problem:
            removals += await _forget(
                site, [Agent(site, each) for each, record in site.records.items() if not record.live]
            )
    return removals
