"""What can come next on a command line, for shells and for the `:` bar."""

import contextlib
import glob
import itertools
import os
from collections.abc import Iterator, Sequence

from agentfactory.app.cli import table
from agentfactory.app.cli.command import Arg, Command
from agentfactory.app.cli.parser import GLOBAL, operands_in, split_command, valued_flags
from agentfactory.core.config.loader import load_settings
from agentfactory.core.daemon_client.client import DaemonClient
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.project_store import stored_projects
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import definitions
from agentfactory.core.text.display import one_line


def _paths(typed: str, *, files: bool) -> Iterator[str]:
    start = os.path.expanduser(typed)
    for path in sorted(glob.glob(glob.escape(start) + "*"))[:500]:
        if os.path.isdir(path):
            yield f"{typed}{path.removeprefix(start)}/"
        elif files:
            yield typed + path.removeprefix(start)


async def _values(engine: Engine, arg: Arg, typed: str) -> dict[str, str]:
    match arg.completes:
        case tuple(choices):
            return dict.fromkeys(choices, "")
        case "definition":
            return {each.name: each.harness for each in await definitions.defs(engine)}
        case "harness":
            return dict.fromkeys(engine.catalog.names(), "")
        case "host":
            return dict.fromkeys(engine.by_host, "")
        case "project":
            return {each.name: "" for each in await stored_projects(engine).all()}
        case "folder" | "file":
            return dict.fromkeys(_paths(typed, files=arg.completes == "file"), "")
        case "live" | "finished" | "session":
            # Other hosts' sessions are offered as last seen: a Tab must not wait for a network.
            await engine.local.refresh()
            await engine.load(live=True)
            if arg.completes != "live":
                await engine.load(live=False)
            sessions = overview.known_sessions(engine, all=True)
            wanted = {"live": [True], "finished": [False]}.get(arg.completes, [True, False])
            return {each.address: each.label for each in sessions if each.live in wanted}
    return {}


def _expected(command: Command, words: Sequence[str]) -> Arg | None:
    """The flag or operand that the next word is a value of."""
    if words and (flag := valued_flags(command).get(words[-1])):
        return flag
    given = len(operands_in(command, words))
    operands = [arg for arg in command.args if not arg.is_flag]
    if given < len(operands):
        return operands[given]
    return operands[-1] if operands and operands[-1].times in "*+" else None


async def candidates(engine: Engine, words: Sequence[str], typed: str) -> dict[str, str]:
    """Every value that could follow `words`, with a description. The caller filters by `typed`."""
    try:
        name, others = split_command(words)
    except UsageError:
        return {sub: table.load(f"{words[-1]} {sub}").summary for sub in table.subcommands(words[-1])}
    first = name == "dashboard" and name not in words
    command = table.load(table.AGENT if first else name)
    if "--" in others:
        return {}
    arg = _expected(command, others)
    if typed.startswith("-") and not (arg and arg.is_flag):
        return {flag: arg.help for arg in (*command.args, *GLOBAL) if arg.is_flag for flag in arg.names}
    if arg:
        return await _values(engine, arg, typed)
    if not first and name != "help":
        return {}
    agents = {
        binary: f"start {each}"
        for each in engine.catalog.names()
        if (binary := engine.catalog.get(each).binary)
    }
    agents |= {each.name: f"start {each.harness}" for each in await definitions.defs(engine)}
    words = [each.split()[0] for each in table.MODULES if each != table.AGENT]
    return agents | {word: ", ".join(table.subcommands(word)) or table.load(word).summary for word in words}


async def complete_for_shell(line: list[str]) -> str:
    *words, typed = line or [""]
    flags = dict(itertools.pairwise(words))
    with contextlib.suppress(AfError):
        settings, _ = load_settings(socket=flags.get("--socket"), data_dir=flags.get("--data-dir"))
        async with Engine(settings, background=DaemonClient(settings)) as engine:
            found = await candidates(engine, words, typed)
        return "".join(
            f"{value}\t{one_line(about)}\n"
            for value, about in found.items()
            if value.startswith(typed) and value.isprintable()
        )
    return ""
