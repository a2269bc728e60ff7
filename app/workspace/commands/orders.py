"""From a typed line to a command and its target."""

import shlex
from argparse import Namespace
from typing import NamedTuple

from agentfactory.app.cli import parser, table
from agentfactory.app.cli.command import Command
from agentfactory.core.errors import UsageError
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Session

LONGEST_LINE = 32_000  # splitting one takes time with the square of its length
_SESSION_NAMES = ("live", "finished", "session")


class Order(NamedTuple):
    command: Command
    args: Namespace
    line: str  # as the user would say it, with the default target filled in


def words_of(line: str) -> list[str]:
    if len(line) > LONGEST_LINE:
        raise UsageError(
            f"the line is over {LONGEST_LINE:,} characters; write a long prompt in the prompt box"
        )
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"{str(error).lower()}; quote it as you would in a shell") from None
    return words[1:] if words[:1] == ["af"] else words


def read(line: str, selected: Session | None, known: set[str]) -> Order:
    """The selected session is the target of a command that needs one and names none of the `known`."""
    words = words_of(line)
    name, others = parser.split_command(words)
    operands = [arg for arg in table.load(name).args if not arg.is_flag]
    spoken = words
    if selected and operands and operands[0].completes in _SESSION_NAMES and name not in ("status", "help"):
        named = next(iter(parser.operands_in(table.load(name), others)), None)
        # After the session comes free text, so a first word that names no session begins that text.
        missing = named is None or (len(operands) > 1 and named.rpartition(":")[2] not in known)
        if missing and not {"--all", "--screen"} & {word.partition("=")[0] for word in others}:
            words = [*name.split(), selected.reference, *others]
            spoken = [*name.split(), selected.address, *others]
    command, args = parser.parse(words)
    if instead := command.unfit_for_bar(args):
        raise UsageError(instead)
    if args.socket or args.data_dir:
        raise UsageError("--socket and --data-dir need a workspace of their own; quit, and give them to af")
    return Order(command, args, " ".join(word if " " not in word else shlex.quote(word) for word in spoken))


async def pin_targets(engine: Engine, order: Order) -> list[Session]:
    """Turns names into ids, so that a command that waits for a yes acts on what the question named."""
    given = getattr(order.args, "session", None)
    if not given:
        return []
    references = [given] if isinstance(given, str) else given
    sessions = [(await find(engine, each, stale_ok=True)).session for each in references]
    ids = [each.reference for each in sessions]
    order.args.session = ids[0] if isinstance(given, str) else ids
    return sessions
