from agentfactory.app.cli.command import JSON, LIVE, QUIET, Arg, Call, command
from agentfactory.core.input import signals
from agentfactory.core.model.session import MAX_RESULT, STATUSES, Session
from agentfactory.core.monitor import waits
from agentfactory.core.text.durations import parse_duration


@command(
    "signal",
    "Report that a session is done, or awaits input",
    LIVE,
    Arg("state", "done or awaiting-input", completes=("done", "awaiting-input")),
    Arg("--result", "what came of the task; - reads standard input", "TEXT"),
    examples=['af signal "$AF_SESSION_ID" done --result "all tests pass"'],
)
async def signal(call: Call) -> None:
    """The state holds until the next real output or, where the harness reports turns, the next turn."""
    args = call.args
    result = None if args.result is None else call.text([args.result], MAX_RESULT)
    await signals.signal(call.engine, args.session, args.state, result=result)


def _report(call: Call, sessions: list[Session]) -> None:
    several = len(call.args.session) > 1
    if call.args.json:
        call.json(
            [each.to_json() for each in sessions] if several and not call.args.any else sessions[0].to_json()
        )
        return
    for each in sessions:
        call.say(f"{each.address}  {each.status}" if several else each.status)


@command(
    "wait",
    "Wait until sessions reach a status",
    LIVE._replace(times="+"),
    Arg(
        "--for",
        "statuses to wait for (default: idle,awaiting-input,done)",
        "A,B",
        times="*",
        completes=STATUSES,
    ),
    Arg("--any", "return when the first does, not when all have"),
    Arg("--timeout", "give up after this long, with exit code 5", "DURATION", parse_duration),
    Arg("--interval", "the longest gap between checks (default: 1s)", "DURATION", parse_duration, 1.0),
    JSON,
    QUIET,
    examples=["af send api run the tests && af wait api", "af wait api web --any --for done --timeout 10m"],
    unfit_for_bar=lambda args: "" if args.timeout else "give --timeout",
)
async def wait(call: Call) -> None:
    """Prints the status. It counts the present state, and any signal or turn's end since the last send,
    else since the wait began. After a send it waits for that prompt's work. A session that ends some other
    way is exit code 1."""
    args = call.args
    until = [
        word.strip() for words in getattr(args, "for") or () for word in words.split(",")
    ] or waits.AT_REST
    try:
        reached = await waits.wait_all(
            call.engine,
            args.session,
            until=until,
            any=bool(args.any),
            timeout=args.timeout or None,
            interval=args.interval,
        )
    except waits.EndedOtherwiseError as error:
        _report(call, [error.session])
        raise
    _report(call, reached)
