import time
from collections.abc import Awaitable

from agentfactory.app.cli import render
from agentfactory.app.cli.command import JSON, LIVE, QUIET, SESSION, Arg, Call, command
from agentfactory.app.cli.render import warn_of_stale_hosts
from agentfactory.core.input import delivery
from agentfactory.core.text.display import one_line
from agentfactory.core.text.durations import format_age, parse_duration
from agentfactory.core.turns import delegation, results
from agentfactory.core.turns.turn import Turn

TIMEOUT = Arg("--timeout", "stop waiting after this long, with exit code 5", "DURATION", parse_duration)
_STYLES = {"running": "blue", "blocked": "yellow", "quiet": "yellow", "done": "green", "failed": "red"}


def _watcher(call: Call) -> delegation.Watcher:
    def tell(turn: Turn) -> None:
        if turn.needs_person or turn.state == "quiet":
            call.warn(f"turn {turn.id} is {delegation.summary(turn)}; still waiting")

    return tell


async def _print_result(call: Call, pending: Awaitable[Turn]) -> int:
    try:
        turn = await pending
    except (delegation.NoResultError, delegation.TurnTimedOutError) as error:
        if call.args.json:
            call.json(error.turn.to_json())
        call.warn(str(error))
        if isinstance(error, delegation.TurnTimedOutError):
            for line in error.screen.splitlines():
                call.warn(f"| {line}")
        return error.exit_code
    if call.args.json:
        call.json(turn.to_json())
    elif turn.result:
        call.print(turn.result.removesuffix("\n"))
    return 0


@command(
    "ask",
    "Give an agent a task, and print its answer",
    LIVE,
    Arg("prompt", "words, joined by spaces; - reads standard input", times="+"),
    TIMEOUT,
    Arg("--detach", "print the turn's id at once; af result has the answer"),
    JSON,
    examples=["af ask api why does the build fail", "git diff | af ask reviewer - --detach"],
    unfit_for_bar=lambda args: (
        "" if args.detach or args.timeout else "give --detach or --timeout, before the session"
    ),
)
async def ask(call: Call) -> int:
    """It waits until the agent is free, delivers the prompt once, and prints the result of that turn and no
    other. A turn that is interrupted or fails is exit code 1. After a timeout or Ctrl+C the turn goes on.
    The limits are 4 MiB for a prompt and 8 MiB for a result."""
    args = call.args
    prompt = call.text(args.prompt, delivery.MAX_PROMPT)
    if args.detach:
        turn = await delegation.ask(call.engine, args.session, prompt, detach=True)
        if args.json:
            call.json(turn.to_json())
        else:
            call.print(turn.id)
        return 0
    return await _print_result(
        call,
        delegation.ask(
            call.engine, args.session, prompt, timeout=args.timeout or None, watcher=_watcher(call)
        ),
    )


@command(
    "result",
    "Print a turn's result",
    Arg("turn", "a turn's id, or a session for its latest turn", completes="session"),
    Arg("--wait", "wait until the turn ends"),
    TIMEOUT,
    JSON,
    examples=["af result api", 'af result --wait "$(af ask --detach api run the tests)"'],
    unfit_for_bar=lambda args: "give --timeout" if args.wait and not args.timeout else "",
)
async def result(call: Call) -> int:
    """A turn that has no result, or none yet, is exit code 1. --timeout implies --wait."""
    args = call.args
    wait, timeout = bool(args.wait or args.timeout), args.timeout or None
    return await _print_result(
        call, results.result(call.engine, args.turn, wait=wait, timeout=timeout, watcher=_watcher(call))
    )


def _row(turn: Turn) -> render.Row:
    return {
        "TURN": (turn.id, "dim"),
        "SESSION": (turn.name, "bold"),
        "STATE": (turn.state, _STYLES.get(turn.state, "")),
        "AGE": format_age(time.time() - turn.asked_at),
        "ASKER": turn.asker or "",
        "PROMPT": one_line(turn.prompt, 40),
        "OUTCOME": one_line(turn.detail or turn.result or "", 80),
    }


@command(
    "turns",
    "List turns and their states",
    SESSION._replace(times="?"),
    JSON,
    examples=["af turns", "af turns api --json"],
)
async def turns_(call: Call) -> None:
    found = await results.turns(call.engine, call.args.session)
    warn_of_stale_hosts(call)
    if call.args.json:
        return call.json([each.to_json() for each in found])
    if not found:
        return call.print("No turns. Give an agent a task with af ask.")
    return render.table(call, [_row(each) for each in found])


@command(
    "cancel",
    "Withdraw a turn",
    Arg("turn", "a turn's id"),
    QUIET,
    examples=["af cancel k3x9ab.5f0c21d7"],
    destructive=True,
)
async def cancel(call: Call) -> None:
    """A queued turn is never delivered. Work that has begun goes on until af interrupt stops it."""
    turn = await results.cancel(call.engine, call.args.turn)
    if turn.state != "cancelled":
        call.warn(f"turn {turn.id} has already ended as {turn.state}")
        return
    call.say(f"cancelled {turn.id}")
    if turn.delivered_at:
        call.warn(f"{turn.name} already has the prompt; stop its work with af interrupt {turn.session}")
