"""The first view: the list beside one pane, or a grid of panes."""

import contextlib
import math
from collections.abc import Sequence

import anyio
from textual.app import ComposeResult
from textual.containers import Horizontal

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.popups.questions import Seek
from agentfactory.app.workspace.state.board import Board
from agentfactory.app.workspace.state.memory import Layout
from agentfactory.app.workspace.views.view import View
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import triage
from agentfactory.core.text.display import joined, one_line
from agentfactory.widgets import tiles
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.pane import PaneView
from agentfactory.widgets.rows import Rows
from agentfactory.widgets.sidebar import Item, Sidebar
from agentfactory.widgets.spans import spread

READ_AFTER = 2.0  # a reply that has been in view this long has been seen


class Home(View):
    DEFAULT_CSS = "Home #empty { height: 1fr; padding: 1 2; } Home #banner { height: 1; display: none; }"
    SCOPES = (keys.MOVING, keys.SESSION, keys.FLEET, keys.ANYWHERE)
    HINTS = (
        "inbox next resume remove type attach send open next_page pin grid zoom detail logs diff close filter"
        " command help quit"
    )
    SIZES_AGENTS = True

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.board = Board(layout)
        self.sidebar = Sidebar()
        self.tiles = tiles.Tiles()
        self.page = 0
        self._pages: list[list[Session]] = [[]]
        self._empty = Rows(id="empty")
        self._banner = Rows(id="banner")
        self._reading = ""

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield self._banner
        yield Horizontal(self.sidebar, self.tiles, self._empty)
        yield self.key_bar

    def on_mount(self) -> None:
        if not (self.app.fleet.sessions or self.app.recovery.cut_off):
            self.later("open")

    @property
    def subject(self) -> Session | None:
        return self.board.selected

    @property
    def subjects(self) -> list[Session]:
        return self.board.chosen

    @property
    def _gridded(self) -> bool:
        return self.board.layout.grid and not self.board.layout.zoomed

    @property
    def place(self) -> str:
        board, layout = self.board, self.board.layout
        marked = sum(each.id in board.marked for each in board.sessions)
        unzoomed = "grid" if layout.grid else "agents"
        return joined(
            "zoom" if layout.zoomed else unzoomed,
            f"page {self.page + 1}/{len(self._pages)}" if len(self._pages) > 1 else "",
            f"/{one_line(board.query)}" if board.query else "",
            f"{marked} marked" if marked else "",
            "with finished" if layout.finished else "",
        )

    def offers(self, action: str) -> bool:
        match action:
            case "inbox" | "next":
                return bool(self.app.fleet.waiting())
            case "next_page":
                return len(self._pages) > 1
            case "pin":
                return self._gridded
        return super().offers(action)

    def panes(self) -> Sequence[PaneView]:
        return self.tiles.views

    def draw(self) -> None:
        app, board, layout = self.app, self.board, self.board.layout
        if app.typist.session:
            layout.selected = app.typist.session.id
        board.update(app.fleet.sessions.values(), app.gauges.headings())
        self._banner.display = bool(offer := app.recovery.offer())
        self._banner.show_rows([spread(offer, [], self.size.width)])
        self.sidebar.display = bool(board.items) and not ((layout.grid or layout.zoomed) and board.sessions)
        self.tiles.display, self._empty.display = bool(board.sessions), not board.sessions
        if self.sidebar.display:
            self.sidebar.show_sessions(
                board.items,
                board.cursor,
                marked=board.marked,
                notes=app.gauges.notes,
                branch=app.gauges.branch,
                now=app.fleet.now(),
            )
        self._draw_tiles()
        if not board.sessions:
            self._draw_empty()
        self._notice_reading()

    def _draw_tiles(self) -> None:
        board, selected, room = self.board, self.board.selected, (self.size.width, self.size.height - 2)
        self._pages = (
            board.pages(math.prod(tiles.capacity(*room)))
            if self._gridded
            else [[selected] if selected else []]
        )
        if self.page >= len(self._pages) or selected not in self._pages[self.page]:
            self.page = next((number for number, page in enumerate(self._pages) if selected in page), 0)
        shown = self._pages[self.page]
        views = self.tiles.lay_out(len(shown), *tiles.shape(max(1, len(self._pages[0])), *room))
        for view, session in zip(views, shown, strict=True):
            note, view.chosen = self.app.typist.note(session), session is selected
            pinned = self._gridded and session.id in board.layout.pinned
            tags = (" pinned" if pinned else "") + (" marked" if session.id in board.marked else "")
            view.show_session(session, tags=tags, note=note)
            view.set_class(self._gridded and session is selected, "-chosen")
            view.set_class(bool(note), "-typing")

    def _draw_empty(self) -> None:
        if self.board.query:
            title, offers = "Nothing matches.", {"back": "clear the filter"}
        else:
            finished = f"{'hide' if self.board.layout.finished else 'show'} finished sessions"
            title = "No agents are running."
            offers = {"open": "open an agent", "finished": finished, "help": "see every key"}
        rows = [
            ((f"{self.app.keymap.first(each):<4}", "bold accent"), (text, "muted"))
            for each, text in offers.items()
        ]
        # Under a popup the offers would show in part, and their keys would not work.
        self._empty.show_rows(
            [((title, "bold"),), (), *rows] if self.app.screen is self else [((title, "bold"),)]
        )

    def _notice_reading(self) -> None:
        session = self.subject
        unread = session and not session.seen and not session.blocked and not self._gridded
        reading = session.reference if session and unread and self.is_active and self.app.app_focus else ""
        if reading != self._reading:
            self._reading = reading
            self.app.spawn(self._mark_seen(reading), only="seen")

    async def _mark_seen(self, session: str) -> None:
        await anyio.sleep(READ_AFTER)
        if session and self.is_active and not self.app.away:
            with contextlib.suppress(AfError):
                await triage.mark_seen(self.app.engine, session)
        self._reading = ""

    def reveal(self, session_id: str) -> None:
        if all(each.id != session_id for each in self.board.sessions):
            self.board.query = ""
        self.board.layout.selected = session_id

    def _pane(self) -> PaneView | None:
        return next((view for view in self.tiles.views if view.session is self.subject), None)

    def _scroll(self, pages: int) -> None:
        if pane := self._pane():
            pane.scroll_back(pages * max(1, pane.size.height - 2))

    def do_down(self) -> None:
        self.board.move(self.tiles.columns if self.key == "down" else 1)

    def do_up(self) -> None:
        self.board.move(-self.tiles.columns if self.key == "up" else -1)

    def do_right(self) -> None:
        self.board.move(1 if self._gridded else 0)

    def do_left(self) -> None:
        self.board.move(-1 if self._gridded else 0)

    def do_first(self) -> None:
        self.board.move(-len(self.board.sessions))

    def do_last(self) -> None:
        self.board.move(len(self.board.sessions))

    def do_page_up(self) -> None:
        self._scroll(1)

    def do_page_down(self) -> None:
        self._scroll(-1)

    def _turn_page(self, step: int) -> None:
        if not self._gridded:
            return self.board.move(step * max(1, self.sidebar.size.height // 2))
        before, self.page = self._pages[self.page], (self.page + step) % len(self._pages)
        for session in [each for each in self._pages[self.page] if each not in before][:1]:
            self.reveal(session.id)
        return None

    def do_next_page(self) -> None:
        self._turn_page(1)

    def do_previous_page(self) -> None:
        self._turn_page(-1)

    def do_grid(self) -> None:
        self.board.layout.grid, self.board.layout.zoomed = not self._gridded, False

    def do_zoom(self) -> None:
        self.board.layout.zoomed ^= True

    def do_mark(self) -> None:
        self.board.marked ^= {self.board.layout.selected}
        self.board.move(1)

    def do_pin(self) -> None:
        layout = self.board.layout
        layout.pinned = sorted((set(layout.pinned) ^ {layout.selected}) & self.app.fleet.sessions.keys())

    async def do_filter(self) -> None:
        await self.app.push_screen(
            Seek("Filter", lambda text: setattr(self.board, "query", text), self.board.query)
        )

    async def do_finished(self) -> None:
        self.board.layout.finished ^= True
        await self.app.fleet.show_finished(self.board.layout.finished)

    def do_back(self) -> None:
        board, pane = self.board, self._pane()
        if pane and pane.back:
            pane.scroll_back(-pane.back)
        elif board.marked:
            board.marked.clear()
        elif board.query:
            board.query = ""
        elif board.layout.zoomed:
            board.layout.zoomed = False
        else:
            self.app.recovery.decline()

    def do_quit(self) -> None:
        self.app.leave()

    def on_menu_picked(self, message: Menu.Picked) -> None:
        items = self.board.items
        if message.index < len(items) and isinstance(item := items[message.index], Item):
            self._clicked(item.session)
            if message.twice:
                self.later("attach")

    def on_pane_view_clicked(self, message: PaneView.Clicked) -> None:
        if message.view.session:
            self._clicked(message.view.session)

    def _clicked(self, session: Session) -> None:
        if session.id != self.board.layout.selected:
            self.app.typist.stop()
        self.reveal(session.id)
        self.app.redraw()
