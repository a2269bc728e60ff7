import msgspec

from agentfactory.app.cli import render
from agentfactory.app.cli.command import HOST, JSON, Call, command
from agentfactory.core.alerts import trial


@command(
    "notify test",
    "Post a test to notify.url from each host",
    HOST._replace(help="only from this host"),
    JSON,
    examples=["af notify test"],
)
async def test(call: Call) -> int:
    """Each host posts with its own curl, this machine included. The exit code is 1 if any could not."""
    trials = await trial.try_url(call.engine, call.args.host)
    if call.args.json:
        call.json(msgspec.to_builtins(trials))
    else:
        rows: list[render.Row] = [
            {
                "HOST": (each.host, "bold"),
                "RESULT": ("posted", "green") if each.posted else (each.problem, "red"),
            }
            for each in trials
        ]
        render.table(call, rows)
    return int(not all(each.posted for each in trials))
