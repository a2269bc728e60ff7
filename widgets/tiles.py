"""Panes side by side."""

import math

from textual.widget import Widget

from agentfactory.widgets.pane import PaneView

_COMFORTABLE = (62, 17)  # the smallest tile, with its frame, that suits an agent


def capacity(width: int, height: int) -> tuple[int, int]:
    """How many columns and rows of tiles fit. A small terminal still gets two of each, and crops them."""
    return max(2, width // _COMFORTABLE[0]), max(2, height // _COMFORTABLE[1])


def shape(count: int, width: int, height: int) -> tuple[int, int]:
    """The columns and rows that give `count` tiles the most useful room."""
    most_columns, most_rows = capacity(width, height)
    shapes = [(columns, math.ceil(count / columns)) for columns in range(1, most_columns + 1)]
    return max(
        (each for each in shapes if each[1] <= most_rows),
        key=lambda each: (
            min(width / each[0] / _COMFORTABLE[0], height / each[1] / _COMFORTABLE[1]),
            -each[0],
        ),
        default=(most_columns, most_rows),
    )


class Tiles(Widget):
    DEFAULT_CSS = "Tiles { layout: grid; grid-size: 1 1; width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.columns = 1
        self.views: list[PaneView] = []
        self._made: list[PaneView] = []
        self._shape = (1, 1)

    def lay_out(self, count: int, columns: int, rows: int) -> list[PaneView]:
        while len(self._made) < count:
            self._made.append(PaneView())
            self.mount(self._made[-1])
        if (columns, rows) != self._shape:
            self._shape, self.columns = (columns, rows), columns
            self.styles.grid_size_columns, self.styles.grid_size_rows = columns, rows
            self.refresh(layout=True)
        if count != len(self.views):
            for index, view in enumerate(self._made):
                view.display = index < count
            self.views = self._made[:count]
        return self.views
