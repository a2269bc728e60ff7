"""The inbox of agents that need the user. One key answers an item and brings up the next."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.state.inbox import InboxItem, InboxQueue
from agentfactory.app.workspace.state.saved import Layout
from agentfactory.app.workspace.view import View, ViewContext
from agentfactory.core.alerts.text import headline, summary
from agentfactory.core.input import answers, replies
from agentfactory.core.input.delivery import Receipt
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Question, Session
from agentfactory.core.monitor import triage
from agentfactory.core.text.display import one_line
from agentfactory.core.text.durations import format_age
from agentfactory.widgets.menu import Entry, Menu
from agentfactory.widgets.pane import PaneView
from agentfactory.widgets.request import Hints, Request
from agentfactory.widgets.status import badge


class Prompts(Protocol):
    """How the inbox asks the user for a reply in words, and delivers it."""

    async def compose_for(
        self, sessions: list[Session], send: Callable[[str], object], title: str = ""
    ) -> None: ...

    async def deliver(self, session: Session, text: str, delivery: Awaitable[Receipt]) -> None: ...


def _boxes(question: Question) -> list[str]:
    return list(filter(None, map(answers.tick_box, question.options)))


class Inbox(View):
    """The agent's screen is cropped here, since a resize would redraw the dialog that is being answered."""

    DEFAULT_CSS = "Inbox Menu { width: 26%; min-width: 27; max-width: 46; height: 1fr; }"
    SCOPES = (keys.INBOX, keys.MOVING, keys.SESSION, keys.ANYWHERE)
    OMITS = "remove resume"
    HINTS = "option approve deny dismiss history reply skip snooze attach type detail back"
    TOASTS_ALERTS = False

    def __init__(self, context: ViewContext, layout: Layout, prompts: Prompts) -> None:
        super().__init__(context)
        self._saved_layout, self._prompts = layout, prompts
        self.queue = InboxQueue()
        self.request = Request()
        self.pane = PaneView()
        self._menu = Menu()

    def compose(self) -> ComposeResult:
        self._saved_layout.inbox = True
        self.queue.update(self.fleet.waiting(), self.fleet.now(), first=True)
        yield self.top_bar
        yield Horizontal(self._menu, Vertical(self.request, self.pane))
        yield self.key_bar

    def on_unmount(self) -> None:
        if self.app.is_running and not self.ui.quitting:
            self._saved_layout.inbox = False

    @property
    def selected(self) -> Session | None:
        item = self.queue.current
        return self.fleet.sessions.get(item.session.id) if item else None

    @property
    def breadcrumb(self) -> str:
        return f"inbox · {len(self.queue.open) or 'none'} waiting"

    def panes(self) -> Sequence[PaneView]:
        return [self.pane]

    def draw(self) -> None:
        queue, now = self.queue, self.fleet.now()
        if not self.context.forwarder.session:
            queue.update(self.fleet.waiting(), now)

        def entry(index: int) -> Entry:
            item = queue.items[index]
            name, (glyph, word, role) = one_line(item.session.address), badge(item.session)
            if item.outcome:
                return [([(f"· {name}", "muted")], []), ([(f"  {one_line(item.outcome)}", "muted")], [])]
            age = (f" {format_age(now - item.session.since)}", "muted")
            first = [(f"{glyph} ", role), (name, "bold")], [(word, role)]
            return [first, ([(f"  {summary(item.session)}", "muted")], [age])]

        self._menu.display = self.pane.display = bool(queue.items)
        self._menu.show(len(queue.items), queue.index, entry)
        note = self.context.forwarder.note(self.selected)
        self.pane.show_session(self.selected, note=note)
        self.pane.set_class(bool(note), "-typing")
        item, room = queue.current, max(6, (self.size.height - 2) * 2 // 3)
        if item and not item.outcome:
            keymap = self.keymap
            hints = Hints(*map(keymap.main_key, ("page_up", "page_down", "attach", "history")))
            self.request.show(headline(item.session), item.session, room, hints)
        elif queue.open:
            self.request.show_message(
                f"That one is settled. {self.keymap.main_key('skip')} goes to the next."
            )
        else:
            self.request.show_message("Nobody needs you.")

    def key_state(self) -> ViewState:
        item = self.queue.current
        waiting = item.session if item and not item.outcome else None
        return ViewState(
            self.selected,
            self.targets,
            anyone_waiting=bool(self.queue.open),
            settled=waiting is None,
            question=waiting.question if waiting else None,
            dismissable=waiting is not None and not replace(waiting, seen=True).needs_user,
        )

    def _waiting(self) -> InboxItem:
        """The current item. Raises if it is settled, or changed too recently for the user to have read it."""
        item = self.queue.current
        if not item or item.outcome:
            raise AfError("That one no longer waits; nothing was sent.")
        if self.queue.just_changed(self.fleet.now()):
            raise AfError(f"{item.session.name} has only just asked this; nothing was sent.")
        return item

    def _settle(self, item: InboxItem, outcome: str, work: Awaitable[object]) -> None:
        """Moves to the next item while `work` delivers the answer. If that fails, this item is reopened."""

        async def run() -> None:
            try:
                await work
            except Exception:
                item.outcome = ""
                raise
            finally:
                item.busy = False
                self.ui.fleet_changed()

        item.busy = True
        self.queue.settle(item, outcome)
        self.ui.spawn(run())

    async def _tick(self, item: InboxItem, choice: str, question: Question) -> None:
        """The item stays, and later keys wait, since they are meant for the same question."""
        item.busy = True
        try:
            await answers.answer(self.engine, item.session.reference, choice, shown=question)
        except AfError:
            self.queue.hold(self.fleet.now())  # or a key that was typed ahead would submit without this tick
            raise
        finally:
            item.busy = False
        self.fleet.update()
        session = self.fleet.sessions.get(item.session.id)
        if session and session.question and _boxes(session.question) == _boxes(question):
            item.session = session
            self.queue.select(self.queue.index)  # the user made this change, so there is no need to wait

    async def _answer(self, choice: str) -> None:
        item = self._waiting()
        if not (question := item.session.question):
            raise AfError(
                f"{item.session.name} shows no dialog; {self.keymap.main_key('reply')} replies in words."
            )
        if choice == "yes" and question.partial:
            attach = self.keymap.main_key("attach")
            raise AfError(
                f"af has only part of this request, so nothing was approved. Press {attach} to read the rest."
            )
        picked = question.options[answers.pick(question, choice)] if question.options else choice
        if answers.tick_box(picked):
            await self._tick(item, choice, question)
            return
        self._settle(
            item, picked, answers.answer(self.engine, item.session.reference, choice, shown=question)
        )

    @handles("option")
    async def do_option(self) -> None:
        if self.key in (digits := self.keymap.keys["option"]):
            await self._answer(str(digits.index(self.key) + 1))

    async def on_request_chosen(self, message: Request.Chosen) -> None:
        with self.ui.reporting():
            await self._answer(str(message.number))
        self.ui.redraw()

    @handles("approve")
    async def do_approve(self) -> None:
        await self._answer("yes")

    @handles("deny")
    async def do_deny(self) -> None:
        await self._answer("no")

    @handles("dismiss")
    def do_dismiss(self) -> None:
        item = self._waiting()
        self._settle(item, "dismissed", triage.mark_seen(self.engine, item.session.reference))

    @handles("reply")
    async def do_reply(self) -> None:
        # Open the box even if the item has changed. Otherwise the reply being typed would act as keys.
        if not (item := self.queue.current):
            return
        session = item.session
        shown = None if item.outcome else session.question

        def reply(text: str) -> None:
            delivery = replies.reply(self.engine, session.reference, text, shown=shown)
            self._settle(item, "replied", self._prompts.deliver(session, text, delivery))

        title = f"Turn this down, and tell {one_line(session.address)} what to do"
        await self._prompts.compose_for([session], reply, title if shown and shown.options else "")

    @handles("skip")
    def do_skip(self) -> None:
        self.queue.advance()

    @handles("snooze")
    def do_snooze(self) -> None:
        item = self._waiting()
        self.fleet.snooze(item.session)
        self.queue.settle(item, "snoozed")

    @handles("inbox")
    def do_inbox(self) -> None:
        self.close()

    @handles("down")
    def do_down(self) -> None:
        self.queue.select(self.queue.index + 1)

    @handles("up")
    def do_up(self) -> None:
        self.queue.select(self.queue.index - 1)

    @handles("first")
    def do_first(self) -> None:
        self.queue.select(0)

    @handles("last")
    def do_last(self) -> None:
        self.queue.select(len(self.queue.items))

    @handles("page_up")
    def do_page_up(self) -> None:
        if not self.request.turn_page(-1):
            self.pane.scroll_back(self.pane.size.height)

    @handles("page_down")
    def do_page_down(self) -> None:
        if not self.request.turn_page(1):
            self.pane.scroll_back(-self.pane.size.height)

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self.context.forwarder.stop()
        self.queue.select(message.index)
        self.ui.redraw()
