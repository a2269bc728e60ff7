"""Starting finished sessions again, each in its own conversation."""

import time
import uuid
from collections.abc import Callable, Iterable

import anyio
from msgspec import Struct, structs

from agentfactory.core.errors import AfError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.harness import arguments
from agentfactory.core.model import Session
from agentfactory.core.ops.looking import listing
from agentfactory.core.ops.sessions.launching import AlreadyRunningError, launch
from agentfactory.core.status.events import HOOK, interpret, parse_events
from agentfactory.core.status.verdict import STARTUP_LIMIT

_SURELY_READ = 256 << 10  # of a log; a look passes over the start of a longer flood, and any titles in it
_SERVER_CHECK = 2.0  # how soon after a session's end its host has said whether tmux went on


class Restoration(Struct, frozen=True):
    session: Session
    error: str = ""  # why it is not running


def was_cut_off(agent: Agent) -> bool:
    """Whether `restore` brings it back. A plain command runs again from its start, so it must not have finished."""
    process = agent.state.process
    return process.was_cut_off and (agent.harness.has_conversations or not process.may_have_finished)


def _conversation(agent: Agent) -> str:
    """The one to go back to. An agent saves none until its first prompt, and refuses an id that it has not saved."""
    harness, recipe, state = agent.harness, agent.recipe, agent.state
    if not harness.has_conversations:
        return ""
    preset = recipe.conversation if ".Conversation" in harness.command else ""
    known = state.activity.conversation or recipe.resumed or preset
    would_know = any(rule.means == "submitted" for rule in harness.events) or (
        harness.reports_turns and state.output.offset < _SURELY_READ
    )
    unused = known == preset and would_know and not (state.activity.submits or recipe.resumed)
    return "" if unused else known


async def _prompts(agent: Agent) -> Iterable[str]:
    if not any(rule.prompt for rule in agent.harness.events):
        return arguments.likely_prompts(agent.harness.first_start, agent.recipe.spec.args)
    events, _ = parse_events(await agent.read("events"))
    hooks = (event for event in events if event.kind.startswith(HOOK))
    reports = (interpret(agent.harness, event.kind.removeprefix(HOOK), event.payload) for event in hooks)
    return (report.prompt for report in reports if report and report.prompt)


async def _await_start(agent: Agent) -> None:
    """Until the agent is past its start-up, where it may renew a login that others share."""
    deadline = time.monotonic() + STARTUP_LIMIT
    while agent.harness.has_ready_rule and agent.session.status == "starting" and time.monotonic() < deadline:
        await agent.look(wait=0.25)


async def _restart(engine: Engine, agent: Agent, *, fresh: bool = False, only_copy: bool = False) -> Session:
    if agent.record.live:
        raise AlreadyRunningError(agent.record.name)
    conversation = "" if fresh else _conversation(agent)
    recipe = structs.replace(
        agent.recipe,
        spec=structs.replace(agent.recipe.spec, name=agent.record.name),
        resumed=conversation,
        conversation=conversation or str(uuid.uuid4()),
    )
    args = recipe.spec.args
    if conversation and args:
        args = arguments.for_resume(agent.harness.first_start, args, await _prompts(agent), conversation)
    await launch(engine, agent.site, recipe, again=True, only_copy=only_copy, args=args)
    await _await_start(agent)
    session = agent.session
    if agent.harness.has_ready_rule and not session.live and session.exit_code != 0:
        advice = f", or start a new conversation with af resume --fresh {agent.id}" if conversation else ""
        raise AfError(f"{session.name} ended as it started ({session.label}); see af peek {agent.id}{advice}")
    return session


async def resume(engine: Engine, session: str, *, fresh: bool = False) -> Session:
    """Starts a finished session again, with its id, recipe, log and, unless `fresh`, its conversation."""
    return await _restart(engine, await find(engine, session), fresh=fresh)


def known_restorable(engine: Engine, *, host: str | None = None, project: str | None = None) -> list[Session]:
    """As `restorable`, by what the last looks found. No I/O."""
    sessions = [
        Agent(site, each).session
        for site in engine.chosen_sites(host)
        for each, record in site.records.items()
        if not record.live
        and was_cut_off(Agent(site, each))
        and project in (None, record.recipe.spec.project)
    ]
    return sorted(sessions, key=lambda session: (session.started_at, session.id))


async def restorable(engine: Engine, *, host: str | None = None, project: str | None = None) -> list[Session]:
    """What `restore` would bring back, oldest first."""
    await listing.status(engine, all=True, host=host)
    found = known_restorable(engine, host=host, project=project)
    agents = [Agent(engine.site(each.host), each.id) for each in found]
    stopped_at = [
        each.state.events.last_at
        for each in agents
        if each.state.process.stopped and not each.harness.has_conversations
    ]
    if 0 < (pause := max(stopped_at, default=0) + _SERVER_CHECK - time.time()) <= _SERVER_CHECK:
        await anyio.sleep(pause)
        await listing.status(engine, all=True, host=host)
    return known_restorable(engine, host=host, project=project)


async def restore(
    engine: Engine,
    *,
    host: str | None = None,
    project: str | None = None,
    progress: Callable[[Restoration], object] = lambda _: None,
) -> list[Restoration]:
    """Resumes, one after another, all that a reboot or a crash ended. One that fails does not stop the rest."""
    outcomes = []
    for session in await restorable(engine, host=host, project=project):
        agent = Agent(engine.site(session.host), session.id)
        try:
            if agent.site.problem:
                raise AfError(agent.site.problem)
            await agent.look()
            if not was_cut_off(agent):
                raise AlreadyRunningError(session.name)
            outcomes.append(
                Restoration(await _restart(engine, agent, only_copy=not agent.harness.has_conversations))
            )
        except AlreadyRunningError:  # another restore got there first
            await agent.look()
            await _await_start(agent)
            continue
        except AfError as error:
            outcomes.append(Restoration(session, str(error)))
        progress(outcomes[-1])
    return outcomes
