"""Lines of text with roles, fitted to a width in cells."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from agentfactory.core.text.display import escape_controls

Span = tuple[str, str]  # text, and its role in the palette
Spans = tuple[Span, ...]


def width_of(spans: Sequence[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def truncate(spans: Sequence[Span], room: int) -> Spans:
    """No wider than `room`, with an ellipsis where something is missing."""
    if width_of(spans) <= room:
        return tuple(spans)
    kept: list[Span] = []
    for text, role in spans:
        left = room - width_of(kept)
        if cell_len(text) >= left:
            return (*kept, (set_cell_size(text, left - 1) + "…", role)) if left > 0 else tuple(kept)
        kept.append((text, role))
    return tuple(kept)


def justify(left: Sequence[Span], right: Sequence[Span], width: int, background: str = "") -> Spans:
    """One line, exactly `width` wide, with `right` at the right edge. The left side is truncated first."""
    right = truncate(right, width)
    left = truncate(left, max(0, width - width_of(right) - bool(right)))
    spans = (*left, (" " * (width - width_of(left) - width_of(right)), ""), *right)
    return tuple((text, f"{background} {role}") for text, role in spans if text)


def wrap(text: str, width: int) -> list[str]:
    """Lines no wider than `width`, broken at spaces where there are any."""
    lines = []
    for line in escape_controls(text).expandtabs().split("\n"):
        fits = width < 2 or cell_len(line) <= width
        lines += [line] if fits else [row.plain for row in Content(line).wrap(width)]
    return lines
