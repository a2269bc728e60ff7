"""The `sh` scripts that do the work on a host, and the boundary between them and Python.

A script declares that boundary in its opening comment:

    # Uses: input/ticket               the scripts that come before it
    # Inputs: width height press()     the variables and functions that the caller must give
    # Replies: pressed dead            the words that its output may begin with

It also has the inputs and replies of the scripts that it uses. Its first line of output is
`WORD [DETAIL]`, from `reply` or `begin_reply`.
"""

import os
import re
import shlex
from functools import cache
from typing import NamedTuple

_CORE = os.path.dirname(os.path.dirname(__file__))

Value = str | int | float | bool


class Reply(NamedTuple):
    word: str
    detail: str
    body: bytes  # what follows the first line

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


class Script(NamedTuple):
    name: str
    variables: frozenset[str]
    functions: frozenset[str]
    replies: frozenset[str]
    source: str  # after that of the scripts which it uses

    def without(self, *variables: str) -> "Script":
        """For a script that is staged on a host, where whatever runs it sets these variables."""
        return self._replace(variables=self.variables - set(variables))

    def compose(self, values: dict[str, Value], *, comments: bool = False) -> str:
        """The text to run. The value of a function is its body, which is code and is not quoted."""
        if wrong := values.keys() ^ (self.variables | self.functions):
            raise TypeError(
                f"the inputs given to {self.name} differ from its own: {', '.join(sorted(wrong))}"
            )
        functions = "".join(f"{name}() {{\n{values[name] or ':'}\n}}\n" for name in sorted(self.functions))
        variables = assign(**{name: value for name, value in values.items() if name in self.variables})
        return variables + functions + (self.source if comments else _without_comments(self.source))


@cache
def _without_comments(source: str) -> str:
    return re.sub(r"(?m)^\s*#.*\n", "", source)


def _declared(source: str, heading: str) -> list[str]:
    return " ".join(re.findall(rf"(?m)^# {heading}:(.*)", source)).split()


def _sources(name: str) -> dict[str, str]:
    with open(os.path.join(_CORE, f"{name}.sh"), encoding="utf-8") as file:
        source = file.read()
    earlier = {each: text for used in _declared(source, "Uses") for each, text in _sources(used).items()}
    return earlier | {name: source}


@cache
def load(name: str) -> Script:
    """`name` is a path without `.sh`, from `core` unless it is absolute."""
    source = "".join(_sources(name).values())
    inputs = _declared(source, "Inputs")
    return Script(
        name,
        variables=frozenset(each for each in inputs if not each.endswith("()")),
        functions=frozenset(each.removesuffix("()") for each in inputs if each.endswith("()")),
        replies=frozenset(_declared(source, "Replies")),
        source=source,
    )


def assign(**values: Value) -> str:
    """Shell assignments. True is `1` and False is empty, so `[ "$flag" ]` tests one."""

    def word(value: Value) -> str:
        if isinstance(value, bool):
            return "1" if value else ""
        return f"{value:.3f}" if isinstance(value, float) else shlex.quote(str(value))

    return "".join(f"{name}={word(value)}\n" for name, value in values.items())


def write(path: str, text: str) -> str:
    """A command that writes a file. `printf` is built into the shell, so the text never shows in `ps`."""
    return f"printf %s {shlex.quote(text)} >{shlex.quote(path)}"
