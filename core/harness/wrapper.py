"""A command of the user's that takes the place of a harness's program, and is given all of its arguments."""

import re
from collections.abc import Collection

from agentfactory.core.harness.schema import Harness

_WORD = r"""(?:[^\s'"\\;&|()<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""
_PLAIN_WORD = r"[\w./+@-]+"
_ASSIGNMENT = rf"(?s)[A-Za-z_]\w*=(?:{_WORD})?"
# With no `binary`, only options may follow the first word: in `npx acme` or `sh x.sh` it is not the program.
_LEADING_PROGRAM = rf"\s*({_PLAIN_WORD})(?:\s+-|\s*(?:$|\{{\{{-?\s*(?:if\b|\.Args\b)))"


def _places(command: str, program: str) -> list[re.Match[str]]:
    """Each place where the program is run, or else the first where it is handed to another, such as `sh`."""
    run, named, at_start = [], [], True
    for word in re.finditer(rf"(?s){_WORD}|([;&|(\n])", command):
        if program in (word[0], word[0].rpartition("/")[2]) and "=" not in word[0]:
            if at_start:
                run.append(word)
            elif word[0] == program:
                named.append(word)
        at_start = bool(word[1] or (at_start and (word[0] == "exec" or re.fullmatch(_ASSIGNMENT, word[0]))))
    return run or named[:1]


def wrap(harness: Harness, command: str, wrapper: str, script: str) -> str | None:
    """The harness's rendered command with the wrapper for its program, or None if that cannot be told.

    Where only one word will do, a longer wrapper is replaced by `script`, which is the word that runs it.
    """
    leading = re.match(_LEADING_PROGRAM, harness.command)
    places = _places(command, harness.binary) if harness.binary else []
    places = places or (_places(command, leading[1]) if leading else [])
    for place in reversed(places):
        fits = place.start() == 0 or re.fullmatch(_PLAIN_WORD, wrapper)
        command = command[: place.start()] + (wrapper if fits else script) + command[place.end() :]
    return command if places else None


def _assignments(wrapper: str) -> tuple[list[str], str]:
    """The `NAME=VALUE` words that it begins with, as they are written, and the rest."""
    words, rest = [], wrapper.strip()
    while found := re.match(rf"{_ASSIGNMENT}[ \t]+(?=[^\s;&|])", rest):
        words.append(found[0].rstrip())
        rest = rest[found.end() :]
    return words, rest


def lift(wrapper: str, names: Collection[str]) -> tuple[list[str], str]:
    """Takes out the leading assignments to these variables, unless their values need more than HOME."""
    words, rest = _assignments(wrapper)
    lifted = [
        word
        for word in words
        if word.partition("=")[0] in names and not re.search(r"`|\$(?!HOME\b|\{HOME\})", word)
    ]
    return lifted, " ".join([*(word for word in words if word not in lifted), rest])


def program(wrapper: str) -> str:
    """What it runs first, where that can be told without running it."""
    words, rest = _assignments(wrapper)
    found = re.match(rf"((?:~/)?{_PLAIN_WORD})(?:\s|$)", rest)
    return found[1] if found and not any(word.startswith("PATH=") for word in words) else ""
