import time

from agentfactory.app.cli import render
from agentfactory.app.cli.command import HOST, JSON, PROJECT, SESSION, Arg, Call, command
from agentfactory.app.cli.render import warn_of_stale_hosts
from agentfactory.core.model.session import Session, timestamp
from agentfactory.core.monitor import overview
from agentfactory.core.status import meters
from agentfactory.core.text.display import short_path
from agentfactory.core.text.durations import format_age


def _detail(call: Call, session: Session) -> None:
    fields: dict[str, render.Cell | None] = {
        key.replace("_", " "): str(value) if value or (key, value) == ("exit_code", 0) else None
        for key, value in session.to_json().items()
        if key not in ("metadata", "seen", "question")
    }
    fields["status"] = render.status_cell(session)
    fields["since"] = timestamp(session.since)
    fields["question"] = session.question.spelled() if session.question else None
    render.details(call, fields | session.metadata | meters.described(session.meters))


def _row(session: Session, *, with_host: bool) -> render.Row:
    return {
        "ID": (session.id, "dim"),
        "NAME": (session.name, "bold"),
        "STATUS": render.status_cell(session),
        "FOR": format_age(time.time() - session.since),
        "REASON": session.reason or "",
        "HOST": session.host if with_host else "",
        "PROJECT": session.project or "",
        "HARNESS": session.harness,
        "MODEL": session.meters.model or session.model,
        "CONTEXT": render.gauge_cell([meters.context_gauge(session.meters)]),
        "LIMITS": render.gauge_cell(meters.limit_gauges(session.meters)),
        "BRANCH": session.branch or "",
        "WORKDIR": short_path(session.work_dir),
    }


@command(
    "status",
    "List the sessions, or show one",
    SESSION._replace(times="?"),
    Arg("-a --all", "include finished sessions"),
    HOST,
    PROJECT,
    JSON,
    examples=["af status", "af status api --json"],
    only_lists=True,
)
async def status(call: Call) -> None:
    args = call.args
    if args.session is not None:
        one = await overview.session(call.engine, args.session)
        warn_of_stale_hosts(call)
        return call.json(one.to_json()) if args.json else _detail(call, one)
    sessions = await overview.status(call.engine, all=bool(args.all), host=args.host, project=args.project)
    warn_of_stale_hosts(call)
    if args.json:
        return call.json([each.to_json() for each in sessions])
    if not sessions:
        return call.print("No sessions. Start one with af claude or af open.")
    remote = any(each.address != each.name for each in sessions)
    return render.table(call, [_row(each, with_host=remote) for each in sessions])
