"""A conversation's messages as rows."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from agentfactory.core.text.display import counted, one_line
from agentfactory.widgets.markdown import markdown_rows
from agentfactory.widgets.spans import Spans, justify, truncate, wrap

_FOLDED_DIFF = 12  # rows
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


def _tool(message: Message, width: int, *, unfolded: bool) -> list[Spans]:
    head, _, rest = message.text.partition("\n")
    if not (head.startswith("Edit ") and rest):
        if unfolded:
            return [
                (("    " if index else "  ▾ ", "muted"), (row, "muted"))
                for index, row in enumerate(wrap(message.text, width - 4))
            ]
        folded = one_line(message.text.replace("\n", " ⏎ "), width * 2)
        return [truncate([(f"  ▸ {folded}", "muted")], width)]
    lines = [line for line in rest.split("\n") if line[:4] not in ("--- ", "+++ ") or line[4:] not in head]
    shown = lines if unfolded else lines[:_FOLDED_DIFF]
    rows: list[Spans] = [truncate([("  ▾ ", "muted"), (one_line(head, width * 2), "bold muted")], width)]
    rows += [
        (("    ", ""), (row, _DIFF_ROLES.get(line[:1], "")))
        for line in shown
        for row in wrap(line, width - 4)
    ]
    if hidden := len(lines) - len(shown):
        rows.append(((f"    … {counted(hidden, 'more line')}", "muted"),))
    return rows


def lay_out(messages: Sequence[Message], width: int, *, unfolded: bool) -> Layout:
    """A blank row comes before each message, except between tool calls."""
    layout, previous = Layout([], []), ""
    for message in messages:
        if previous and not previous == message.role == "tool":
            layout.rows.append(())
        if message.role == "user":
            layout.prompts.append(len(layout.rows))
            layout.rows.extend(_prompt(message, width))
        elif message.role == "tool":
            layout.rows.extend(_tool(message, width, unfolded=unfolded))
        else:
            layout.rows.extend(markdown_rows(message.text, width))
        previous = message.role
    return layout
