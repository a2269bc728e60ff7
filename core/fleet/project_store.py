"""Projects: named groups of sessions, each with a default folder."""

import re

from msgspec import Struct

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import NotFoundError, UsageError
from agentfactory.core.store.documents import Documents


class Project(Struct, frozen=True):
    name: str
    work_dir: str = ""  # on this machine


def check_project_name(name: str) -> str:
    if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9._-]{0,127}", name):
        raise UsageError(
            f"{name[:40]!r} cannot name a project; use up to 128 letters, digits, '.', '_' and '-',"
            " starting with a letter or digit"
        )
    return name


def stored_projects(engine: Engine) -> Documents[Project]:
    return Documents(engine.database, "project", Project)


async def require_project(engine: Engine, name: str) -> Project:
    """A project made here, or one that a session belongs to, as after another machine opened it."""
    if found := await stored_projects(engine).get(check_project_name(name)):
        return found
    await engine.load(live=True)
    for host_sessions in engine.by_host.values():
        if any(
            record.live and record.recipe.spec.project == name for record in host_sessions.records.values()
        ):
            return Project(name)
    raise NotFoundError(f"no project {name!r}; create it with af project create {name}")
