"""Completion of the last word in the command bar."""

import re

from agentfactory.app.cli import completion, table
from agentfactory.app.workspace.commands.command_line import words_of
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError

_LONGEST_WORD = 1024  # longer words get no completions


def rank(typed: str, candidates: dict[str, str]) -> dict[str, str]:
    """The candidates that contain the typed letters in order: an exact match, prefixes, substrings, then the rest."""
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
        words = words_of(head)
        found = await completion.candidates(engine, words, typed)
    except AfError:
        return line, {}
    if not words:
        barred = ("dashboard", "demo", "attach", "mcp")
        commands = {name.split()[0] for name in table.MODULES}
        found = {name: about for name, about in found.items() if name in commands and name not in barred}
    return head + space, rank(typed, found)
