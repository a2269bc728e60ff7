"""Tables and details for people to read."""

from collections.abc import Mapping, Sequence

from agentfactory.app.cli.command import Call
from agentfactory.core.model import Session
from agentfactory.core.text import inert, one_line

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}
_STATUS_STYLES = {
    "working": "blue",
    "awaiting-input": "cyan",
    "done": "green",
    "failed": "red",
    "exited": "dim",
}

Cell = str | tuple[str, str]  # text, or text and its style


def paint(call: Call, text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if call.colour and style else text


def status_cell(session: Session) -> Cell:
    style = (
        "yellow"
        if session.blocked
        else "red"
        if session.exit_code
        else _STATUS_STYLES.get(session.status, "")
    )
    return (f"{session.label} (stale)", "dim") if session.stale else (session.label, style)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)


def _cut(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = text[:room]
    while text and _width(text) >= room:
        text = text[:-1]
    return text + "…"


def table(call: Call, head: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    """Columns that are empty in every row are left out. On a narrow screen the last ones give way."""
    grid = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    used = [index for index in range(len(head)) if not grid or any(row[index][0] for row in grid)]
    titles = [(title, "bold") for title in head]
    lines = [
        [(one_line(row[index][0], 4096) or "-", row[index][1]) for index in used] for row in [titles, *grid]
    ]
    widths = [max(_width(line[column][0]) for line in lines) for column in range(len(used))]
    while call.width and len(widths) > 3 and (over := sum(widths) + 2 * (len(widths) - 1) - call.width) > 0:
        widths[-1:] = [widths[-1] - over] if widths[-1] - over >= 8 else []
    out = []
    for line in lines:
        cells = [
            (_cut(text, width), style, width) for (text, style), width in zip(line, widths, strict=False)
        ]
        out.append(
            "  ".join(
                paint(call, text, style) + " " * (width - _width(text)) for text, style, width in cells
            ).rstrip()
        )
    call.write("\n".join([*out, ""]).encode())


def details(call: Call, fields: Mapping[str, Cell | None]) -> None:
    width = max(map(len, fields)) + 2
    for name, cell in fields.items():
        text, style = cell if isinstance(cell, tuple) else (cell, "")
        if text:
            text = inert(text).replace("\n", "\n" + " " * width)
            call.write(f"{paint(call, f'{name}:'.ljust(width), 'dim')}{paint(call, text, style)}\n".encode())
