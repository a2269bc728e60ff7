"""The quick path, for output that only ever writes on its own line."""

import re

from agentfactory.core.status.terminal import strip_escapes
from agentfactory.core.text.display import escape_controls

_IN_LINE = re.compile(rb"(\r|\x08|\x1b\[\d{0,4}[KGCD])")
_RETURN = re.compile(rb"\r(?!\r?\n)")  # a program's own CRLF arrives as CR CR LF
_OVERWRITTEN = re.compile(rb"^.*?(?:\r|\x08|\x1b\[\d{0,4}[KGCD]).*$", re.M)
_SILENT = bytes(code for code in (*range(32), 127) if code not in b"\t\n")
_WIDEST = 1000  # the cursor stops at a terminal's edge, however far it is told to go


def _moved(column: int, code: bytes) -> int:
    count = int(code[2:-1] or 1)
    places = {b"\r": 0, b"\x08": column - 1, b"G": count - 1, b"C": column + count, b"D": column - count}
    return max(0, min(places[code[-1:]], max(column, _WIDEST)))


def _resolve(line: re.Match[bytes]) -> bytes:
    """What one line shows after its carriage returns, backspaces and erasures."""
    cells: list[str] = []
    column = 0
    for index, piece in enumerate(_IN_LINE.split(line[0])):
        if index % 2 == 0:
            if text := strip_escapes(piece).translate(None, _SILENT).decode(errors="replace"):
                cells += " " * (column - len(cells))
                cells[column : column + len(text)] = text
                column += len(text)
        elif not piece.endswith(b"K"):
            column = _moved(column, piece)
        elif (how := int(piece[2:-1] or 0)) == 0:
            del cells[column:]
        else:
            column = min(column, _WIDEST)
            cells[: column if how == 1 else None] = " " * column
    return "".join(cells).rstrip(" ").encode()


def readable(data: bytes) -> bytes:
    # Each of these searches is many times quicker than the one that would replace them all.
    if _RETURN.search(data) or b"\x08" in data or (b"\x1b" in data and _IN_LINE.search(data)):
        data = _OVERWRITTEN.sub(_resolve, data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n"))
    if b"\x1b" in data:
        data = strip_escapes(data)
    data = data.translate(None, _SILENT)
    return data if data.isascii() else escape_controls(data.decode(errors="replace")).encode()
