"""Tables and details for people to read."""

from collections.abc import Mapping, Sequence

from agentfactory.app.cli.command import Call
from agentfactory.core.model.session import Session
from agentfactory.core.status.meters import Gauge
from agentfactory.core.text.display import escape_controls, one_line

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}
_STATUS_STYLES = {
    "working": "blue",
    "awaiting-input": "cyan",
    "done": "green",
    "failed": "red",
    "exited": "dim",
}

Cell = str | tuple[str, str]  # text, or text and its style
Row = Mapping[str, Cell]  # by heading
_EMPTY = ("", "")


def paint(call: Call, text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if call.colour and style else text


def status_cell(session: Session) -> Cell:
    if session.stale:
        return f"{session.label} (stale)", "dim"
    if session.blocked:
        return session.label, "yellow"
    return session.label, "red" if session.exit_code else _STATUS_STYLES.get(session.status, "")


def gauge_cell(gauges: Sequence[Gauge]) -> Cell:
    return ", ".join(map(str, gauges)), "yellow" if any(each.is_nearly_full for each in gauges) else ""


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


def _styled(cell: Cell) -> tuple[str, str]:
    return (cell, "") if isinstance(cell, str) else cell


def table(call: Call, rows: Sequence[Row]) -> None:
    """Columns that are empty in every row are left out. On a narrow screen the last ones give way."""
    grid = [{title: _styled(cell) for title, cell in row.items()} for row in rows]
    titles = dict.fromkeys(title for row in grid for title in row)
    used = [title for title in titles if any(row.get(title, _EMPTY)[0] for row in grid)]
    lines = [[(title, "bold") for title in used]]
    for row in grid:
        cells = [row.get(title, _EMPTY) for title in used]
        lines.append([(one_line(text, 4096) or "-", style) for text, style in cells])
    widths = [max(_width(line[column][0]) for line in lines) for column in range(len(used))]
    while call.width and len(widths) > 3 and (over := sum(widths) + 2 * (len(widths) - 1) - call.width) > 0:
        widths[-1:] = [widths[-1] - over] if widths[-1] - over >= 8 else []
    out = []
    for line in lines:
        fitted = [
            (_cut(text, width), style, width) for (text, style), width in zip(line, widths, strict=False)
        ]
        padded = [paint(call, text, style) + " " * (width - _width(text)) for text, style, width in fitted]
        out.append("  ".join(padded).rstrip())
    call.write("\n".join([*out, ""]).encode())


def details(call: Call, fields: Mapping[str, Cell | None]) -> None:
    width = max(map(len, fields)) + 2
    for name, cell in fields.items():
        text, style = _styled(cell or "")
        if text:
            text = escape_controls(text).replace("\n", "\n" + " " * width)
            call.write(f"{paint(call, f'{name}:'.ljust(width), 'dim')}{paint(call, text, style)}\n".encode())


def warn_of_stale_hosts(call: Call) -> None:
    for host_sessions in call.engine.by_host.values():
        if host_sessions.problem:
            call.warn(f"warning: {host_sessions.problem}")
