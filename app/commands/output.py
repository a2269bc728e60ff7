from agentfactory.app.cli.command import JSON, SESSION, Arg, Call, command
from agentfactory.core.config.values import parse_count
from agentfactory.core.logs import log_text, screens


@command(
    "peek",
    "Print a session's screen",
    SESSION,
    Arg("-n --lines", "only the last N lines", "N", parse_count),
    JSON,
    examples=["af peek api --lines 10"],
)
async def peek(call: Call) -> None:
    """For a finished session, its last screen."""
    screen = await screens.peek(call.engine, call.args.session, lines=call.args.lines)
    return call.json({"screen": screen}) if call.args.json else call.print(screen)


@command(
    "logs",
    "Print what a session has written",
    SESSION,
    Arg("-n --lines", "how many lines; 0 is everything (default: 200)", "N", parse_count, 200),
    Arg("-f --follow", "go on until the session ends"),
    Arg("--raw", "the bytes as they were written, escape codes included"),
    examples=["af logs api -n 50", "af logs web -f"],
    unfit_for_bar=lambda args: "press l, then f, to follow a log" if args.follow else "",
)
async def logs(call: Call) -> None:
    """Readable text: no escape codes, overwritten lines resolved, and redraws not repeated. With a line
    limit it reads at most the last 4 MiB, or 512 KiB of a full-screen program's output."""
    args = call.args
    async for block in log_text.stream_logs(
        call.engine, args.session, lines=args.lines, follow=args.follow, raw=args.raw
    ):
        call.write(block)
