"""Removing finished sessions and their logs."""

from msgspec import Struct

from agentfactory.core.errors import AfError
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.site import Site
from agentfactory.core.model import Session
from agentfactory.core.ops.git import checkouts, reviewing
from agentfactory.core.ops.looking import listing
from agentfactory.core.ops.sessions.restoring import was_cut_off

_BATCH = 1000


class Removal(Struct, frozen=True):
    session: Session
    kept: str = ""  # what was left in place, and why


async def _forget(engine: Engine, site: Site, agents: list[Agent]) -> list[Removal]:
    sessions = [agent.session for agent in agents]
    in_worktrees = {agent.id for agent in agents if agent.recipe.checkout and agent.recipe.checkout.origin}
    removals = []
    for start in range(0, len(sessions), _BATCH):
        batch = sessions[start : start + _BATCH]
        ids = [each.id for each in batch]
        running = (await runner.run(site.host, "sessions/forget", ids=" ".join(ids))).detail.split()
        worktrees = [each for each in ids if each in in_worktrees]
        released = await checkouts.release(site, worktrees) if worktrees else {}
        kept = {each: release.kept for each, release in released.items()}
        removals += [Removal(each, kept.get(each.id, "")) for each in batch if each.id not in running]
    await reviewing.discard(engine, {removal.session.id for removal in removals})
    await site.look([])
    if removals:
        await engine.database.erase_deleted()  # a recipe has its `-e` values
    return removals


async def rm(engine: Engine, session: str) -> Removal:
    """Forgets a finished session. A worktree that af made for it goes too, unless it holds work."""
    agent = await find(engine, session)
    name = agent.record.name
    if agent.record.live or not (removed := await _forget(engine, agent.site, [agent])):
        raise AfError(f"{name} is still running; end it first with af close {agent.id}")
    return removed[0]


async def prune(engine: Engine, *, all: bool = False) -> list[Removal]:
    """Forgets the finished sessions of every host that answers; those that `restore` wants, only with `all`."""
    await listing.status(engine, all=True)
    removals = []
    for site in engine.sites.values():
        if not site.problem:
            finished = [Agent(site, each) for each, record in site.records.items() if not record.live]
            removals += await _forget(
                engine, site, [each for each in finished if all or not was_cut_off(each)]
            )
    return removals


async def prune_worktrees(engine: Engine) -> list[checkouts.Release]:
    """Looks again at the worktrees that outlived their sessions, and removes those that no longer hold work."""
    sites = [site for site in engine.sites.values() if not site.problem]
    return [each for site in sites for each in (await checkouts.release(site)).values()]
