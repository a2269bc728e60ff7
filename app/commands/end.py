from collections.abc import Awaitable, Callable

from agentfactory.app.cli.command import HOST, LIVE, PROJECT, QUIET, Arg, Call, command
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.model.session import LOCAL
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import cleanup, recovery, termination
from agentfactory.core.text.durations import parse_duration

TARGETS = (
    LIVE._replace(times="*"),
    Arg("--all", "every live session on this machine, or of --host or --project"),
    HOST,
    PROJECT,
    QUIET,
)


async def _each(call: Call, references: list[str], act: Callable[[str], Awaitable[None]]) -> int:
    """One failure does not spare the rest. Returns the first failure's exit code."""

    async def attempt(reference: str) -> int:
        try:
            await act(reference)
        except AfError as error:
            call.warn(str(error))
            return error.exit_code
        return 0

    return next(filter(None, await gather(attempt, dict.fromkeys(references))), 0)


def report_ending(call: Call, verb: str, ended: termination.Ending) -> None:
    if ended.already:
        call.warn(f"{ended.session.name} has already finished ({ended.session.label})")
    else:
        call.say(f"{verb} {ended.session.id}  {ended.session.name}")
    if ended.warning:
        call.warn(ended.warning)


async def _end(call: Call, verb: str, end: Callable[[str], Awaitable[termination.Ending]]) -> int:
    args = call.args
    if bool(args.all) == bool(args.session):
        raise UsageError("name the sessions, or give --all, but not both")
    if args.session and (args.host or args.project):
        raise UsageError("--host and --project go with --all; name one session as HOST:NAME")

    async def act(reference: str) -> None:
        report_ending(call, verb, await end(reference))

    if args.session:
        return await _each(call, args.session, act)
    sessions = await overview.status(
        call.engine, host=args.host or (None if args.project else LOCAL), project=args.project
    )
    # An agent that ends everything must end itself last.
    own = [each.id for each in sessions if each.id == call.engine.caller.session]
    code = await _each(call, [each.id for each in sessions if each.id not in own], act)
    return await _each(call, own, act) or code


@command(
    "close",
    "Ask sessions to quit, then make them",
    *TARGETS,
    Arg("--timeout", "from SIGTERM to SIGKILL (default: close_timeout)", "DURATION", parse_duration),
    examples=["af close api", "af close --all --timeout 3s"],
    destructive=True,
    frees_room=True,
)
async def close(call: Call) -> int:
    """First the harness's quit keys, unless it is a service or shows a dialog or a draft. Two seconds later,
    SIGTERM to its process group; after the timeout, SIGKILL. Detached jobs go on, and are named."""
    return await _end(
        call, "closed", lambda each: termination.close(call.engine, each, timeout=call.args.timeout)
    )


@command("kill", "End sessions now", *TARGETS, examples=["af kill api"], destructive=True, frees_room=True)
async def kill(call: Call) -> int:
    """SIGKILL, to detached jobs too. Sessions that the agent opened go on. So does whatever runs in another
    terminal, such as a tmux that the agent started, since it may be yours; it is named."""
    return await _end(call, "killed", lambda each: termination.kill(call.engine, each))


def _report(call: Call, removal: cleanup.Removal) -> None:
    call.say(f"removed {removal.session.id}  {removal.session.name}")
    if removal.kept:
        call.warn(removal.kept)


@command(
    "rm",
    "Forget finished sessions and their logs",
    LIVE._replace(times="+", completes="finished"),
    QUIET,
    examples=["af rm api"],
    destructive=True,
    frees_room=True,
)
async def rm(call: Call) -> int:
    """A worktree that af made goes too, with its branch, unless it holds work that is unsaved or not merged.
    Your own checkout is never touched."""

    async def act(reference: str) -> None:
        _report(call, await cleanup.rm(call.engine, reference))

    return await _each(call, call.args.session, act)


@command(
    "prune",
    "Forget all finished sessions and their logs",
    Arg("--all", "those that af restore would bring back, too"),
    QUIET,
    examples=["af prune", "af prune --all"],
    destructive=True,
    frees_room=True,
)
async def prune(call: Call) -> None:
    """Worktrees go as with af rm. One that was kept earlier goes once its work is merged."""
    removals = await cleanup.prune(call.engine, all=bool(call.args.all))
    for removal in removals:
        _report(call, removal)
    told = {removal.kept for removal in removals}
    for release in await cleanup.prune_worktrees(call.engine):
        if not release.kept:
            call.say(f"removed {release.folder}")
        elif release.kept not in told and not call.args.quiet:
            call.warn(release.kept)
    if (spared := recovery.known_restorable(call.engine)) and not call.args.quiet:
        call.warn(f"kept {len(spared)} that af restore would bring back; af prune --all forgets those too")
