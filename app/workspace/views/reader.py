"""A view of text to scroll through and search."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.popups.questions import Seek
from agentfactory.app.workspace.views.view import View
from agentfactory.core.model.session import Session
from agentfactory.widgets.pager import Pager


class Reader(View):
    SCOPES: ClassVar[Sequence[keys.Scope]] = (keys.READING, keys.MOVING, keys.ANYWHERE)
    HINTS = "search next_match previous_match back"
    SEARCH_STEP = 1

    def __init__(self, title: str, session: Session | None = None) -> None:
        super().__init__()
        self.pager = Pager(title)
        self._session = session

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield self.pager
        yield self.key_bar

    @property
    def subject(self) -> Session | None:
        return self._session and self.app.fleet.sessions.get(self._session.id, self._session)

    def has(self, action: str) -> bool:
        if action in ("next_match", "previous_match"):
            return bool(self.pager.sought)
        return action != "type" and super().has(action)

    def do_down(self) -> None:
        self.pager.scroll_rows(1)

    def do_up(self) -> None:
        self.pager.scroll_rows(-1)

    def do_page_down(self) -> None:
        self.pager.scroll_rows(self.pager.size.height - 1)

    def do_page_up(self) -> None:
        self.pager.scroll_rows(1 - self.pager.size.height)

    def do_first(self) -> None:
        self.pager.jump(0)

    def do_last(self) -> None:
        self.pager.jump(len(self.pager.lines))

    async def do_search(self) -> None:
        def changed(text: str) -> None:
            if text != self.pager.sought:
                self.pager.find(text, self.SEARCH_STEP)

        await self.app.push_screen(Seek("Search", changed, self.pager.sought))

    def _find(self, step: int) -> None:
        if not self.pager.find(self.pager.sought, step):
            self.app.say("No line matches.")

    def do_next_match(self) -> None:
        self._find(self.SEARCH_STEP)

    def do_previous_match(self) -> None:
        self._find(-self.SEARCH_STEP)

    def do_copy(self) -> None:
        self.app.actions.copy(self.pager.text)

    def do_back(self) -> None:
        if self.pager.sought:
            self.pager.find("", 1)
        else:
            self.close()
