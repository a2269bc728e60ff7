"""The text of a `capture-pane -e`, and the little that its colours mean."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from agentfactory.core.text.sgr import Attributes, read_runs, without_codes


def plain(screen: str) -> str:
    """A capture without its colours and trailing blanks."""
    text = without_codes(screen)
    return "\n".join(line.rstrip() for line in text.split("\n")).rstrip("\n")


def _cells(char: str) -> int:
    # Not wcwidth, whose import would add a third to every short command.
    return 0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")


def left_of(text: str, position: int) -> str:
    """Every line of plain text, cut at the column of this position."""
    column = sum(map(_cells, text[:position].rpartition("\n")[2]))

    def cut(line: str) -> str:
        return line[: bisect_right(list(accumulate(map(_cells, line))), column)].rstrip()

    return "\n".join(map(cut, text.split("\n"))).rstrip("\n")


def last_lines(screen: str, count: int) -> str:
    """As a script sees them: plain, with no trailing spaces and no blank lines."""
    lines = (line.rstrip(" ") for line in without_codes(screen).split("\n"))
    return "\n".join([line for line in lines if line][-count:])


def without_placeholders(screen: str) -> str:
    """Blanks out dim text, and a drawn cursor that sits on its first letter."""
    runs, _ = read_runs(screen, Attributes())
    kept = []
    for (text, attributes), (following, its_attributes) in pairwise([*runs, ("\n", Attributes())]):
        cursor = (
            "reverse" in attributes.effects
            and len(text) == 1
            and "dim" in its_attributes.effects
            and following[0] != "\n"
        )
        kept.append(re.sub(r"[^\n─]", " ", text) if "dim" in attributes.effects or cursor else text)
    return "".join(kept)


def highlighted(screen: str, labels: list[str]) -> int | None:
    """Which label stands out from its row, on the last row that has them all."""
    runs, _ = read_runs(screen, Attributes())
    cells = [
        (char, ("reverse" in attributes.effects, attributes.background))
        for text, attributes in runs
        for char in text
    ]
    text = "".join(char for char, _ in cells)
    rows = list(re.finditer(" +".join(f"({re.escape(label)})" for label in labels) + ".*", text))
    if not rows or not labels:
        return None
    row = rows[-1]
    usual = Counter(look for char, look in cells[row.start() : row.end()] if char == " ").most_common(1)
    odd = [index for index in range(len(labels)) if usual and cells[row.start(index + 1)][1] != usual[0][0]]
    return odd[0] if len(odd) == 1 else None


def emboldened(screen: str, labels: Sequence[str]) -> int | None:
    """The one label that ends in bold. Each is looked for above the next, from the bottom of the screen."""
    runs, _ = read_runs(screen, Attributes())
    is_bold = ["bold" in attributes.effects for text, attributes in runs for _ in text]
    text = "".join(text for text, _ in runs)
    end, found = len(text), []
    for index, label in reversed(list(enumerate(labels))):
        if (end := text.rfind(label, 0, end)) < 0:
            return None
        found += [index] if is_bold[end + len(label) - 1] else []
    return found[0] if len(found) == 1 else None
