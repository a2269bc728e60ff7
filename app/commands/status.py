import time

from agentfactory.app.cli import render
from agentfactory.app.cli.command import HOST, JSON, PROJECT, SESSION, Arg, Call, command
from agentfactory.core.durations import format_age
from agentfactory.core.model import LOCAL, Question, Session, timestamp
from agentfactory.core.ops.looking import listing
from agentfactory.core.text import short_path


def spell_question(question: Question) -> str:
    return "\n".join(
        [question.text, *(f"  {number}. {text}" for number, text in enumerate(question.options, 1))]
    )


def warn_of_stale_hosts(call: Call) -> None:
    for site in call.engine.sites.values():
        if site.problem:
            call.warn(f"warning: {site.problem}")


def _detail(call: Call, session: Session) -> None:
    body = session.to_json()
    fields: dict[str, render.Cell | None] = {
        key.replace("_", " "): None
        if (value in (None, False, "") and key != "exit_code") or value is None
        else str(value)
        for key, value in body.items()
        if key not in ("metadata", "seen", "question")
    }
    fields["status"] = render.status_cell(session)
    fields["since"] = timestamp(session.since)
    fields["question"] = spell_question(session.question) if session.question else None
    render.details(call, fields | session.metadata)


@command(
    "status",
    "List the sessions, or show one",
    SESSION._replace(times="?"),
    Arg("-a --all", "include finished sessions"),
    HOST,
    PROJECT,
    JSON,
    examples=["af status", "af status api --json"],
)
async def status(call: Call) -> None:
    args = call.args
    if args.session is not None:
        one = await listing.session(call.engine, args.session)
        warn_of_stale_hosts(call)
        return call.json(one.to_json()) if args.json else _detail(call, one)
    sessions = await listing.status(call.engine, all=bool(args.all), host=args.host, project=args.project)
    warn_of_stale_hosts(call)
    if args.json:
        return call.json([each.to_json() for each in sessions])
    now, remote = time.time(), any(each.host != LOCAL for each in sessions)
    rows = [
        (
            (each.id, "dim"),
            (each.name, "bold"),
            render.status_cell(each),
            format_age(now - each.since),
            each.reason or "",
            each.host * remote,
            each.project or "",
            each.harness,
            each.model,
            each.branch or "",
            short_path(each.work_dir),
        )
        for each in sessions
    ]
    head = (
        "ID",
        "NAME",
        "STATUS",
        "FOR",
        "REASON",
        "HOST",
        "PROJECT",
        "HARNESS",
        "MODEL",
        "BRANCH",
        "WORKDIR",
    )
    return (
        render.table(call, head, rows)
        if rows
        else call.print("No sessions. Start one with af claude or af open.")
    )
