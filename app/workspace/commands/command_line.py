"""From a typed line to a command and its target."""

import io
import re
import shlex
from argparse import Namespace
from itertools import pairwise
from typing import NamedTuple

from agentfactory.app.cli import parser, table
from agentfactory.app.cli.command import Command
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model.errors import UsageError
from agentfactory.core.model.session import Session

LONGEST_LINE = 32_000  # the time to split a line grows with the square of its length
_SESSION_NAMES = ("live", "finished", "session")
_TEXT_COMMANDS = ("send", "ask")


class Invocation(NamedTuple):
    command: Command
    args: Namespace
    line: str  # for display: the default target is filled in, and prompt text and `-e` values are left out

    @property
    def has_text(self) -> bool:
        return self.command.name in _TEXT_COMMANDS


def _split(line: str) -> tuple[list[str], list[int], str]:
    """Splits the line as a shell would. Returns the words, their offsets, and any error that stopped the split."""
    if len(line) > LONGEST_LINE:
        raise UsageError(
            f"the line is over {LONGEST_LINE:,} characters; write a long prompt in the prompt box"
        )
    stream = io.StringIO(line)
    lexer = shlex.shlex(stream, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words, starts, problem = [], [0], ""
    try:
        for word in lexer:
            words.append(word)
            starts.append(stream.tell())
    except ValueError as error:
        problem = f"{str(error).lower()}; quote it as you would in a shell"
    skipped = int(words[:1] == ["af"])
    return words[skipped:], starts[skipped:], problem


def words_of(line: str) -> list[str]:
    words, _, problem = _split(line)
    if problem:
        raise UsageError(problem)
    return words


def _join(words: list[str]) -> str:
    return " ".join(word if re.fullmatch(r"""[^\s'"\\]+""", word) else shlex.quote(word) for word in words)


def _without_values(words: list[str]) -> list[str]:
    """Each `-e NAME=VALUE` keeps only its name, so that running it again asks for the value."""
    return [
        word.partition("=")[0]
        if re.fullmatch(r"-q*e|--env", before)
        else re.sub(r"(?s)\A((?:-q*e=?|--env=)[^=]+)=.*", r"\1", word)
        for before, word in pairwise(["", *words])
    ]


def for_history(line: str) -> str:
    """The line without its `-e` values, which may be secrets."""
    words, _, _ = _split(line[:LONGEST_LINE])
    kept = _without_values(words)
    return line if kept == words or words[0] in _TEXT_COMMANDS else _join(kept)


def _text(rest: str) -> str:
    """The prompt as it was typed. Quotes are removed only if they enclose all of it."""
    words, _, problem = _split(rest)
    return words[0] if rest.startswith(("'", '"')) and len(words) == 1 and not problem else rest


def _with_text(line: str, selected: Session | None, known: set[str]) -> tuple[list[str], list[str]]:
    """Splits a `send` or `ask` line into the words to parse and the words to show.

    Flags come before the session. Everything after it is the prompt, including quotes and dashes.
    """
    words, starts, _ = _split(line)
    at = parser.skip_flags(table.load(words[0]), words, 1)
    head, named = words[:at], words[at] if at < len(words) else None
    if named in ("-h", "--help"):
        return [*head, named], [*head, named]
    if named is not None and (not selected or named.rpartition(":")[2] in known):
        reference, address, rest = named, named, line[starts[at + 1] :]
    elif selected:
        reference, address, rest = selected.reference, selected.address, line[starts[at] :]
    else:
        return head, head
    return [*head, "--", reference, *([_text(rest.strip())] if rest.strip() else [])], [*head, address]


def _with_target(words: list[str], selected: Session | None, known: set[str]) -> tuple[list[str], list[str]]:
    name, others = parser.split_command(words)
    operands = [arg for arg in table.load(name).args if not arg.is_flag]
    if selected and operands and operands[0].completes in _SESSION_NAMES and name not in ("status", "help"):
        named = next(iter(parser.operands_in(table.load(name), others)), None)
        # If the command takes more operands, a first word that names no session is one of those.
        missing = named is None or (len(operands) > 1 and named.rpartition(":")[2] not in known)
        if missing and not {"--all", "--screen"} & {word.partition("=")[0] for word in others}:
            return [*name.split(), selected.reference, *others], [*name.split(), selected.address, *others]
    return words, words


def parse(line: str, selected: Session | None, known: set[str]) -> Invocation:
    """Parses a line. A command that needs a session and names none of the `known` ones gets the selected one."""
    if next(iter(_split(line)[0]), "") in _TEXT_COMMANDS:
        words, shown = _with_text(line, selected, known)
    else:
        words, shown = _with_target(words_of(line), selected, known)
    command, args = parser.parse(words)
    if instead := command.unfit_for_bar(args):
        raise UsageError(instead)
    if args.socket or args.data_dir:
        raise UsageError("--socket and --data-dir need a workspace of their own; quit, and give them to af")
    return Invocation(command, args, _join(_without_values(shown)))


async def pin_targets(engine: Engine, invocation: Invocation) -> list[Session]:
    """Replaces session names with ids, so that a rename during the confirmation cannot change the target."""
    given = getattr(invocation.args, "session", None)
    if not given:
        return []
    references = [given] if isinstance(given, str) else given
    sessions = [(await find(engine, each, stale_ok=True)).session for each in references]
    ids = [each.reference for each in sessions]
    invocation.args.session = ids[0] if isinstance(given, str) else ids
    return sessions
