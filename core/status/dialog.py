"""Reads the question and the options out of a dialog's text."""

import re

from agentfactory.core.model import Question

_FRAME = " │┃║|╭╮╰╯─━╌═"
_OPTION = r"([❯›●>▸→])?\s*(\d{1,2})[.)]\s+(.+)"


def read_dialog(region: str) -> tuple[Question, int | None, bool]:
    """The question, the index of the option under the cursor, and whether digits pick options."""
    lines = [line for raw in region.split("\n") if (line := raw.strip(_FRAME))]
    options: list[str] = []
    start, selected = len(lines), None
    for index, line in enumerate(lines):
        if not (option := re.fullmatch(_OPTION, line)):
            continue
        if option[2] == "1":
            start, options, selected = index, [], None
        if int(option[2]) == len(options) + 1:
            selected = len(options) if option[1] else selected
            options.append(option[3])
    return Question("\n".join(lines[:start]), tuple(options)), selected, bool(options)
