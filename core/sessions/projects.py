"""Creating, listing, switching and closing projects."""

from collections import Counter

from msgspec import Struct

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.project_store import (
    Project,
    check_project_name,
    require_project,
    stored_projects,
)
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import UnreachableError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import termination


class ProjectSummary(Struct, frozen=True):
    name: str
    work_dir: str
    current: bool
    sessions: int  # the live ones


async def create_project(engine: Engine, name: str, *, work_dir: str | None = None) -> tuple[Project, bool]:
    """The folder defaults to the current one. For a project that exists it changes the folder, if one is given.

    True if the project is new.
    """
    store = stored_projects(engine)
    known = await store.get(check_project_name(name))
    if known and not work_dir:
        return known, False
    host = engine.local.host
    project = Project(name, host.absolute(work_dir or ""))
    if not await runner.exists(host, project.work_dir, folder=True):
        raise runner.no_folder(host, project.work_dir)
    await store.put(name, project)
    return project, known is None


async def known_projects(engine: Engine) -> list[ProjectSummary]:
    """By name, with the sessions that the last refreshes found. It asks no host."""
    counts = Counter(each.project for each in overview.known_sessions(engine) if each.project)
    folders = {each.name: each.work_dir for each in await stored_projects(engine).all()}
    current = await engine.current_project()
    return [
        ProjectSummary(name, folders.get(name, ""), name == current, counts[name])
        for name in sorted({*folders, *counts})
    ]


async def projects(engine: Engine) -> list[ProjectSummary]:
    """All projects, by name."""
    await overview.status(engine)
    return await known_projects(engine)


async def switch_project(engine: Engine, name: str | None) -> None:
    """Makes it the project that new sessions join. With None they join none."""
    if name is None:
        await engine.preferences.remove("project")
        return
    project = await require_project(engine, name)
    await stored_projects(engine).update(name, lambda stored: stored or project)
    await engine.preferences.put("project", name)


async def close_project(engine: Engine, name: str, *, forget: bool = False) -> list[termination.Ending]:
    """Closes its sessions on every host, and leaves it if it is current. `forget` removes the project too."""
    members = [each for each in await overview.status(engine) if each.project == name]
    await require_project(engine, name)
    if await engine.current_project() == name:
        await switch_project(engine, None)
    others = [each for each in members if not each.stale and each.id != engine.caller.session]
    closed = await gather(lambda each: termination.close(engine, each.id), others)
    if stale := [each.address for each in members if each.stale]:
        raise UnreachableError(f"cannot reach {', '.join(stale)}; close {name} again when its host is back")
    if forget:
        await stored_projects(engine).remove(name)
    # An agent that closes its own project must end itself last.
    return closed + [
        await termination.close(engine, each.id) for each in members if each.id == engine.caller.session
    ]
