"""A session's conversation. It opens at the end, and reads further back as the user goes there."""

import math

import anyio

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.view import ViewContext
from agentfactory.app.workspace.views.text import TextView
from agentfactory.core.history.messages import Message, messages_of, open_history
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line
from agentfactory.widgets.conversation import Layout, lay_out
from agentfactory.widgets.spans import Spans

_FIRST_MESSAGES, _MORE_MESSAGES = 30, 60
_MOST_AT_ONCE = 2000  # messages that a search or a jump to the start takes in
_MOST_AFTER = 200  # messages that are shown after one that a search has led to
_WAIT = _CLOCK_ERROR = 1.0


class Conversation(TextView):
    SCOPES = (keys.CONVERSATION, keys.READING, keys.MOVING, keys.SESSION, keys.ANYWHERE)
    OMITS = "type"
    HINTS = "previous_turn next_turn search next_match previous_match fold follow send attach copy back"
    LABELS = {"copy": "copy turn"}  # noqa: RUF012
    SEARCH_STEP = -1

    def __init__(
        self, context: ViewContext, session: Session, place: tuple[float, str] | None = None
    ) -> None:
        """With a `place`, it opens at the message of that time, and marks that word."""
        super().__init__(context, one_line(session.address), session)
        self._history = open_history(self.fleet.agent(session))
        self._folder = session.work_dir
        self._reading = anyio.Lock()
        self._messages: list[Message] | None = None  # those that are shown
        self._place = place
        self._until = math.inf  # later messages are left out, while the view is far back
        self._has_earlier = False
        self._laid_out = Layout([], [])
        self._unfolded, self._width = False, 0
        self._was_searched = False  # a search must see the calls that a long run leaves out
        self._turn: int | None = None  # the row of the prompt that was stepped to
        self.pager.following = True
        self.pager.show([(("Reading…", "muted"),)])

    @property
    def breadcrumb(self) -> str:
        return "conversation"

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    async def _follow(self) -> None:
        with self.ui.reporting():
            await (self._open_at(*self._place) if self._place else self._read_back(_FIRST_MESSAGES))
            while True:
                known = self._history.entries
                await self._history.read_newer(_WAIT)
                if self._history.entries is not known:
                    since = self._messages[0].at if self._messages else 0
                    self._show([each for each in self._all() if each.at >= since])
                await anyio.sleep(0.1)

    def _all(self) -> list[Message]:
        return [each for each in messages_of(self._history.entries) if each.at <= self._until]

    async def _open_at(self, at: float, word: str) -> None:
        await self._history.read_until(lambda entries: entries and entries[0].at < at - _CLOCK_ERROR)
        found = self._all()
        place = min(
            range(len(found)),
            key=lambda index: (word.lower() not in found[index].text.lower(), abs(found[index].at - at)),
            default=0,
        )
        if len(found) > place + _MOST_AFTER:
            self._until = found[place + _MOST_AFTER].at
        self._unfolded = any(each.role == "tool" for each in found[place : place + 1])
        after = len(self._all()) - place
        await self._read_back(after + _FIRST_MESSAGES)
        row = len(self.pager.lines) - len(self._lay_out((self._messages or [])[-after:]).rows) - 2
        self.pager.jump(row)
        self.pager.find_from(row, word)

    async def _read_back(self, more: int) -> None:
        async with self._reading:
            history, count = self._history, len(self._messages or ()) + more
            await history.read_until(lambda _: len(self._all()) > count)
            found = self._all()
            self._has_earlier = len(found) > count
            before = len(self.pager.lines)
            await anyio.to_thread.run_sync(
                self._lay_out, found[-count:]
            )  # so that Markdown is cached off the loop
            self._show(self._all()[len(found[:-count]) :], rows_before=before)

    def _lay_out(self, messages: list[Message]) -> Layout:
        return lay_out(
            messages,
            max(30, self.size.width - 4),
            unfolded=self._unfolded,
            every_call=self._was_searched,
            folder=self._folder,
        )

    def _show(self, messages: list[Message], rows_before: int | None = None) -> None:
        """With `rows_before`, the new rows are at the top, and the view holds still."""
        self._messages, self._width, self._turn = messages, self.size.width, None
        rows, prompts = self._lay_out(messages)
        notes = [
            self._history.note,
            "Scroll up for more." * self._has_earlier,
            "Nothing has been said yet." * (not rows),
        ]
        head: list[Spans] = [row for note in notes if note for row in (((note, "muted"),), ())]
        if self._until != math.inf:
            rows += [(), ((f"{self.keymap.main_key('last')} goes to the latest.", "muted"),)]
        self._laid_out = Layout(head + rows, [len(head) + row for row in prompts])
        added = 0 if rows_before is None else len(self._laid_out.rows) - rows_before
        self.pager.show(self._laid_out.rows, dropped=-added)

    def draw(self) -> None:
        if self._messages is not None and self._width != self.size.width:
            self._show(self._messages)
        if self._has_earlier and self.pager.top < self.pager.size.height and not self._reading.locked():
            self.ui.spawn(self._read_back(_MORE_MESSAGES))

    def _present_row(self) -> int:
        """The prompt that was stepped to while it is in view, since the last ones cannot be scrolled to the top."""
        top = self.pager.top
        return (
            self._turn if self._turn is not None and 0 <= self._turn - top < self.pager.size.height else top
        )

    def _go_to(self, row: int | None) -> None:
        if row is not None:
            self._turn = row
            self.pager.jump(row)

    @handles("previous_turn")
    async def do_previous_turn(self) -> None:
        while self._has_earlier and not any(row < self._present_row() for row in self._laid_out.prompts):
            await self._read_back(_MORE_MESSAGES)
        self._go_to(max((row for row in self._laid_out.prompts if row < self._present_row()), default=None))

    @handles("next_turn")
    def do_next_turn(self) -> None:
        self._go_to(min((row for row in self._laid_out.prompts if row > self._present_row()), default=None))

    @handles("fold")
    def do_fold(self) -> None:
        self._unfolded ^= True
        self._lay_out_again()

    def _lay_out_again(self) -> None:
        """If the rows have changed, the view goes to the start of the turn that it was in."""
        before = self._laid_out
        turn = sum(row <= self.pager.top for row in before.prompts)
        self._show(self._messages or [])
        if turn and self._laid_out != before and not self.pager.following:
            self._go_to(self._laid_out.prompts[turn - 1])

    @handles("first")
    async def do_first(self) -> None:  # type: ignore[override]
        await self._read_back(_MOST_AT_ONCE)
        super().do_first()

    @handles("last")
    def do_last(self) -> None:
        if self._until != math.inf:
            self._until, self._has_earlier = math.inf, True
            self._show(self._all()[-_MORE_MESSAGES:])
        self.pager.following = True
        self.pager.redraw()

    @handles("follow")
    def do_follow(self) -> None:
        self.pager.following ^= True
        self.pager.redraw()

    @handles("search")
    async def do_search(self) -> None:
        async def read_back() -> None:
            await self._read_back(_MOST_AT_ONCE)
            if self.pager.search_text:
                self._find(0 if self.pager.has_match else self.SEARCH_STEP)

        self._was_searched = True
        if self._messages:
            self._lay_out_again()
        if self._has_earlier:
            self.ui.spawn(read_back())
        await super().do_search()

    @handles("copy")
    def do_copy(self) -> None:
        """The replies of the turn in view, as the agent wrote them."""
        row = len(self.pager.lines) if self.pager.following else self._present_row()
        wanted, turn, replies = max(1, sum(each <= row for each in self._laid_out.prompts)), 0, []
        for message in self._messages or ():
            turn += message.role == "user"
            replies += [message.text] if turn == wanted and message.role == "assistant" else []
        self.ui.copy_text("\n\n".join(replies))

    @handles("history")
    def do_history(self) -> None:
        self.close()
