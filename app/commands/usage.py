from agentfactory.app.cli import render
from agentfactory.app.cli.command import HOST, JSON, PROJECT, Arg, Call, command
from agentfactory.core.model.session import qualified
from agentfactory.core.status.meters import format_tokens
from agentfactory.core.usage import report
from agentfactory.core.usage.report import Usage

_MARKS = {"~": "~ estimated from list prices", "+": "+ and more, for models with no known price"}


def _cost(row: Usage) -> str:
    if row.known_cost is None:
        return "-"
    dollars = f"{row.known_cost:,.{4 if 0 < row.known_cost < 0.01 else 2}f}"
    return f"{'~' * row.estimated}${dollars}{'+' * (row.cost is None)}"


def _labels(row: Usage) -> dict[str, render.Cell]:
    if row.by == "session":
        return {
            "ID": (row.session or "", "dim"),
            "SESSION": (qualified(row.host or "", row.name or ""), "bold"),
        }
    return {row.by.upper(): (row.day or row.project or "(none)", "bold")}


def _figures(row: Usage) -> dict[str, render.Cell]:
    tokens = {
        "INPUT": row.input_tokens,
        "OUTPUT": row.output_tokens,
        "CACHE READ": row.cache_read_tokens,
        "CACHE WRITE": row.cache_write_tokens,
    }
    counts = {title: "" if count is None else format_tokens(count) for title, count in tokens.items()}
    return {"COST": _cost(row), **counts, "MODEL": row.model or ""}


@command(
    "usage",
    "Show the tokens that sessions have used, and their cost",
    Arg(
        "--by",
        "sum by session (the default), day or project",
        "WHAT",
        str,
        "session",
        completes=report.GROUPINGS,
    ),
    HOST,
    PROJECT,
    JSON,
    examples=["af usage", "af usage --by day --json"],
)
async def usage(call: Call) -> None:
    """Finished sessions and subagents are included, and what a fork has copied counts once. A cost is in dollars:
    the agent's own figure, or else an estimate from list prices, marked `~`. The JSON is a list of `session`,
    `name`, `host`, `project`, `model`, `input_tokens`, `output_tokens`, `cache_read_tokens`, `cache_write_tokens`,
    `cost`, `known_cost` and `estimated`. What is not known is null."""
    args = call.args
    found = await report.usage(call.engine, by=args.by, host=args.host, project=args.project)
    render.warn_of_stale_hosts(call)
    if args.json:
        return call.json([each.to_json() for each in found])
    if not found:
        return call.print("Nothing has been used yet.")
    rows = [_labels(each) | _figures(each) for each in found]
    if len(rows) > 1:
        rows.append({next(iter(rows[0])): ("total", "bold")} | _figures(report.total(found)))
    render.table(call, rows)
    notes = [note for mark, note in _MARKS.items() if any(mark in row["COST"] for row in rows)]
    return call.print("; ".join(notes)) if notes else None
