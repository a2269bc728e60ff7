import time

from agentfactory.app.cli import render
from agentfactory.app.cli.command import JSON, LIVE, QUIET, SESSION, Arg, Call, command
from agentfactory.app.cli.render import warn_of_stale_hosts
from agentfactory.core.input import answers
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.monitor import overview, triage
from agentfactory.core.status.explanation import explain_screen
from agentfactory.core.text.display import escape_controls, one_line
from agentfactory.core.text.durations import format_age

MAX_SCREEN = 1 << 20


@command("inbox", "List who needs you", JSON, examples=["af inbox"])
async def inbox(call: Call) -> None:
    """Blocked agents first, longest first, then those that have finished unseen. A session that ended by itself
    is listed with its last output, until af dismiss."""
    sessions = await triage.inbox(call.engine)
    warn_of_stale_hosts(call)
    if call.args.json:
        return call.json([each.to_json() for each in sessions])
    for each in sessions:
        why = render.paint(
            call, each.reason or each.label, "red" if each.crashed else "yellow" if each.blocked else "green"
        )
        name = render.paint(call, escape_controls(each.address), "bold")
        call.write(f"{name}  {why}  {format_age(time.time() - each.since)}  {each.id}\n".encode())
        body = each.question.spelled() if each.question else one_line(each.reply, 400)
        body = each.metadata.get("screen") or each.output or body
        if resets := each.metadata.get("resets"):
            body = f"resets {resets}\n{body}"
        call.print("".join(f"    {line}\n" for line in body.splitlines()))
    return None if sessions else call.print("Nobody needs you.")


@command(
    "dismiss",
    "Take a reply, or a session that has ended, out of the inbox",
    SESSION._replace(times="+"),
    examples=["af dismiss train"],
)
async def dismiss(call: Call) -> None:
    """A dialog stays in the inbox until it is answered."""
    for session in call.args.session:
        await triage.mark_seen(call.engine, session)


@command(
    "answer",
    "Answer the dialog on a session's screen",
    LIVE,
    Arg("choice", "an option's number, yes or no", completes=("yes", "no")),
    QUIET,
    examples=["af answer api yes", "af answer api 2"],
)
async def answer(call: Call) -> None:
    """`yes` picks only an option that is known to approve this request alone, and only if af can show the
    whole request. A number picks any option."""
    call.say(f"answered: {await answers.answer(call.engine, call.args.session, call.args.choice)}")


def _read_screen(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            screen = file.read(MAX_SCREEN + 1)
    except OSError as error:
        raise AfError(f"cannot read {path}: {error.strerror}") from None
    if len(screen) > MAX_SCREEN:
        raise UsageError(f"{path} is over 1 MiB; give one screen, from tmux capture-pane -p -e")
    return screen


@command(
    "explain",
    "Show the evidence and the rule behind a status",
    SESSION._replace(times="?"),
    Arg("--harness", "with --screen: whose rules to apply", "NAME", completes="harness"),
    Arg("--screen", "a saved tmux capture-pane -p -e, in place of a session", "FILE", completes="file"),
    Arg("--title", "with --screen: the pane's title", "TITLE", default=""),
    JSON,
    examples=["af explain api", "af explain --harness codex --screen dialog.ansi --json"],
)
async def explain(call: Call) -> None:
    args = call.args
    if args.session and not (args.screen or args.harness):
        found = await overview.explain(call.engine, args.session)
    elif args.screen and args.harness and not args.session:
        found = explain_screen(call.engine.catalog.get(args.harness), _read_screen(args.screen), args.title)
    else:
        raise UsageError("give a session, or --harness and --screen")
    if args.json:
        body = {
            "status": found.status,
            "reason": found.reason,
            "rule": found.rule,
            "question": found.question and found.question.to_json(),
        }
        return call.json(body | ({"evidence": found.evidence} if args.session else {}))
    question = found.question.spelled() if found.question else None
    head = {
        "status": (found.status, "bold"),
        "reason": found.reason,
        "because": found.rule,
        "question": question,
    }
    return render.details(call, {**head, **found.evidence})
