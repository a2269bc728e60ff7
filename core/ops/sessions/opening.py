"""Opening sessions."""

import secrets
import string
import uuid
from typing import Unpack

from agentfactory.core.errors import SetupError, UsageError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.projects import require_project
from agentfactory.core.fleet.site import Site
from agentfactory.core.hosts.base import Host
from agentfactory.core.model import Definition, Recipe, Session
from agentfactory.core.ops.git import checkouts
from agentfactory.core.ops.sessions import definitions, lineage
from agentfactory.core.ops.sessions.definitions import Options, overlay
from agentfactory.core.ops.sessions.launching import launch
from agentfactory.core.ops.sessions.naming import check_name
from agentfactory.core.ops.turns import asking


async def _join_project(engine: Engine, spec: Definition, host: Host) -> None:
    """The project named, else the parent's, else the current one. A child starts where its parent stands."""
    if not spec.project and (parent := await lineage.caller(engine)):
        spec.project = parent.recipe.spec.project or await engine.current_project()
    elif name := spec.project or await engine.current_project():
        project = await require_project(engine, name)
        spec.project = name
        spec.work_dir = spec.work_dir or host.same_folder(project.work_dir)


async def default_folder(engine: Engine) -> str:
    """Where a session starts on this machine, if it names neither a folder nor a project."""
    spec = Definition(name="")
    await _join_project(engine, spec, engine.local.host)
    return engine.local.host.absolute(spec.work_dir)


async def fill_in(engine: Engine, spec: Definition) -> Site:
    """Fills in the defaults, and returns where the session is to run."""
    if not spec.harness:
        raise UsageError("nothing to open; name a definition, or give --harness or --cmd")
    engine.catalog.get(spec.harness)
    spec.name = check_name(spec.name or spec.harness)
    site = engine.site(spec.host)
    await site.host.connect()
    if spec.mcp and not site.host.af_command:
        raise SetupError(
            f"--mcp needs af on {site.host.name}; install it there (pipx install, with the git URL of af),"
            " or leave --mcp out"
        )
    await _join_project(engine, spec, site.host)
    spec.work_dir = site.host.absolute(spec.work_dir)
    return site


async def start(engine: Engine, site: Site, spec: Definition, definition: str) -> Session:
    parent = await lineage.caller(engine)
    recipe = Recipe(
        id="".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(6)),
        spec=spec,
        definition=definition,
        parent=parent.id if parent else None,
        conversation=str(uuid.uuid4()),
    )
    async with lineage.room_for_child(engine, parent), checkouts.prepared(engine, site, recipe):
        return (await launch(engine, site, recipe)).session


async def open(
    engine: Engine,
    definition: str | None = None,
    *,
    name: str | None = None,
    prompt: str | None = None,
    **options: Unpack[Options],
) -> Session:
    """Starts a session from a definition, from options, or from both. `prompt` is queued as its first turn."""
    if prompt is not None:
        asking.check_prompt(prompt)
    base = await definitions.definition(engine, definition) if definition else Definition(name="")
    spec = overlay(base, options)
    spec.name = spec.name if name is None else check_name(name)
    site = await fill_in(engine, spec)
    session = await start(engine, site, spec, definition or "")
    if prompt is not None:
        await asking.queue(engine, Agent(site, session.id), prompt)
    return session
