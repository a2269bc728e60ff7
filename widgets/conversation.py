"""A conversation's messages as rows."""

import re
import time
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

from agentfactory.core.text.display import counted, one_line
from agentfactory.widgets.markdown import markdown_rows
from agentfactory.widgets.spans import Spans, justify, truncate, width_of, wrap

_FOLDED_DIFF = 12  # rows
_RUN_END = 3  # calls
_FILE_HEADER = re.compile(r"\n--- (?P<old>.+)\n\+\+\+ (?P<new>.+)")
_WHOLE_FILE = "@@ the whole file @@"
_DIFF_ROLES = {"+": "green", "-": "red", "@": "muted"}


class Message(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def at(self) -> float: ...


class Layout(NamedTuple):
    rows: list[Spans]
    prompts: list[int]  # the row at which each turn begins


def _prompt(message: Message, width: int) -> list[Spans]:
    clock = time.strftime(" %b %d %H:%M ", time.localtime(message.at))
    rows = wrap(message.text.strip(), width - len(clock) - 3)
    return [
        justify(
            [("  " if index else "> ", "bold accent"), (row, "bold")],
            [] if index else [(clock, "muted")],
            width,
            "on raised",
        )
        for index, row in enumerate(rows)
    ]


def _is_edit(message: Message) -> bool:
    return message.role == "tool" and message.text.startswith("Edit ") and "\n" in message.text


def _call(text: str, width: int, *, unfolded: bool) -> list[Spans]:
    if unfolded:
        return [
            (("    " if index else "  ▾ ", "muted"), (row, "muted"))
            for index, row in enumerate(wrap(text, width - 4))
        ]
    folded = one_line(text.replace("\n", " ⏎ "), width * 2)
    return [truncate([(f"  ▸ {folded}", "muted")], width)]


def _diff(title: str, lines: list[str], width: int, *, unfolded: bool) -> list[Spans]:
    counts = [
        (f" {sign}{count}", _DIFF_ROLES[sign])
        for sign in "+-"
        if (count := sum(line.startswith(sign) for line in lines))
    ]
    shown = lines if unfolded else lines[:_FOLDED_DIFF]
    heading = truncate([("  ▾ ", "muted"), (one_line(title, width * 2), "bold")], width - width_of(counts))
    rows: list[Spans] = [(*heading, *counts)]
    rows += [
        (("    ", ""), (f"{' ' if index else line[:1]}{row}", _DIFF_ROLES.get(line[:1], "")))
        for line in shown
        for index, row in enumerate(wrap(line[1:], width - 5))
    ]
    if hidden := len(lines) - len(shown):
        rows.append(((f"    … {counted(hidden, 'more line')}", "muted"),))
    return rows


def _edit(text: str, folder: str, width: int, *, unfolded: bool) -> list[Spans]:
    """Each file's diff, under a heading of its own."""
    head = text.partition("\n")[0]
    # A deleted line can look like a header, so only a file that the first line names begins a diff.
    headers = [each for each in _FILE_HEADER.finditer(text) if each["old"] in head]
    if not headers:
        return _call(text, width, unfolded=unfolded)
    rows: list[Spans] = []
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), len(text)], strict=True):
        old, new = (header[name].removeprefix(f"{folder}/" * bool(folder)) for name in ("old", "new"))
        lines = text[header.end() : end].split("\n")[1:]
        title = {old: f"Edit {old}", "/dev/null": f"Delete {old}"}.get(new, f"Move {old} to {new}")
        if lines[:1] == [_WHOLE_FILE]:
            title, lines = f"Write {old}", lines[1:]
        rows += _diff(title, lines, width, unfolded=unfolded)
    return rows


def _calls(
    messages: list[Message], folder: str, width: int, *, unfolded: bool, every_call: bool
) -> list[Spans]:
    """Folded, a long run of calls keeps only its two ends, unless `every_call` is wanted."""

    def rows(some: list[Message]) -> list[Spans]:
        # A command is shown as it was run.
        texts = [
            each.text.replace(f" {folder}/", " ", 1) if folder and each.text[:1] != "$" else each.text
            for each in some
        ]
        return [row for text in texts for row in _call(text, width, unfolded=unfolded)]

    if unfolded or every_call or (hidden := len(messages) - 2 * _RUN_END) < 2:
        return rows(messages)
    between = ((f"    … {counted(hidden, 'more call')}", "muted"),)
    return [*rows(messages[:_RUN_END]), between, *rows(messages[-_RUN_END:])]


def lay_out(
    messages: Sequence[Message], width: int, *, unfolded: bool, every_call: bool = False, folder: str = ""
) -> Layout:
    """A blank row comes between messages, except in a run of tool calls. Paths in `folder` are shown from there."""
    layout = Layout([], [])
    for is_call, run in groupby(messages, lambda each: each.role == "tool" and not _is_edit(each)):
        for group in [list(run)] if is_call else ([each] for each in run):
            message = group[0]
            layout.rows.extend([()] * bool(layout.rows))
            if is_call:
                layout.rows.extend(_calls(group, folder, width, unfolded=unfolded, every_call=every_call))
            elif message.role == "tool":
                layout.rows.extend(_edit(message.text, folder, width, unfolded=unfolded))
            elif message.role == "user":
                layout.prompts.append(len(layout.rows))
                layout.rows.extend(_prompt(message, width))
            else:
                layout.rows.extend(markdown_rows(message.text, width))
    return layout
