"""The first view: the list beside one pane, or a grid of panes."""

import contextlib
import math
from collections.abc import Sequence

import anyio
from textual.app import ComposeResult
from textual.containers import Horizontal

from agentfactory.app.workspace.interfaces import Terminal
from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.state.saved import Layout
from agentfactory.app.workspace.state.session_list import SessionList
from agentfactory.app.workspace.view import View, ViewContext
from agentfactory.app.workspace.watchers.metrics import Metrics
from agentfactory.app.workspace.watchers.recovery import Recovery
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import triage
from agentfactory.core.text.display import joined, one_line
from agentfactory.widgets import tiles
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.pane import PaneView
from agentfactory.widgets.rows import Rows
from agentfactory.widgets.sidebar import Item, Sidebar
from agentfactory.widgets.spans import justify

READ_AFTER = 2.0  # seconds in view after which a reply counts as read


class Home(View):
    DEFAULT_CSS = "Home #empty { height: 1fr; padding: 1 2; } Home #banner { height: 1; display: none; }"
    SCOPES = (keys.MOVING, keys.SESSION, keys.FLEET, keys.ANYWHERE)
    HINTS = (
        "inbox next resume remove type attach send open next_page pin grid zoom history detail logs diff"
        " shell close filter search_all command help quit"
    )
    SIZES_AGENTS = True

    def __init__(
        self, context: ViewContext, layout: Layout, metrics: Metrics, recovery: Recovery, terminal: Terminal
    ) -> None:
        super().__init__(context)
        self.metrics, self.recovery, self._terminal = metrics, recovery, terminal
        self.session_list = SessionList(layout)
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
        if not (self.fleet.sessions or self.recovery.restorable):
            self.perform_later("open")

    @property
    def selected(self) -> Session | None:
        return self.session_list.selected

    @property
    def targets(self) -> list[Session]:
        return self.session_list.targets

    @property
    def _in_grid(self) -> bool:
        return self.session_list.layout.grid and not self.session_list.layout.zoomed

    @property
    def breadcrumb(self) -> str:
        session_list, layout = self.session_list, self.session_list.layout
        marked = sum(each.id in session_list.marked for each in session_list.sessions)
        unzoomed = "grid" if layout.grid else "agents"
        return joined(
            "zoom" if layout.zoomed else unzoomed,
            f"page {self.page + 1}/{len(self._pages)}" if len(self._pages) > 1 else "",
            f"/{one_line(session_list.query)}" if session_list.query else "",
            f"{marked} marked" if marked else "",
            "with finished" if layout.finished else "",
        )

    def key_state(self) -> ViewState:
        return ViewState(
            self.selected,
            self.targets,
            anyone_waiting=bool(self.fleet.waiting()),
            in_grid=self._in_grid,
            has_pages=len(self._pages) > 1,
        )

    def panes(self) -> Sequence[PaneView]:
        return self.tiles.views

    def draw(self) -> None:
        session_list, layout = self.session_list, self.session_list.layout
        if self.context.forwarder.session:
            layout.selected = self.context.forwarder.session.id
        session_list.update(self.fleet.sessions.values(), self.metrics.headings())
        self._banner.display = bool(offer := self.recovery.offer())
        self._banner.show_rows([justify(offer, [], self.size.width)])
        self.sidebar.display = bool(session_list.items) and not (
            (layout.grid or layout.zoomed) and session_list.sessions
        )
        self.tiles.display, self._empty.display = bool(session_list.sessions), not session_list.sessions
        if self.sidebar.display:
            self.sidebar.show_sessions(
                session_list.items,
                session_list.cursor,
                marked=session_list.marked,
                notes=self.metrics.notes,
                branch=self.metrics.branch,
                now=self.fleet.now(),
            )
        self._draw_tiles()
        if not session_list.sessions:
            self._draw_empty()
        self._track_reading()

    def _draw_tiles(self) -> None:
        session_list, selected, room = (
            self.session_list,
            self.session_list.selected,
            (self.size.width, self.size.height - 2),
        )
        self._pages = (
            session_list.pages(math.prod(tiles.capacity(*room)))
            if self._in_grid
            else [[selected] if selected else []]
        )
        if self.page >= len(self._pages) or selected not in self._pages[self.page]:
            self.page = next((number for number, page in enumerate(self._pages) if selected in page), 0)
        shown = self._pages[self.page]
        views = self.tiles.lay_out(len(shown), *tiles.shape(max(1, len(self._pages[0])), *room))
        for view, session in zip(views, shown, strict=True):
            note, view.chosen = self.context.forwarder.note(session), session is selected
            pinned = self._in_grid and session.id in session_list.layout.pinned
            tags = (" pinned" if pinned else "") + (" marked" if session.id in session_list.marked else "")
            view.show_session(session, tags=tags, note=note)
            view.set_class(self._in_grid and session is selected, "-chosen")
            view.set_class(bool(note), "-typing")

    def _draw_empty(self) -> None:
        if self.session_list.query:
            title, offers = "Nothing matches.", {"back": "clear the filter"}
        else:
            finished = f"{'hide' if self.session_list.layout.finished else 'show'} finished sessions"
            title = "No agents are running."
            offers = {"open": "open an agent", "finished": finished, "help": "see every key"}
        rows = [
            ((f"{self.keymap.main_key(each):<4}", "bold accent"), (text, "muted"))
            for each, text in offers.items()
        ]
        # Hide the key hints under a popup, which would cover part of them and take their keys.
        self._empty.show_rows(
            [((title, "bold"),), (), *rows] if self.app.screen is self else [((title, "bold"),)]
        )

    def _track_reading(self) -> None:
        session = self.selected
        unread = session and session.live and not session.seen and not session.blocked and not self._in_grid
        reading = (
            session.reference if session and unread and self.is_active and self._terminal.is_focused else ""
        )
        if reading != self._reading:
            self._reading = reading
            self.ui.spawn(self._mark_seen(reading), only="seen")

    async def _mark_seen(self, session: str) -> None:
        await anyio.sleep(READ_AFTER)
        if session and self.is_active and not self._terminal.handed_over:
            with contextlib.suppress(AfError):
                await triage.mark_seen(self.engine, session)
        self._reading = ""

    def reveal(self, session_id: str) -> None:
        if all(each.id != session_id for each in self.session_list.sessions):
            self.session_list.query = ""
        self.session_list.layout.selected = session_id

    def _pane(self) -> PaneView | None:
        return next((view for view in self.tiles.views if view.session is self.selected), None)

    def _scroll(self, pages: int) -> None:
        handle = self.fleet.agent(self.selected) if self.selected else None
        is_full_screen = handle and (not handle.pane or handle.pane.alternate)
        # A full-screen agent has no scrollback, so what lies above its screen is in its conversation.
        if pages > 0 and handle and is_full_screen and handle.harness.has_history:
            self.perform_later("history")
        elif pane := self._pane():
            pane.scroll_back(pages * max(1, pane.size.height - 2))

    @handles("down")
    def do_down(self) -> None:
        self.session_list.move(self.tiles.columns if self.key == "down" else 1)

    @handles("up")
    def do_up(self) -> None:
        self.session_list.move(-self.tiles.columns if self.key == "up" else -1)

    @handles("right")
    def do_right(self) -> None:
        self.session_list.move(1 if self._in_grid else 0)

    @handles("left")
    def do_left(self) -> None:
        self.session_list.move(-1 if self._in_grid else 0)

    @handles("first")
    def do_first(self) -> None:
        self.session_list.move(-len(self.session_list.sessions))

    @handles("last")
    def do_last(self) -> None:
        self.session_list.move(len(self.session_list.sessions))

    @handles("page_up")
    def do_page_up(self) -> None:
        self._scroll(1)

    @handles("page_down")
    def do_page_down(self) -> None:
        self._scroll(-1)

    def _turn_page(self, step: int) -> None:
        if not self._in_grid:
            return self.session_list.move(step * max(1, self.sidebar.size.height // 2))
        before, self.page = self._pages[self.page], (self.page + step) % len(self._pages)
        for session in [each for each in self._pages[self.page] if each not in before][:1]:
            self.reveal(session.id)
        return None

    @handles("next_page")
    def do_next_page(self) -> None:
        self._turn_page(1)

    @handles("previous_page")
    def do_previous_page(self) -> None:
        self._turn_page(-1)

    @handles("grid")
    def do_grid(self) -> None:
        self.session_list.layout.grid, self.session_list.layout.zoomed = not self._in_grid, False

    @handles("zoom")
    def do_zoom(self) -> None:
        self.session_list.layout.zoomed ^= True

    @handles("mark")
    def do_mark(self) -> None:
        self.session_list.marked ^= {self.session_list.layout.selected}
        self.session_list.move(1)

    @handles("pin")
    def do_pin(self) -> None:
        layout = self.session_list.layout
        layout.pinned = sorted((set(layout.pinned) ^ {layout.selected}) & self.fleet.sessions.keys())

    @handles("filter")
    async def do_filter(self) -> None:
        from agentfactory.app.workspace.popups.dialogs import SearchBar

        await self.app.push_screen(
            SearchBar(
                self.context,
                "Filter",
                lambda text: setattr(self.session_list, "query", text),
                self.session_list.query,
            )
        )

    @handles("finished")
    async def do_finished(self) -> None:
        self.session_list.layout.finished ^= True
        await self.fleet.show_finished(self.session_list.layout.finished)

    @handles("back")
    def do_back(self) -> None:
        session_list, pane = self.session_list, self._pane()
        if pane and pane.back:
            pane.scroll_back(-pane.back)
        elif session_list.marked:
            session_list.marked.clear()
        elif session_list.query:
            session_list.query = ""
        elif session_list.layout.zoomed:
            session_list.layout.zoomed = False
        else:
            self.recovery.decline()

    @handles("quit")
    def do_quit(self) -> None:
        self.ui.request_quit()

    def on_menu_picked(self, message: Menu.Picked) -> None:
        items = self.session_list.items
        if message.index < len(items) and isinstance(item := items[message.index], Item):
            self._clicked(item.session)
            if message.double_click:
                self.perform_later("attach")

    def on_pane_view_clicked(self, message: PaneView.Clicked) -> None:
        if message.view.session:
            self._clicked(message.view.session)

    def _clicked(self, session: Session) -> None:
        if session.id != self.session_list.layout.selected:
            self.context.forwarder.stop()
        self.reveal(session.id)
        self.ui.redraw()
