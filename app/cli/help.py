"""Help, made from the declarations."""

import textwrap

from agentfactory.app.cli import table
from agentfactory.app.cli.command import Arg, Command
from agentfactory.app.cli.parser import GLOBAL
from agentfactory.core.text.display import joined

_WIDTH = 100
_INTRODUCTION = """\
af runs many coding agents at once, and tells you which of them need you.

  af            open the workspace
  af claude     attach to Claude Code in this folder, starting it if need be
  af demo       try the workspace on scripted agents
"""
_CLOSING = """
af COMMAND --help has the flags and examples. --socket NAME and --data-dir DIR go with any command.
Exit codes: 0 worked, 1 failed, 2 wrong call, 3 not found, 4 environment, 5 timeout."""


def spell(arg: Arg) -> str:
    if not arg.is_flag:
        return arg.spelling.upper()
    names = ", ".join(arg.names)
    return f"{names}[={arg.metavar}]" if arg.times == "?" else f"{names} {arg.metavar}".rstrip()


def usage(command: Command) -> str:
    if command.name == table.AGENT:
        return "af [FLAGS] AGENT [ARGS…]"
    shapes = {"1": "{}", "?": "[{}]", "*": "[{}…]", "+": "{}…"}
    operands = [shapes[arg.times].format(spell(arg)) for arg in command.args if not arg.is_flag]
    flags = "[FLAGS]" if any(arg.is_flag for arg in command.args) else ""
    return joined(
        "af", command.name, *operands, flags, "[-- ARGS…]" if command.passes_on else "", between=" "
    )


def _columns(rows: list[tuple[str, str]], width: int = 0) -> str:
    width = (width or max(len(left) for left, _ in rows)) + 4
    return "\n".join(
        textwrap.fill(right, _WIDTH, initial_indent=f"  {left}".ljust(width), subsequent_indent=" " * width)
        for left, right in rows
    )


def summaries(names: list[str]) -> str:
    return _columns([(name, table.load(name).summary) for name in names], max(map(len, table.MODULES)))


def overview() -> str:
    groups = [
        f"{heading}\n{summaries([name for names in modules.values() for name in names])}\n"
        for heading, modules in table.GROUPS.items()
    ]
    return "\n".join([_INTRODUCTION, *groups]).rstrip() + "\n" + _CLOSING


def manual(command: Command) -> str:
    parts = [f"Usage: {usage(command)}", f"{command.summary}."]
    parts += [textwrap.fill(paragraph, _WIDTH) for paragraph in command.details.split("\n\n") if paragraph]
    parts.append(_columns([(spell(arg), arg.help) for arg in (*command.args, *GLOBAL)]))
    if command.examples:
        parts.append("Examples:\n" + "\n".join(f"  {example}" for example in command.examples))
    return "\n\n".join(parts)
