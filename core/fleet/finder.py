"""From what the user typed to one session."""

import anyio

from agentfactory.core.errors import AfError, NotFoundError, SetupError, TimedOutError, UnreachableError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.site import Site
from agentfactory.core.fleet.tasks import gather

_LEAST_TIMEOUT = 2.0  # so that even a very short wait learns the present state


async def _candidates(sites: list[Site], name: str) -> list[Agent]:
    return [Agent(site, each) for site in sites for each in await site.roster.named(name)]


async def _best(engine: Engine, found: list[Agent], name: str) -> list[Agent]:
    """An id wins, then live names (the current project's first), then finished ones."""
    live = [agent for agent in found if agent.record.live]
    if len(live) > 1:
        project = await engine.current_project()
        live = [agent for agent in live if agent.recipe.spec.project == project] or live
    return [agent for agent in found if agent.id == name] or live or found


async def find(
    engine: Engine,
    reference: str,
    *,
    fresh: bool = False,
    stale_ok: bool = False,
    timeout: float | None = None,
) -> Agent:
    """The session with this id, name or `host:name`, just looked at.

    Another host is asked only if it is known to have a likely match, or if no match is known anywhere.
    With a `timeout`, a host that has been reached has that long to answer, or two seconds if that is longer.
    """
    host, _, name = reference.rpartition(":")
    sites = engine.chosen_sites(host)
    known = await _candidates(sites, name)
    asked: set[Site] = set()

    async def ask(site: Site) -> None:
        asked.add(site)
        try:
            await site.connect()
            with anyio.fail_after(None if timeout is None else max(timeout, _LEAST_TIMEOUT)):
                await site.look([agent.id for agent in known if agent.site is site], fresh=fresh)
        except TimeoutError:
            raise TimedOutError(f"timed out: tmux{site.host.where} has not answered; see af doctor") from None
        except SetupError as error:
            if site.essential or (host and not known):
                raise
            site.problem = str(error)

    likely = [agent.site for agent in await _best(engine, known, name)]
    by_id = any(agent.id == name for agent in known)
    await gather(ask, dict.fromkeys(likely if by_id else [sites[0], *likely]))
    best = await _best(engine, await _candidates(sites, name), name)
    if not best and len(asked) < len(sites):
        await gather(ask, [site for site in sites if site not in asked])
        best = await _best(engine, await _candidates(sites, name), name)

    if not best:
        silent = ", ".join(site.host.name for site in sites if site.problem)
        doubt = f" (but {silent} could not be asked)" if silent else ""
        raise NotFoundError(f"no session {reference!r}{doubt}; af status --all lists them")
    if len(best) > 1:
        raise AfError(f"{name!r} names {len(best)} sessions; use an id: {', '.join(a.id for a in best[:20])}")
    agent = best[0]
    if agent.site not in asked:
        known = best
        await ask(agent.site)
    if agent.site.problem and not stale_ok:
        raise UnreachableError(agent.site.problem)
    return agent
