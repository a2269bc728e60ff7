"""Searching all conversations as the user types."""

import re

from rich.cells import cell_len
from textual.app import ComposeResult

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.fields import LineInput
from agentfactory.app.workspace.view import View, ViewContext
from agentfactory.app.workspace.views.conversation import Conversation
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.history import search
from agentfactory.core.model.session import qualified
from agentfactory.core.text.display import counted, joined, one_line
from agentfactory.core.text.durations import format_age
from agentfactory.widgets.menu import Entry, Menu
from agentfactory.widgets.spans import justify

_LIMIT = 100
_ONE_ROW_FROM, _NAME_COLUMN = 120, 24  # columns


def _without_marks(excerpt: str) -> str:
    """Less Markdown's marks for bold, and the header of an edit's diff."""
    return re.sub(r"\*\*(\w[^*]*\S)\*\*(?!\w)|--- \S+ \+\+\+ \S+ ", r"\1", excerpt)


class Search(View):
    DEFAULT_CSS = """
    Search Menu { height: 1fr; }
    Search Input, Search Input:focus {
        border: round $border; padding: 0 1; background: $background; background-tint: transparent;
    }
    """
    SCOPES = (keys.EDITING,)
    OMITS = "complete complete_back newline"
    HINTS = "accept later cancel"
    LABELS = {"accept": "go there", "later": "next", "cancel": "back"}  # noqa: RUF012

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self._field = LineInput(placeholder="Words to find in all conversations")
        self._menu = Menu()
        self._matches: list[search.Match] = []
        self._found_for = ""
        self._index = 0
        self._indexing = True

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield self._field
        yield self._menu
        yield self.key_bar

    @property
    def breadcrumb(self) -> str:
        count = (
            f"the latest {_LIMIT}" if len(self._matches) == _LIMIT else counted(len(self._matches), "message")
        )
        return joined("search", count if self._found_for else "", "still reading" * self._indexing)

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self.run_worker(self._update_index())

    async def _update_index(self) -> None:
        with self.ui.reporting():
            await search.update_index(self.engine, self.on_input_changed)
        self._indexing = False
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self.ui.spawn(self._find(), only="search")

    async def _find(self) -> None:
        query = self._field.text.strip()
        self._matches = await search.find_indexed(self.engine, query, _LIMIT)
        self._index = min(self._index, max(0, len(self._matches) - 1)) if query == self._found_for else 0
        self._found_for = query
        self.ui.redraw()

    def draw(self) -> None:
        words = re.compile(f"({'|'.join(map(re.escape, self._found_for.split()))})", re.I)
        names = [one_line(qualified(each.host, each.name)) for each in self._matches]
        column = min(max(map(cell_len, names), default=0), _NAME_COLUMN) + 2

        def entry(index: int) -> Entry:
            match = self._matches[index]
            parts = words.split(_without_marks(match.text))
            text = [(part, "bold amber" if number % 2 else "") for number, part in enumerate(parts)]
            name, age = [(names[index], "accent")], [(format_age(self.fleet.now() - match.at), "muted")]
            if self.size.width >= _ONE_ROW_FROM:
                return [([*justify(name, [("  ", "")], column + 1), *text], age)]
            return [(name, age), ([("  ", ""), *text], [])]

        if self._matches:
            self._menu.show(len(self._matches), self._index, entry)
        else:
            self._menu.show(1, None, lambda _: [([(f" {self._nothing_found()}", "muted")], [])])

    def _nothing_found(self) -> str:
        if not self._found_for:
            return "It looks in prompts, replies and tool calls, on all hosts."
        return "Nothing so far." if self._indexing else "No message has all of these words."

    @handles("later")
    def do_later(self) -> None:
        self._index = min(self._index + 1, max(0, len(self._matches) - 1))

    @handles("earlier")
    def do_earlier(self) -> None:
        self._index = max(self._index - 1, 0)

    @handles("accept")
    async def do_accept(self) -> None:
        if self._found_for != self._field.text.strip():
            await self._find()
        if self._matches:
            match = self._matches[self._index]
            session = SessionHandle(self.engine.on_host(match.host), match.session).session
            await self.app.push_screen(
                Conversation(self.context, session, (match.at, self._found_for.split()[0]))
            )

    @handles("cancel")
    def do_cancel(self) -> None:
        self.close()

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self._index = message.index
        self.perform_later("accept")

    def on_menu_wheeled(self, message: Menu.Wheeled) -> None:
        message.prevent_default()
        self.perform_later("later" if message.step > 0 else "earlier")
