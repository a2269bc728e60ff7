"""The list of completions under a field. It also shows errors in what was typed."""

from rich.cells import cell_len

from agentfactory.core.text.display import one_line
from agentfactory.widgets.menu import Entry, Menu
from agentfactory.widgets.spans import wrap

_MOST_ROWS = 7


class Suggestions(Menu):
    DEFAULT_CSS = "Suggestions { height: 0; }"

    def __init__(self) -> None:
        super().__init__()
        self.values: list[str] = []
        self._notes: dict[str, str] = {}
        self._index: int | None = None

    def offer(self, found: dict[str, str]) -> None:
        self.values, self._notes, self._index = list(found), found, None
        self.styles.height = min(len(found), _MOST_ROWS, max(1, self.screen.size.height // 3))
        self._list()

    def _list(self) -> None:
        width = min(32, max(map(cell_len, self.values), default=0)) + 2

        def entry(index: int) -> Entry:
            value = one_line(self.values[index], 1000)
            note = " " * max(2, width - cell_len(value)) + one_line(self._notes[self.values[index]])
            return [([(value, ""), (note.rstrip(), "muted")], [])]

        self.show(len(self.values), self._index, entry)

    def pick(self, index: int) -> str | None:
        if not self.values:
            return None
        self._index = index % len(self.values)
        self._list()
        return self.values[self._index]

    def step(self, step: int) -> str | None:
        return self.pick(min(step, 0) if self._index is None else self._index + step)

    def show_error(self, message: str) -> None:
        lines = wrap(message, (self.size.width or self.screen.size.width - 4) - 3)[:_MOST_ROWS]
        self.values, self.styles.height = [], len(lines)
        self.show(len(lines), None, lambda index: [([(lines[index], "red")], [])])
