"""Opening sessions."""

import secrets
import string
import uuid
from typing import Unpack

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.project_store import require_project
from agentfactory.core.git import checkouts
from agentfactory.core.hosts.base import Host
from agentfactory.core.model.errors import SetupError, UsageError
from agentfactory.core.model.recipe import Definition, Recipe, Source
from agentfactory.core.model.session import Session
from agentfactory.core.sessions import command, definitions, lineage
from agentfactory.core.sessions.definitions import Options, overlay
from agentfactory.core.sessions.launcher import launch
from agentfactory.core.sessions.names import check_name
from agentfactory.core.turns import delegation


async def _join_project(engine: Engine, spec: Definition, host: Host) -> None:
    """Puts the session in the project named, else its parent's, else the current one.

    A project's folder is the default, except for a child, which starts in its caller's folder.
    """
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


async def fill_in(engine: Engine, spec: Definition) -> HostSessions:
    """Fills in the defaults, and returns where the session is to run."""
    if not spec.harness:
        raise UsageError("nothing to open; name a definition, or give --harness or --cmd")
    command.refuse_ignored(engine.catalog.get(spec.harness), spec, ("effort", "mcp"))
    spec.name = check_name(spec.name or spec.harness)
    host_sessions = engine.on_host(spec.host)
    await host_sessions.host.connect()
    if spec.mcp and not host_sessions.host.af_command:
        raise SetupError(
            f"--mcp needs af on {host_sessions.host.name}; install it there (pipx install, with the git URL of af),"
            " or leave --mcp out"
        )
    await _join_project(engine, spec, host_sessions.host)
    spec.work_dir = host_sessions.host.absolute(spec.work_dir)
    return host_sessions


async def start(
    engine: Engine,
    host_sessions: HostSessions,
    spec: Definition,
    definition: str,
    *,
    resumed: str = "",
    forked_from: Source | None = None,
) -> Session:
    parent = await lineage.caller(engine)
    recipe = Recipe(
        id="".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(6)),
        spec=spec,
        definition=definition,
        wrapper=command.wrapper_of(engine.catalog.get(spec.harness), spec),
        parent=parent.id if parent else None,
        conversation=resumed or str(uuid.uuid4()),
        resumed=resumed,
        forked_from=forked_from,
    )
    async with lineage.room_for_child(engine, parent), checkouts.prepared(engine, host_sessions, recipe):
        return (await launch(engine, host_sessions, recipe)).session


async def _take_over(engine: Engine, spec: Definition, definition: str, conversation: str) -> SessionHandle:
    from agentfactory.core.sessions import recovery, stored

    found = await stored.to_take_over(engine, spec, conversation)
    spec.harness, spec.work_dir = found.harness, found.work_dir
    host_sessions = await fill_in(engine, spec)
    session = await start(engine, host_sessions, spec, definition, resumed=found.id)
    handle = SessionHandle(host_sessions, session.id)
    if found.file:
        await handle.note("conversation-file", f"{found.id} {found.file}")
        await handle.refresh()
    await recovery.started(handle)
    return handle


async def open(
    engine: Engine,
    definition: str | None = None,
    *,
    name: str | None = None,
    prompt: str | None = None,
    resume: str | None = None,
    **options: Unpack[Options],
) -> Session:
    """Starts a session from a definition, from options, or from both. `prompt` is queued as its first turn.

    `resume` is the id of a conversation that was begun outside af, which the session goes on with.
    """
    if prompt is not None:
        delegation.check_prompt(prompt)
    base = await definitions.definition_or_agent(engine, definition) if definition else Definition(name="")
    spec = overlay(engine.catalog, base, options)
    spec.name = spec.name if name is None else check_name(name)
    if resume is None:
        host_sessions = await fill_in(engine, spec)
        handle = SessionHandle(host_sessions, (await start(engine, host_sessions, spec, base.name)).id)
    else:
        handle = await _take_over(engine, spec, base.name, resume)
    session = handle.session
    if prompt is not None:
        await delegation.queue(engine, handle, prompt)
    return session
