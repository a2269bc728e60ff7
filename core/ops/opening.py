"""Opening sessions."""

import os
import secrets
import shlex
import string
import uuid
from collections.abc import Sequence
from typing import Unpack

from agentfactory.core.errors import NotFoundError, SetupError, UsageError
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.projects import require_project
from agentfactory.core.fleet.site import Site
from agentfactory.core.hosts.base import on_host
from agentfactory.core.model import Definition, Recipe, Session
from agentfactory.core.ops import checkouts, definitions, lineage, listing, turns
from agentfactory.core.ops.definitions import Options, overlay
from agentfactory.core.ops.launch import launch
from agentfactory.core.ops.names import MAX_NAME, check_name
from agentfactory.core.text import one_line


async def _installed(site: Site, binaries: list[str]) -> set[str]:
    """Which of these a session's PATH would find."""
    await site.host.connect()
    body = (
        f'eval "$({site.host.environment()})" 2>/dev/null; echo ok\n'
        f'for each in {shlex.join(binaries)}; do command -v "$each" >/dev/null && echo "$each"; done'
    )
    return set((await runner.query(site.host, body)).body.decode().splitlines())


async def installed_agents(engine: Engine, host: str | None = None) -> dict[str, str]:
    """The harnesses whose programs are on PATH, each with its program."""
    binaries = {name: binary for name in engine.catalog.names() if (binary := engine.catalog.binary(name))}
    found = await _installed(engine.site(host), list(binaries.values()))
    return {name: binary for name, binary in binaries.items() if binary in found}


async def _join_project(engine: Engine, spec: Definition, *, at_home: bool) -> None:
    """The project named, else the parent's, else the current one. A child starts where its parent stands."""
    if not spec.project and (parent := await lineage.caller(engine)):
        spec.project = parent.recipe.spec.project or await engine.current_project()
    elif name := spec.project or await engine.current_project():
        project = await require_project(engine, name)
        spec.project, spec.work_dir = name, spec.work_dir or project.work_dir * at_home


async def _complete(engine: Engine, spec: Definition) -> Site:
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
    await _join_project(engine, spec, at_home=site is engine.local)
    spec.work_dir = site.host.absolute(spec.work_dir)
    return site


async def _start(engine: Engine, site: Site, spec: Definition, definition: str) -> Session:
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
        turns.check_prompt(prompt)
    base = await definitions.definition(engine, definition) if definition else Definition(name="")
    spec = overlay(base, options)
    spec.name = spec.name if name is None else check_name(name)
    site = await _complete(engine, spec)
    session = await _start(engine, site, spec, definition or "")
    if prompt is not None:
        await turns.queue(engine, Agent(site, session.id), prompt)
    return session


def harness_for(engine: Engine, word: str) -> str:
    """The harness whose program, or name, is this word."""
    catalog = engine.catalog
    for name in [each for each in catalog.names() if catalog.get(each).binary == word] or catalog.names():
        if catalog.binary(name) and word in (catalog.get(name).binary, catalog.binary(name), name):
            return name
    raise UsageError(f"{word!r} is not a command, a definition or an agent; see af --help")


async def by_word(engine: Engine, word: str) -> Definition:
    try:
        return await definitions.definition(engine, word)
    except NotFoundError:
        return Definition(name="", harness=harness_for(engine, word))


async def find_or_open(
    engine: Engine,
    word: str,
    args: Sequence[str] = (),
    *,
    new: bool = False,
    name: str | None = None,
    work_dir: str | None = None,
    host: str | None = None,
) -> tuple[Session, bool]:
    """For `af AGENT`: that agent's live session in this folder, or a new one. True if it is new."""
    base = await by_word(engine, word)
    spec = overlay(base, {"work_dir": work_dir, "host": host, "args": [*base.args, *args]})
    if engine.site(spec.host) is engine.local:
        spec.work_dir = spec.work_dir or "."  # this folder, whatever the project's is
    site = await _complete(engine, spec)
    if not new:
        for session in reversed(await listing.status(engine, host=site.host.name)):
            same = session.definition == base.name if base.name else session.harness == spec.harness
            folders = (session.work_dir, site.records[session.id].recipe.reusable.work_dir)
            if same and spec.work_dir in folders and name in (None, session.name):
                return session, False
    binary = engine.catalog.binary(spec.harness)
    if binary and "PATH" not in spec.env and not await _installed(site, [binary]):
        where = on_host(site.host)
        raise SetupError(f"{binary} is not on PATH{where}; install it first")
    folder = one_line(os.path.basename(spec.work_dir) or "root").replace(":", "-")
    spec.name = check_name(name or f"{word}-{folder}"[:MAX_NAME])
    return await _start(engine, site, spec, base.name), True
