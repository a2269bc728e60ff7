"""Where each command is declared. A run imports only the module that it needs."""

import importlib

from agentfactory.app.cli.command import Command

AGENT = "AGENT"  # stands for any first word that is not a command

# Heading, then each module of `app.commands` with its commands.
GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "Start": {"terminal": ("dashboard", "demo", AGENT, "attach"), "open": ("open", "fork")},
    "Look": {
        "status": ("status",),
        "output": ("peek", "logs"),
        "conversations": ("history", "search", "conversations"),
        "usage": ("usage",),
        "triage": ("inbox", "dismiss", "answer", "explain"),
    },
    "Drive": {"input": ("send", "key", "interrupt", "rename"), "wait": ("signal", "wait")},
    "End": {"end": ("close", "kill", "rm", "prune")},
    "Work": {"changes": ("diff",), "restore": ("resume", "restore")},
    "Teams": {
        "turns": ("ask", "result", "turns", "cancel"),
        "projects": ("project create", "project list", "project switch", "project close"),
        "mcp": ("mcp", "skill"),
    },
    "Hosts": {
        "hosts": ("host add", "host list", "host rm", "forward"),
        "notify": ("notify test",),
        "background": ("background status", "background stop"),
    },
    "Definitions": {"definitions": ("define", "defs", "rm-def")},
    "Set-up": {"setup": ("doctor", "completion", "version", "help")},
}
MODULES = {name: module for group in GROUPS.values() for module, names in group.items() for name in names}


def load(name: str) -> Command:
    module = importlib.import_module(f"agentfactory.app.commands.{MODULES[name]}")
    return next(each for each in vars(module).values() if isinstance(each, Command) and each.name == name)


def subcommands(word: str) -> list[str]:
    """`add`, `list` and `rm` for `host`."""
    return [name.partition(" ")[2] for name in MODULES if name.startswith(f"{word} ")]
