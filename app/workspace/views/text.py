"""A view of text to scroll through and search."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.dialogs import SearchBar
from agentfactory.app.workspace.view import View, ViewContext
from agentfactory.core.model.session import Session
from agentfactory.widgets.pager import Pager


class TextView(View):
    SCOPES: ClassVar[Sequence[keys.Scope]] = (keys.READING, keys.MOVING, keys.ANYWHERE)
    OMITS = "follow"
    HINTS = "search next_match previous_match back"
    SEARCH_STEP = 1

    def __init__(self, context: ViewContext, title: str, session: Session | None = None) -> None:
        super().__init__(context)
        self.pager = Pager(title)
        self._session = session

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield self.pager
        yield self.key_bar

    @property
    def selected(self) -> Session | None:
        return self._session and self.fleet.sessions.get(self._session.id, self._session)

    def key_state(self) -> ViewState:
        return ViewState(self.selected, self.targets, searching=bool(self.pager.search_text))

    @handles("down")
    def do_down(self) -> None:
        self.pager.scroll_rows(1)

    @handles("up")
    def do_up(self) -> None:
        self.pager.scroll_rows(-1)

    @handles("page_down")
    def do_page_down(self) -> None:
        self.pager.scroll_rows(self.pager.size.height - 1)

    @handles("page_up")
    def do_page_up(self) -> None:
        self.pager.scroll_rows(1 - self.pager.size.height)

    @handles("first")
    def do_first(self) -> None:
        self.pager.jump(0)

    @handles("last")
    def do_last(self) -> None:
        self.pager.jump(len(self.pager.lines))

    @handles("search")
    async def do_search(self) -> None:
        def changed(text: str) -> None:
            if text != self.pager.search_text:
                self.pager.find(text, self.SEARCH_STEP)

        await self.app.push_screen(SearchBar(self.context, "Search", changed, self.pager.search_text))

    def _find(self, step: int) -> None:
        if not self.pager.find(self.pager.search_text, step):
            self.ui.show_toast("No line matches.")

    @handles("next_match")
    def do_next_match(self) -> None:
        self._find(self.SEARCH_STEP)

    @handles("previous_match")
    def do_previous_match(self) -> None:
        self._find(-self.SEARCH_STEP)

    @handles("copy")
    def do_copy(self) -> None:
        self.ui.copy_text(self.pager.text)

    @handles("back")
    def do_back(self) -> None:
        if self.pager.search_text:
            self.pager.find("", 1)
        else:
            self.close()
