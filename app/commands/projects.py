from agentfactory.app.cli import render
from agentfactory.app.cli.command import JSON, QUIET, Arg, Call, command
from agentfactory.app.commands.end import report_ending
from agentfactory.core.model.errors import UsageError
from agentfactory.core.sessions import projects
from agentfactory.core.text.display import short_path

NAME = Arg("name", "the project's name", completes="project")


@command(
    "project create",
    "Create a named group of sessions",
    NAME._replace(completes=None),
    Arg("-C --workdir", "where its sessions start (default: this folder)", "DIR", completes="folder"),
    QUIET,
    examples=["af project create billing -C ~/src/billing"],
)
async def create(call: Call) -> None:
    """For a project that exists, -C changes its folder."""
    project, new = await projects.create_project(call.engine, call.args.name, work_dir=call.args.workdir)
    otherwise = "updated" if call.args.workdir else "already have"
    call.say(f"{'created' if new else otherwise} {project.name}  {short_path(project.work_dir)}")


def _row(project: projects.ProjectSummary) -> render.Row:
    return {
        "NAME": (project.name, "bold"),
        "SESSIONS": str(project.sessions),
        "CURRENT": "yes" if project.current else "",
        "WORKDIR": short_path(project.work_dir),
    }


@command("project list", "List the projects", JSON, examples=["af project list"])
async def list_(call: Call) -> None:
    found = await projects.projects(call.engine)
    if call.args.json:
        return call.json(found)
    if not found:
        return call.print("No projects. Create one with af project create NAME.")
    return render.table(call, [_row(each) for each in found])


@command(
    "project switch",
    "Choose the project that new sessions join",
    NAME._replace(times="?"),
    Arg("--none", "have new sessions join no project"),
    QUIET,
    examples=["af project switch billing", "af project switch --none"],
)
async def switch(call: Call) -> None:
    name = call.args.name
    if (name is None) != bool(call.args.none):
        raise UsageError("name a project, or give --none, but not both")
    await projects.switch_project(call.engine, name)
    call.say(f"new sessions join {name or 'no project'}")


@command(
    "project close",
    "Close a project's sessions",
    NAME,
    Arg("--forget", "remove the project as well"),
    QUIET,
    examples=["af project close billing"],
    destructive=True,
)
async def close(call: Call) -> None:
    """On every host. If it was the current project, new sessions then join none."""
    for ended in await projects.close_project(call.engine, call.args.name, forget=bool(call.args.forget)):
        report_ending(call, "closed", ended)
