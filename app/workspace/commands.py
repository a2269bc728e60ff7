"""The real commands, as the `:` bar reads, completes and runs them."""

import re
import shlex
from argparse import Namespace
from typing import NamedTuple

import anyio

from agentfactory.app.cli import completion, parser, table
from agentfactory.app.cli.command import Call, Command
from agentfactory.app.workspace.views.view import describe
from agentfactory.core.errors import AfError, UsageError, sole_error
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Session

TIME_LIMIT = 30
OUTPUT_LIMIT = 1 << 20
LONGEST_LINE = 32_000  # splitting one takes time with the square of its length
_LONGEST_WORD = 1024  # that is completed
_SESSION_NAMES = ("live", "finished", "session")


class Order(NamedTuple):
    command: Command
    args: Namespace
    line: str  # as the user would say it, with the default target filled in


def _words(line: str) -> list[str]:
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
    words = _words(line)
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


class Output:
    """What a command has written so far."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.problems: list[str] = []
        self.code = 0

    def write(self, data: bytes) -> None:
        self.data += data[: OUTPUT_LIMIT + 1 - len(self.data)]
        if len(self.data) > OUTPUT_LIMIT:
            raise AfError("stopped at 1 MB of output; run it in a shell for the rest")

    def fail(self, error: BaseException) -> None:
        self.problems.append(describe(error))
        self.code = getattr(error, "exit_code", 1)

    @property
    def text(self) -> str:
        return self.data[:OUTPUT_LIMIT].decode(errors="replace")


async def run(engine: Engine, order: Order, output: Output, width: int) -> None:
    call = Call(order.args, output.write, output.problems.append, width=width)
    call.engine = engine
    try:
        with anyio.move_on_after(TIME_LIMIT) as limit:
            output.code = await order.command.run(call) or 0
        if limit.cancelled_caught:
            raise AfError(f"stopped after {TIME_LIMIT} s; run it in a shell to wait longer")
    except Exception as raised:
        output.fail(sole_error(raised))


def rank(typed: str, candidates: dict[str, str]) -> dict[str, str]:
    """Those that hold the typed letters in order: prefixes first, then the tightest."""
    pattern = re.compile("".join(f"[^{char}]*+{char}" for char in map(re.escape, typed.casefold())))

    def score(value: str) -> tuple[bool, bool]:
        return not value.startswith(typed), typed.casefold() not in value.casefold()

    found = [value for value in candidates if pattern.match(value.casefold())]
    return {
        value: candidates[value] for value in sorted(found, key=lambda value: (value != typed, score(value)))
    }


async def complete(engine: Engine, line: str) -> tuple[str, dict[str, str]]:
    """The line without its last word, and what that word could be."""
    head, space, typed = line.rpartition(" ")
    if len(typed) > _LONGEST_WORD:
        return line, {}
    try:
        words = _words(head)
        found = await completion.candidates(engine, words, typed)
    except AfError:
        return line, {}
    if not words:
        barred = ("dashboard", "demo", "attach", "mcp")
        commands = {name.split()[0] for name in table.MODULES}
        found = {name: about for name, about in found.items() if name in commands and name not in barred}
    return head + space, rank(typed, found)
