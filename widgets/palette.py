"""The two themes. Widgets name a colour by its role, as in `bold amber on raised`."""

from functools import cache
from typing import NamedTuple

from rich.style import Style
from textual.theme import Theme


class Palette(NamedTuple):
    name: str
    background: str
    raised: str  # bars and the selected row
    line: str
    muted: str
    text: str
    accent: str
    blue: str
    green: str
    amber: str
    red: str
    added: str  # this and the next two are backgrounds for the rows of a diff
    removed: str
    comment: str
    ansi: str  # the sixteen colours that programs ask for by number

    @property
    def is_dark(self) -> bool:
        return self.name.startswith("dark")

    def theme(self) -> Theme:
        return Theme(
            f"af-{self.name}",
            primary=self.accent,
            secondary=self.blue,
            accent=self.accent,
            warning=self.amber,
            error=self.red,
            success=self.green,
            foreground=self.text,
            background=self.background,
            surface=self.background,
            panel=self.raised,
            dark=self.is_dark,
            variables={
                "border": self.accent,
                "border-blurred": self.line,
                "text-muted": self.muted,
                "text-warning": self.amber,
            },
        )


DARK = Palette(
    "dark",
    background="#14161b",
    raised="#262a35",
    line="#3b4150",
    muted="#8a92a6",
    text="#d8dce6",
    accent="#b4a0ff",
    blue="#6fb1ff",
    green="#7fd08a",
    amber="#f5b950",
    red="#ff7a80",
    added="#202c28",
    removed="#302227",
    comment="#332c22",
    ansi="262a35 f2777c 7fd08a e8c26a 6fb1ff cf9bf2 62cdd4 c5cad6"
    " 737b8f ff969a 9fe3a8 f7d98c 98c8ff e0b8ff 8fe3e8 ffffff",
)
LIGHT = Palette(
    "light",
    background="#fcfcfa",
    raised="#e9e8ee",
    line="#c4c5cf",
    muted="#666b7a",
    text="#23262f",
    accent="#6242c7",
    blue="#1660c4",
    green="#1c7a37",
    amber="#a35c00",
    red="#c4262e",
    added="#e6f2e7",
    removed="#f9e8e7",
    comment="#f7edd8",
    ansi="23262f c4262e 1c7a37 8f6a00 1660c4 8b3bb8 0c7680 8a8f9c"
    " 666b7a dc3f46 258f44 a67c00 2f78dc a252d0 128d99 a9adb8",
)
# A terminal with 256 colours would round the faint backgrounds to black, navy or red. These are among its own.
DARK_256 = DARK._replace(
    name="dark-256",
    background="#121212",
    raised="#303030",
    line="#4e4e4e",
    muted="#a8a8a8",  # lighter, to be read on the next three
    added="#005f00",
    removed="#5f0000",
    comment="#875f00",
)
LIGHT_256 = LIGHT._replace(
    name="light-256",
    background="#ffffff",
    raised="#e4e4e4",
    added="#d7ffd7",
    removed="#ffd7d7",
    comment="#ffffd7",
)
PALETTES = {f"af-{palette.name}": palette for palette in (DARK, LIGHT, DARK_256, LIGHT_256)}


@cache
def style(palette: Palette, role: str) -> Style:
    colours = palette._asdict()
    own = Style.parse(" ".join(colours.get(word, word) for word in role.split()))
    return Style(color=palette.text, bgcolor=palette.background) + own
