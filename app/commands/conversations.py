import time

from agentfactory.app.cli import render
from agentfactory.app.cli.command import JSON, SESSION, Arg, Call, command
from agentfactory.core.config.values import parse_count
from agentfactory.core.history import messages, search
from agentfactory.core.model.session import LOCAL, qualified
from agentfactory.core.text.display import escape_controls, one_line, short_path
from agentfactory.core.text.durations import format_age


@command(
    "history",
    "Print a session's conversation",
    SESSION,
    Arg("--last", "only the last N messages", "N", parse_count),
    JSON,
    examples=["af history api --last 5", "af history api --json"],
)
async def history(call: Call) -> None:
    """Prompts, replies and tool calls, from the agent's own record. It works for finished sessions, and across
    /clear and compaction. The JSON is a list of `role` (user, assistant or tool), `text` and `at`."""
    found = await messages.history(call.engine, call.args.session, last=call.args.last)
    while call.engine.warnings:
        call.warn(f"warning: {call.engine.warnings.pop()}")
    if call.args.json:
        return call.json([each.to_json() for each in found])
    styles = {"user": ("> ", "bold"), "assistant": ("", ""), "tool": ("  ", "dim")}
    for message in found:
        margin, style = styles[message.role]
        text = "\n".join(margin + line for line in escape_controls(message.text.strip("\n")).split("\n"))
        call.write(f"{render.paint(call, text, style)}\n\n".encode(errors="replace"))
    return None if found else call.print("Nothing has been said yet.")


@command(
    "search",
    "Search all conversations, on all hosts",
    Arg("words", "a message must have all of them", times="+"),
    Arg("--limit", "at most N messages (default: 50)", "N", parse_count, 50),
    JSON,
    examples=["af search rounding tax", "af search migration --json"],
)
async def search_(call: Call) -> None:
    """Newest first. Case and accents do not count, and a word finds the longer ones that begin with it. The
    first search reads every conversation, and later ones only what is new. The JSON is a list of `session`,
    `name`, `host`, `at` and `text`."""
    found = await search.search(call.engine, " ".join(call.args.words), limit=call.args.limit)
    render.warn_of_stale_hosts(call)
    if call.args.json:
        return call.json([each.to_json() for each in found])
    rows: list[render.Row] = [
        {
            "ID": (each.session, "dim"),
            "SESSION": (qualified(each.host, each.name), "bold"),
            "AGE": format_age(time.time() - each.at),
            "TEXT": each.text,
        }
        for each in found
    ]
    return render.table(call, rows) if rows else call.print("No message has all of those words.")


@command(
    "conversations",
    "List the conversations that were begun outside af",
    Arg(
        "-C --workdir", "those of this folder (default: this one; on a host, all)", "DIR", completes="folder"
    ),
    Arg("--all", "those of every folder"),
    Arg("--host", "those on this host", "HOST", completes="host"),
    JSON,
    examples=["af conversations", "af conversations --host gpu -C '~/train'"],
)
async def conversations(call: Call) -> None:
    """The latest first, and at most 100 for each agent. af open --resume ID takes one over. The JSON is a list
    of `id`, `harness`, `title`, `at`, `work_dir` and `host`."""
    from agentfactory.core.sessions import stored

    args = call.args
    everywhere = args.all or (args.workdir is None and (args.host or LOCAL) != LOCAL)
    found = await stored.conversations(
        call.engine, None if everywhere else args.workdir or "", host=args.host
    )
    if args.json:
        return call.json([each.to_json() for each in found])
    rows: list[render.Row] = [
        {
            "ID": (each.id, "dim"),
            "HARNESS": each.harness,
            "AGE": format_age(time.time() - each.at),
            "TITLE": (one_line(each.title, 60), "bold"),
            "FOLDER": short_path(each.work_dir) if everywhere else "",
        }
        for each in found
    ]
    if rows:
        return render.table(call, rows)
    advice = "" if everywhere else " in that folder; --all lists those of every folder"
    return call.print(f"No conversation was begun outside af{advice}.")
