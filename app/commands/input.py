from agentfactory.app.cli.command import JSON, LIVE, QUIET, SESSION, Arg, Call, command
from agentfactory.core.input import delivery, interrupts, keys
from agentfactory.core.sessions import names
from agentfactory.core.text.durations import parse_duration


@command(
    "send",
    "Type text into a session and submit it",
    LIVE,
    Arg("text", "words, joined by spaces; - reads standard input", times="+"),
    Arg("--no-enter", "type it, but do not submit it"),
    Arg("--delay", "the least gap before Enter (default: send_delay)", "DURATION", parse_duration),
    Arg("--force", "type even over a dialog or a draft; it must come before the text"),
    JSON,
    examples=["af send api run the tests", "git diff | af send reviewer -"],
)
async def send(call: Call) -> None:
    """It waits for a known agent to start, and refuses a dialog or a person's draft. A busy agent queues
    the text. Where the harness can confirm submission, success means that it did; for a plain command it
    means written, and the JSON has `confirmed: false`. Text that the program does not show, such as a
    password, is not recorded. The limit is 4 MiB."""
    args = call.args
    text = call.text(args.text, delivery.MAX_PROMPT)
    receipt = await delivery.send(
        call.engine, args.session, text, enter=not args.no_enter, delay=args.delay, force=bool(args.force)
    )
    call.was_secret = receipt.hidden
    if args.json:
        call.json(receipt)


@command(
    "key",
    "Press keys in a session",
    LIVE,
    Arg(
        "key", "tmux's key names", times="+", completes=("Enter", "Escape", "Tab", "Up", "Down", "C-c", "C-d")
    ),
    examples=["af key api Down Enter", "af key web C-c"],
)
async def key(call: Call) -> None:
    await keys.key(call.engine, call.args.session, *call.args.key)


@command(
    "interrupt", "Stop what an agent is doing, and leave it running", LIVE, examples=["af interrupt api"]
)
async def interrupt(call: Call) -> None:
    """It presses the harness's own interrupt keys, Ctrl+C by default. A known agent that is at rest
    is left alone."""
    if not await interrupts.interrupt(call.engine, call.args.session):
        call.say(f"{call.args.session} has no turn to interrupt; nothing was pressed")


@command(
    "rename",
    "Rename a session",
    SESSION,
    Arg("name", "its new name"),
    QUIET,
    examples=["af rename claude-code api"],
)
async def rename(call: Call) -> None:
    session = await names.rename(call.engine, call.args.session, call.args.name)
    call.say(f"{session.id}  {session.name}")
