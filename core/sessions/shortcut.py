"""`af AGENT`: that agent's session in this folder, opened if need be."""

import os
from collections.abc import Iterable, Sequence

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.harness import wrapper
from agentfactory.core.machines.programs import on_path
from agentfactory.core.model.errors import NotFoundError, SetupError
from agentfactory.core.model.recipe import Definition
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import command, definitions
from agentfactory.core.sessions.creation import fill_in, start
from agentfactory.core.sessions.definitions import overlay
from agentfactory.core.sessions.names import MAX_NAME, check_name
from agentfactory.core.text.display import one_line


async def by_word(engine: Engine, word: str, commands: Iterable[str] = ()) -> Definition:
    """`commands` are offered too, if the word turns out to be a slip."""
    try:
        return await definitions.definition(engine, word)
    except NotFoundError:
        others = [*commands, *(each.name for each in await definitions.defs(engine))]
        return Definition(name="", harness=engine.catalog.started_by(word, others))


async def _require_program(engine: Engine, host_sessions: HostSessions, spec: Definition) -> None:
    host, text = host_sessions.host, command.wrapper_of(engine.catalog.get(spec.harness), spec)
    program = wrapper.program(text) if text else engine.catalog.binary(spec.harness)
    if "/" in program:
        path = host.absolute(program) if program.startswith("~") else os.path.join(spec.work_dir, program)
        if not await on_path(host_sessions, [path]):
            raise SetupError(f"there is no program {program}{host.where}; install it first")
    elif program and "PATH" not in spec.env and not await on_path(host_sessions, [program]):
        raise SetupError(f"{program} is not on PATH{host.where}; install it first")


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
    spec = overlay(engine.catalog, base, {"work_dir": work_dir, "host": host, "args": [*base.args, *args]})
    # This folder, whatever the project's is.
    spec.work_dir = spec.work_dir or engine.on_host(spec.host).host.same_folder(".")
    host_sessions = await fill_in(engine, spec)
    if not new:
        for session in reversed(await overview.status(engine, host=host_sessions.host.name)):
            same = session.definition == base.name if base.name else session.harness == spec.harness
            folders = (session.work_dir, host_sessions.records[session.id].recipe.reusable.work_dir)
            if same and spec.work_dir in folders and name in (None, session.name):
                return session, False
    await _require_program(engine, host_sessions, spec)
    folder = one_line(os.path.basename(spec.work_dir) or "root").replace(":", "-")
    spec.name = check_name(name or f"{word}-{folder}"[:MAX_NAME])
    return await start(engine, host_sessions, spec, base.name), True
