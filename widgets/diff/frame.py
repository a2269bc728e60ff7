"""What the file list and the hunks share: a framed list that keeps its own cursor."""

from agentfactory.widgets.menu import Entry, Menu


class DiffList(Menu):
    DEFAULT_CSS = """
    DiffList {
        width: 1fr; height: 1fr; border: round $border-blurred;
        border-title-color: $foreground; border-title-style: bold; border-subtitle-color: $text-muted;
        &.-active { border: round $border; }
    }
    """

    SHOWS_MORE_MARKER = False

    cursor = 0
    count = 0

    @property
    def position(self) -> str:
        """The cursor's position, such as `3/40`, or "" if the whole list fits."""
        return f"{self.cursor + 1}/{self.count}" if self.count > self.size.height else ""

    def entry(self, index: int) -> Entry:
        raise NotImplementedError

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, self.count - 1))
        self.show(self.count, self.cursor, self.entry)

    def step(self, entries: int) -> None:
        self.move_to(self.cursor + entries)
