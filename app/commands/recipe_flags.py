"""The flags that `open` and `define` share."""

from argparse import Namespace

from agentfactory.app.cli.command import Arg
from agentfactory.core.sessions.definitions import Options


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ValueError(f"{name[:40]!r} is not KEY=VALUE")
    return name, value


WORKDIR = Arg("-C --workdir", "the folder to run in", "DIR", completes="folder")
RECIPE = (
    Arg("--harness", "the kind of agent", "NAME", completes="harness"),
    Arg("--cmd", "a command for /bin/sh; with a harness, it replaces that agent's program", "COMMAND"),
    Arg("--model", "the agent's model", "MODEL"),
    WORKDIR,
    Arg("-e --env", "set a variable; may be repeated", "K=V", pair, times="*"),
    Arg("--service", "a server rather than an agent: close sends it no quit keys"),
    Arg("--effort", "the agent's reasoning effort, passed on as it is", "LEVEL"),
    Arg("--autonomous", "switch the agent's permission checks off"),
    Arg("--mcp", "give the agent af's tools, for this launch alone"),
    Arg("--worktree", "run in a new git worktree, on a new branch", "BRANCH", times="?"),
    Arg("--host", "where to run it (default: this machine)", "HOST", completes="host"),
    Arg("--project", "the project to join (default: the current one)", "PROJECT", completes="project"),
)


def options(args: Namespace) -> Options:
    return Options(
        harness=args.harness,
        cmd=args.cmd,
        model=args.model,
        work_dir=args.workdir,
        env=dict(args.env or ()),
        service=args.service,
        effort=args.effort,
        autonomous=args.autonomous,
        mcp=args.mcp,
        worktree=args.worktree,
        host=args.host,
        project=args.project,
        args=args.rest or None,
    )
