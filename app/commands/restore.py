from agentfactory.app.cli.command import HOST, JSON, LIVE, PROJECT, QUIET, Arg, Call, command
from agentfactory.app.commands.open import pass_on_warnings
from agentfactory.core.sessions import recovery


@command(
    "resume",
    "Start a finished session again, in its own conversation",
    LIVE._replace(completes="finished"),
    Arg("--fresh", "start a new conversation instead"),
    Arg("--model", "go on with another model", "MODEL"),
    QUIET,
    JSON,
    examples=["af resume api", "af resume api --fresh"],
)
async def resume(call: Call) -> None:
    """It keeps its id, name, folder, arguments, -e values, account and log. A harness with no conversations
    runs its command again."""
    session = await recovery.resume(
        call.engine, call.args.session, fresh=bool(call.args.fresh), model=call.args.model
    )
    pass_on_warnings(call)
    if call.args.json:
        call.json(session.to_json())
    else:
        call.say(f"resumed {session.id}  {session.address}")


@command(
    "restore",
    "Resume all that a reboot or a crash ended",
    Arg("--dry-run", "only list them"),
    HOST,
    PROJECT,
    QUIET,
    JSON,
    examples=["af restore --dry-run", "af restore", "af restore --host gpu"],
)
async def restore(call: Call) -> int:
    """They start one after another. Sessions that you closed, or that quit by themselves, stay finished."""
    args = call.args
    say = (lambda _: None) if args.json else call.say

    def report(outcome: recovery.Restoration) -> None:
        if outcome.error:
            call.warn(f"{outcome.session.address} was not restored: {outcome.error}")
        else:
            say(f"restored {outcome.session.id}  {outcome.session.address}")

    outcomes = []
    if args.dry_run:
        sessions = await recovery.restorable(call.engine, host=args.host, project=args.project)
        for session in sessions:
            say(f"would restore {session.id}  {session.address}")
    else:
        outcomes = await recovery.restore(call.engine, host=args.host, project=args.project, progress=report)
        sessions = [outcome.session for outcome in outcomes if not outcome.error]
    pass_on_warnings(call)
    if args.json:
        call.json([session.to_json() for session in sessions])
    elif not (sessions or outcomes or args.quiet):
        call.warn("nothing to restore")
    return int(any(outcome.error for outcome in outcomes))
