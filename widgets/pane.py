"""One agent's screen in a frame."""

from collections.abc import Sequence
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import Color
from textual.content import Content
from textual.geometry import Offset
from textual.message import Message
from textual.strip import Strip

from agentfactory.core.model.pane import Pane
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import joined, one_line
from agentfactory.widgets.ansi import BLOCKS, AnsiRow, legible, split_rows
from agentfactory.widgets.rows import WHEEL_STEP, Row, restyle
from agentfactory.widgets.selectable import Selectable
from agentfactory.widgets.status import badge

_CRAMPED = 15  # rows
_CURSOR = Style(reverse=True)


def crop(rows: Sequence[AnsiRow], height: int, cursor: int, *, follow: bool = False) -> list[int]:
    """The rows to show of a screen that may be too tall. Empty stretches go first, then the top.

    Where there is very little room, single empty rows go too. With `follow`, the cursor's row always stays.
    """
    kept = list(range(len(rows)))
    if len(rows) > height:
        empty = [y != cursor and not row.text for y, row in enumerate(rows)]
        spare = [y for y in reversed(kept) if empty[y] and (y + 1 == len(rows) or empty[y + 1])]
        if height < _CRAMPED:
            spare += [y for y in reversed(kept) if empty[y] and y not in spare]
        dropped = set(spare[: len(rows) - height])
        kept = [y for y in kept if y not in dropped]
    top = max(0, len(kept) - height)
    if follow and cursor in kept:
        top = min(top, kept.index(cursor))
    return kept[top : top + height]


@lru_cache(1024)
def _for_dark_background(segment: Segment) -> Segment:
    """Text whose colours were picked for a light background."""
    style = segment.style
    if not (style and style.color and style.bgcolor) or BLOCKS.fullmatch(segment.text):
        return segment
    colour = legible(Color.from_rich_color(style.color), Color.from_rich_color(style.bgcolor))
    return Segment(segment.text, style + Style(color=colour.rich_color))


class PaneView(Selectable):
    DEFAULT_CSS = """
    PaneView {
        width: 1fr; height: 1fr;
        border: round $border-blurred;
        border-title-color: $foreground;
        border-subtitle-color: $text-muted;
        &.-blocked { border: round $warning 55%; }
        &.-chosen { border: heavy $primary; }
        &.-typing { border: heavy $success; border-subtitle-color: $success; border-subtitle-style: bold; }
    }
    """

    class Notice(Message):
        def __init__(self, view: "PaneView") -> None:
            super().__init__()
            self.view = view

    class Clicked(Notice):
        pass

    class Resized(Notice):
        pass

    class WantsHistory(Notice):
        """Asks for the scrollback. The receiver answers by calling `show_history`."""

    def __init__(self) -> None:
        super().__init__()
        self.session: Session | None = None
        self.pane: Pane | None = None
        self.chosen = True  # whether this is the selected pane; only that one draws a cursor
        self.back = 0  # how many lines the view is scrolled back
        self._screen_rows: list[AnsiRow] = []
        self._history: list[AnsiRow] | None = None
        self._cursor: tuple[int, int] | None = None
        self._note = self._tags = ""
        self._labels: tuple[object, ...] = ()

    def show_session(self, session: Session | None, *, tags: str = "", note: str = "") -> None:
        """`tags` follow the name on the top border. A `note`, on the bottom one, says that keys go to this pane."""
        if (session and session.id) != (self.session and self.session.id):
            self.pane, self._screen_rows, self._history, self.back = None, [], None, 0
        self.session, self._tags, self._note = session, tags, note
        self.set_class(bool(session and session.blocked and not session.stale), "-blocked")
        self.redraw()

    def show_frame(self, pane: Pane) -> None:
        if pane != self.pane:
            self.pane, self._screen_rows = pane, split_rows(pane.screen or "")
            self.redraw()

    def show_history(self, text: str) -> None:
        if self.back and text:
            self._history = split_rows(text)
            while len(self._history) > self.size.height and not self._history[-1].text:
                self._history.pop()
            self.scroll_back(0)

    def scroll_back(self, lines: int) -> None:
        """Scrolls back, or forward if `lines` is negative.

        The scrollback is a snapshot, so new output does not move it.
        """
        if self.back == 0 and lines > 0:
            self.post_message(self.WantsHistory(self))
        self.back = max(0, self.back + lines)
        if self._history is not None:
            self.back = min(self.back, max(0, len(self._history) - self.size.height))
        if not self.back:
            self._history = None
        self.redraw()

    def redraw(self) -> None:
        height, pane = self.size.height, self.pane if self.pane and not self.pane.dead else None
        cursor = pane.cursor if pane else None
        if self._history is not None:
            end = max(height, len(self._history) - self.back)
            self.show_rows(self._history[end - height : end])
            cursor = None
        else:
            caret = pane.caret if pane and self._note else None
            kept = crop(self._screen_rows, height, (cursor or caret or (0, -1))[1], follow=bool(caret))
            self.show_rows([self._screen_rows[y] for y in kept])
            cursor = (
                (cursor[0], kept.index(cursor[1])) if cursor and cursor[1] in kept and self.chosen else None
            )
            if caret and caret[1] in kept:
                self._place_real_cursor(caret[0], kept.index(caret[1]))
        if cursor != self._cursor:
            self.repaint(*(point[1] for point in (cursor, self._cursor) if point))
            self._cursor = cursor
        self._label()

    def _place_real_cursor(self, x: int, y: int) -> None:
        """An input method draws there. Textual moves the cursor only after it has painted something."""
        place = self.content_region.offset + self.size.clamp_offset(Offset(x, y))
        if self.screen.is_active and place != self.app.cursor_position:
            self.app.cursor_position = place
            self.repaint(y)

    def _footnote(self) -> str:
        session, pane = self.session, self.pane
        if self._note or not session:
            return self._note
        if self.back:
            return f"{self.back} lines back"
        if session.stale or not session.live:
            return "last seen screen" if session.stale else "last screen"
        if pane and pane.attached:
            return f"attached elsewhere at {pane.width}×{pane.height}"
        return one_line(joined(session.harness, session.model, session.branch))

    def _label(self) -> None:
        session, palette, footnote = self.session, self.palette, self._footnote()
        labels = (session and (session.address, badge(session)), self._tags, footnote, palette)
        if labels == self._labels:
            return
        self._labels, self.border_subtitle = labels, Content(footnote) if footnote else None
        if session:
            glyph, word, role = badge(session)
            colour = getattr(palette, role.split()[-1])
            self.border_title = Content.assemble(
                (one_line(session.address), "bold"),
                (f" {glyph} {word}", colour),
                (self._tags, palette.accent),
            )
        else:
            self.border_title = None

    def draw(self, row: Row, width: int) -> Strip:
        strip = super().draw(row, width)
        if self.pane and self.pane.light and self.palette.is_dark:
            return Strip(map(_for_dark_background, strip), strip.cell_length)
        return strip

    def render_line(self, y: int) -> Strip:
        strip = super().render_line(y)
        if self._cursor and self._cursor[1] == y and self._cursor[0] < strip.cell_length:
            x = self._cursor[0]
            wide = strip.crop(x, x + 1).text != strip.crop(x, x + 2).text[:1]
            return restyle(strip, x, x + 1 + wide, _CURSOR)
        return strip

    def on_resize(self) -> None:
        self.post_message(self.Resized(self))

    def on_click(self) -> None:
        self.post_message(self.Clicked(self))

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.scroll_back(WHEEL_STEP)

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.scroll_back(-WHEEL_STEP)
