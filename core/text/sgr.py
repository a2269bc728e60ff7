"""The colours and effects in a `capture-pane -e`."""

import re
from functools import lru_cache
from typing import NamedTuple

# A style, a shift into or out of line drawing, or a link. tmux prints no other codes.
_CODE = re.compile(r"\x1b\[([0-9;:]*)m|([\x0e\x0f])|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_PARAMETER = re.compile(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+")
_SET = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse", 8: "conceal", 9: "strike"}
_CLEAR = {22: {"bold", "dim"}} | {code + 20: {name} for code, name in _SET.items() if code > 2}
LINE_DRAWING = "lines"  # counted as one of the effects

Colour = int | tuple[int, ...] | None  # one of the 256; red, green and blue; or the default


class Attributes(NamedTuple):
    foreground: Colour = None
    background: Colour = None
    effects: frozenset[str] = frozenset()


Run = tuple[str, Attributes]


def without_codes(capture: str) -> str:
    return _CODE.sub("", capture)


def _colour(code: int, numbers: list[int]) -> Colour:
    if code % 10 < 8:
        return code % 10 + (8 if code >= 90 else 0)
    values = [min(number, 255) for number in numbers]
    if values[:1] == [5]:
        return values[-1]
    return tuple(values[-3:]) if len(values) > 3 else None


@lru_cache(4096)
def _apply(attributes: Attributes, parameters: str) -> Attributes:
    foreground, background, effects = attributes
    for parameter in _PARAMETER.findall(parameters or "0"):
        code, *rest = (int(number[:9] or 0) for number in re.split("[;:]", parameter))
        if code == 0:
            foreground, background, effects = None, None, effects & {LINE_DRAWING}
        elif code in _CLEAR or (code, rest) == (4, [0]):
            effects -= _CLEAR.get(code, {"underline"})
        elif code in _SET:
            effects |= {_SET[code]}
        elif 30 <= code <= 39 or 90 <= code <= 97:
            foreground = _colour(code, rest)
        elif 40 <= code <= 49 or 100 <= code <= 107:
            background = _colour(code, rest)
    return Attributes(foreground, background, effects)


def read_runs(capture: str, attributes: Attributes) -> tuple[list[Run], Attributes]:
    """Each run of text with its attributes, starting from these, and the attributes in force at the end."""
    runs, pieces = [], [*_CODE.split(capture), None, None]
    for text, parameters, shift in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if text:
            runs.append((text, attributes))
        if parameters is not None:
            attributes = _apply(attributes, parameters)
        elif shift:
            lines = {LINE_DRAWING}
            attributes = attributes._replace(
                effects=attributes.effects | lines if shift == "\x0e" else attributes.effects - lines
            )
    return runs, attributes
