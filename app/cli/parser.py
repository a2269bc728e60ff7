"""From words to a command and its arguments."""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn

from agentfactory.app.cli import table
from agentfactory.app.cli.command import Arg, Command
from agentfactory.core.config.values import parse_bool
from agentfactory.core.model.errors import UsageError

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
    # af prints its own help. With a width given, argparse does not import shutil to ask for one.
    formatter = partial(argparse.HelpFormatter, width=80)
    parser = _Parser(
        f"af {name}".strip(), usage="", formatter_class=formatter, add_help=False, allow_abbrev=False
    )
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


def _flags(command: Command) -> dict[str, Arg]:
    return {name: arg for arg in (*command.args, *GLOBAL) if arg.is_flag for name in arg.names}


def takes_text(command: Command) -> bool:
    return any(arg.spelling in ("text", "prompt", "key") for arg in command.args)


def skip_flags(command: Command, words: Sequence[str], index: int = 0) -> int:
    """The index of the first word from there on that is neither one of the command's flags nor its value."""
    flags, valued = _flags(command), valued_flags(command)
    while index < len(words) and words[index].partition("=")[0] in flags:
        index += 2 if words[index] in valued else 1
    return min(index, len(words))


def _set_text_apart(command: Command, words: list[str]) -> list[str]:
    """The same words with the text last, after `--`. Flags may come before the text or after it, never in it."""
    session = skip_flags(command, words)
    start = skip_flags(command, words, session + 1)
    if (
        start == len(words)
        or words[session].startswith("--")
        or words[session] == "-h"
        or words[start] == "--"
    ):
        return words
    flags = _flags(command)
    looks_like_flag = (
        index
        for index in range(start, len(words))
        if re.fullmatch(r"--(?:\w\S*)?", words[index]) or words[index].partition("=")[0] in flags
    )
    end = next(looks_like_flag, len(words))
    advice = "quote the whole text, or put -- before it"
    if skip_flags(command, words, end) < len(words):
        raise UsageError(
            f"{words[end][:40]} could be a flag or part of the text, so nothing was sent; {advice}"
        )
    if "--force" in flags and "--force" in [word.partition("=")[0] for word in words[end:]]:
        raise UsageError(
            f"--force counts only before the text, so nothing was sent; move it there, or {advice}"
        )
    if words[-1] in valued_flags(command):
        raise UsageError(f"{words[-1]} needs a value; if it is part of the text, {advice}")
    own = [*words[:session], *words[session + 1 : start], *words[end:]]
    return [*own, "--", words[session], *words[start:end]]


def _normalise(command: Command, words: list[str]) -> tuple[list[str], list[str]]:
    """The words for argparse, and those after `--`."""
    flags = _flags(command)
    out: list[str] = []
    queue = list(reversed(words))
    while queue and (word := queue.pop()) != "--":
        name, equals, value = word.partition("=")
        arg = flags.get(name)
        if arg and not arg.metavar and equals:  # `--all=false`, as Go's flags allow
            out += _switch(name, value)
        elif arg and arg.metavar and not equals and (queue or arg.times == "?"):
            out += [word, _VERBATIM + ("" if arg.times == "?" else queue.pop())]
        else:
            out.append(word)
    return out, queue[::-1]


def parse(words: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    name, others = split_command(words)
    command = table.load(name)
    own, rest = _normalise(command, _set_text_apart(command, others) if takes_text(command) else others)
    if "-h" in own or "--help" in own:
        return parse(["help", *name.split()])
    args = _parser(command).parse_intermixed_args(
        own if command.passes_on else own + [_VERBATIM + w for w in rest]
    )
    args.rest = rest
    return command, args
