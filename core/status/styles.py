"""The text of a `capture-pane -e`, and the little that its colours mean."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

_STYLE = re.compile(r"\x1b\[([0-9;:]*)m")
_LINKS = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_CODE = re.compile(r"[345]8;(?:5;\d+|2;\d+;\d+;\d+)|[^;]+")


class _Run(NamedTuple):
    text: str
    dim: bool
    reverse: bool
    background: str


def _runs(screen: str) -> Iterator[_Run]:
    dim, reverse, background = False, False, ""
    for index, piece in enumerate(_STYLE.split(_LINKS.sub("", screen))):
        if index % 2 == 0:
            if piece:
                yield _Run(piece, dim, reverse, background)
            continue
        for code in _CODE.findall(piece) or ["0"]:
            dim = code == "2" or (dim and code not in ("0", "22"))
            reverse = code == "7" or (reverse and code not in ("0", "27"))
            if code in ("0", "49"):
                background = ""
            elif re.match(r"(?:4|10)\d", code):
                background = code


def plain(screen: str) -> str:
    """A capture without its colours and trailing blanks."""
    text = _STYLE.sub("", _LINKS.sub("", screen))
    return "\n".join(line.rstrip() for line in text.split("\n")).rstrip("\n")


def _cells(char: str) -> int:
    return 0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")


def left_of(text: str, position: int) -> str:
    """Every line of plain text, cut at the column of this position."""
    column = sum(map(_cells, text[:position].rpartition("\n")[2]))

    def cut(line: str) -> str:
        return line[: bisect_right(list(accumulate(map(_cells, line))), column)].rstrip()

    return "\n".join(map(cut, text.split("\n"))).rstrip("\n")


def last_lines(screen: str, count: int) -> str:
    """As a script sees them: plain, with no trailing spaces and no blank lines."""
    lines = (line.rstrip(" ") for line in _STYLE.sub("", _LINKS.sub("", screen)).split("\n"))
    return "\n".join([line for line in lines if line][-count:])


def without_placeholders(screen: str) -> str:
    """Blanks out dim text, and a drawn cursor that sits on its first letter."""
    runs = list(_runs(screen))
    kept = []
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        cursor = (
            run.reverse and len(run.text) == 1 and following and following.dim and following.text[0] != "\n"
        )
        kept.append(re.sub(r"[^\n─]", " ", run.text) if run.dim or cursor else run.text)
    return "".join(kept)


def highlighted(screen: str, labels: list[str]) -> int | None:
    """Which label stands out from its row, on the last row that has them all."""
    cells = [(char, (run.reverse, run.background)) for run in _runs(screen) for char in run.text]
    text = "".join(char for char, _ in cells)
    rows = list(re.finditer(" +".join(f"({re.escape(label)})" for label in labels) + ".*", text))
    if not rows or not labels:
        return None
    row = rows[-1]
    usual = Counter(look for char, look in cells[row.start() : row.end()] if char == " ").most_common(1)
    odd = [index for index in range(len(labels)) if usual and cells[row.start(index + 1)][1] != usual[0][0]]
    return odd[0] if len(odd) == 1 else None
