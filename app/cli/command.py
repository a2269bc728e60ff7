"""How a command is declared. One declaration feeds the CLI, the `:` bar, completion and the reference page."""

from argparse import Namespace
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.hosts.base import Prompter
from agentfactory.core.model.errors import UsageError
from agentfactory.core.text.display import escape_controls, one_line

Names = Literal["live", "finished", "session", "definition", "harness", "host", "project", "folder", "file"]


class Arg(NamedTuple):
    """A flag (`-n --lines`) or an operand (`session`). A flag with no `metavar` is a switch."""

    spelling: str
    help: str
    metavar: str = ""
    parse: Callable[[str], Any] = str  # raises ValueError
    default: Any = None
    times: Literal["1", "?", "*", "+"] = "1"  # for a flag, `*` repeats and `?` makes `=VALUE` optional
    completes: Names | tuple[str, ...] | None = None

    @property
    def is_flag(self) -> bool:
        return self.spelling.startswith("-")

    @property
    def names(self) -> list[str]:
        return self.spelling.split()


JSON = Arg("--json", "print JSON")
QUIET = Arg("-q --quiet", "print less")
LIVE = Arg("session", "a session's id or name", completes="live")
SESSION = Arg("session", "a session's id or name", completes="session")
HOST = Arg("--host", "only this host's", "HOST", completes="host")
PROJECT = Arg("--project", "only this project's", "PROJECT", completes="project")


def warning_line(message: str) -> bytes:
    return f"af: {one_line(message, 2000)}\n".encode(errors="replace")


def _no_input(limit: int) -> str:
    raise UsageError("there is no standard input here; give the text itself")


class Call:
    """One run of a command: its arguments, and where its output goes."""

    engine: Engine

    def __init__(
        self,
        args: Namespace,
        write: Callable[[bytes], object],
        warn: Callable[[str], object],
        *,
        colour: bool = False,
        width: int | None = None,
        read_input: Callable[[int], str] = _no_input,
        prompter: Prompter | None = None,
    ) -> None:
        self.args = args
        self.write = write
        self.warn = warn
        self.colour = colour
        self.width = width  # None when the output is not a screen, and must not be cut
        self.read_input = read_input
        self.prompter = prompter
        self.was_secret = False  # the command found that its text must not be kept in any history

    def print(self, text: str) -> None:
        self.write(escape_controls(text).encode() + b"\n")

    def say(self, text: str) -> None:
        """What `-q` leaves out."""
        if not getattr(self.args, "quiet", False):
            self.print(text)

    def json(self, value: object) -> None:
        text = msgspec.json.format(msgspec.json.encode(value))
        if b"\xc2" in text or b"\x7f" in text:  # JSON lets these control codes through
            codes = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}
            text = text.decode().translate(codes).encode()
        self.write(text + b"\n")

    def text(self, words: Sequence[str], limit: int) -> str:
        """The words joined, or standard input for a lone `-`."""
        return self.read_input(limit).removesuffix("\n") if list(words) == ["-"] else " ".join(words)


Handler = Callable[[Call], Awaitable[int | None]]


class Command(NamedTuple):
    name: str
    summary: str
    run: Handler
    args: Sequence[Arg]
    examples: Sequence[str]
    details: str
    needs_engine: bool
    passes_on: bool  # what follows `--` is for the agent, in `args.rest`
    destructive: bool  # the workspace asks first
    only_lists: bool  # it only lists sessions, so the background process may answer it
    frees_room: bool  # it has to work on a full disk
    unfit_for_bar: Callable[[Namespace], str]  # what to use instead, or "" if the `:` bar may run it


def command(
    name: str,
    summary: str,
    *args: Arg,
    examples: Sequence[str] = (),
    needs_engine: bool = True,
    passes_on: bool = False,
    destructive: bool = False,
    only_lists: bool = False,
    frees_room: bool = False,
    unfit_for_bar: Callable[[Namespace], str] = lambda _: "",
) -> Callable[[Handler], Command]:
    """The handler's docstring is the longer help."""

    def declare(run: Handler) -> Command:
        details = "\n".join(line.strip() for line in (run.__doc__ or "").strip().splitlines())
        return Command(
            name,
            summary,
            run,
            args,
            examples,
            details,
            needs_engine,
            passes_on,
            destructive,
            only_lists,
            frees_room,
            unfit_for_bar,
        )

    return declare
