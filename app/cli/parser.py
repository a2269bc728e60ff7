"""From words to a command and its arguments."""

import argparse
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NoReturn

from agentfactory.app.cli import table
from agentfactory.app.cli.command import Arg, Command
from agentfactory.core.config.values import parse_bool
from agentfactory.core.errors import UsageError

GLOBAL = (
    Arg("--socket", "the tmux socket (default: af)", "NAME"),
    Arg("--data-dir", "the data folder", "DIR", completes="folder"),
)
_VALUED_BEFORE_AGENT = ("--socket", "--data-dir", "-C", "--workdir", "--name", "--host")
_VERBATIM = "\0"  # marks a word that is never a flag; no real argument can hold it


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.replace(_VERBATIM, '')}; see {self.prog} --help")


def _converter(arg: Arg) -> Callable[[str], Any]:
    def convert(word: str) -> Any:
        try:
            return arg.parse(word.removeprefix(_VERBATIM))
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _parser(command: Command) -> _Parser:
    name = "" if command.name == table.AGENT else command.name
    parser = _Parser(f"af {name}".strip(), usage="", add_help=False, allow_abbrev=False)
    for arg in (*command.args, *GLOBAL):
        if not arg.is_flag:
            count = None if arg.times == "1" else arg.times
            default = [] if count == "*" else arg.default
            parser.add_argument(
                arg.spelling, nargs=count, type=_converter(arg), default=default, metavar=arg.spelling.upper()
            )
        elif arg.metavar:
            action = "append" if arg.times == "*" else "store"
            parser.add_argument(*arg.names, action=action, type=_converter(arg), default=arg.default)
        else:
            parser.add_argument(*arg.names, action="store_true", default=None)
    return parser


def split_command(words: Sequence[str]) -> tuple[str, list[str]]:
    """The command's name and the other words. No command is the workspace; an unknown one is an agent."""
    index = 0
    while index < len(words) and words[index].startswith("-") and words[index] != "--":
        index += 2 if words[index] in _VALUED_BEFORE_AGENT else 1
    before, rest = list(words[:index]), list(words[index:])
    if not rest:
        asked = {"-h": "help", "--help": "help", "--version": "version", "-v": "version"}
        name = next((asked[word] for word in before if word in asked), "dashboard")
        return name, [word for word in before if word not in asked]
    for size in (2, 1):
        if (name := " ".join(rest[:size])) in table.MODULES and name != table.AGENT:
            return name, before + rest[size:]
    if choices := table.subcommands(rest[0]):
        if rest[1:] in (["-h"], ["--help"]):
            return "help", rest[:1]
        raise UsageError(f"af {rest[0]} needs one of {', '.join(choices)}")
    if rest == ["--"]:
        raise UsageError("name an agent, as in af claude")
    return table.AGENT, before + (rest if rest[0] == "--" else ["--", *rest])


def valued_flags(command: Command) -> dict[str, Arg]:
    """The flags that take the next word, by each of their names."""
    valued = [arg for arg in (*command.args, *GLOBAL) if arg.metavar and arg.times != "?"]
    return {name: arg for arg in valued for name in arg.names}


def operands_in(command: Command, words: Sequence[str]) -> list[str]:
    """For a line that may be unfinished: the words that are neither flags nor their values."""
    valued = valued_flags(command)
    return [
        word for before, word in pairwise(["", *words]) if not word.startswith("-") and before not in valued
    ]


def _switch(name: str, value: str) -> list[str]:
    try:
        return [name] if parse_bool(value) else []
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None


def _normalise(command: Command, words: list[str]) -> tuple[list[str], list[str]]:
    """The words for argparse, and those after `--`."""
    flags = {name: arg for arg in (*command.args, *GLOBAL) if arg.is_flag for name in arg.names}
    takes_text = any(arg.spelling in ("text", "prompt", "key") for arg in command.args)
    out: list[str] = []
    queue = list(reversed(words))
    while queue and (word := queue.pop()) != "--":
        name, equals, value = word.partition("=")
        arg = flags.get(name)
        if arg and not arg.metavar and equals:  # `--all=false`, as Go's flags allow
            out += _switch(name, value)
        elif arg and arg.metavar and not equals and (queue or arg.times == "?"):
            out += [word, _VERBATIM + ("" if arg.times == "?" else queue.pop())]
        elif takes_text and not arg and not word.startswith("--") and word != "-h":
            out.append(_VERBATIM + word)
        else:
            out.append(word)
    return out, queue[::-1]


def parse(words: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    name, others = split_command(words)
    command = table.load(name)
    own, rest = _normalise(command, others)
    if "-h" in own or "--help" in own:
        return parse(["help", *name.split()])
    args = _parser(command).parse_intermixed_args(
        own if command.passes_on else own + [_VERBATIM + w for w in rest]
    )
    args.rest = rest
    return command, args
