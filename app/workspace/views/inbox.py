"""One inbox over the fleet: a key answers, and the next item comes up."""

from collections.abc import Awaitable, Sequence

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.state.queue import Need, Queue
from agentfactory.app.workspace.views.view import View
from agentfactory.core.input import answers, replies
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import triage
from agentfactory.core.text.display import one_line
from agentfactory.core.text.durations import format_age
from agentfactory.widgets.menu import Entry, Menu
from agentfactory.widgets.pane import PaneView
from agentfactory.widgets.request import Hints, Request
from agentfactory.widgets.status import badge, gist, headline


class Inbox(View):
    """It crops the agent's screen and never resizes it, since that would redraw the dialog being answered."""

    DEFAULT_CSS = "Inbox Menu { width: 26%; min-width: 27; max-width: 46; height: 1fr; }"
    SCOPES = (keys.INBOX, keys.MOVING, keys.SESSION, keys.ANYWHERE)
    HINTS = "option approve deny dismiss reply skip snooze attach type detail back"
    TOASTS_ALERTS = False

    def __init__(self) -> None:
        super().__init__()
        self.queue = Queue()
        self.request = Request()
        self.pane = PaneView()
        self._menu = Menu()

    def compose(self) -> ComposeResult:
        self.app.memory.layout.inbox = True
        self.queue.update(self.app.fleet.waiting(), self.app.fleet.now(), first=True)
        yield self.top_bar
        yield Horizontal(self._menu, Vertical(self.request, self.pane))
        yield self.key_bar

    def on_unmount(self) -> None:
        if self.app.is_running and not self.app.leaving:
            self.app.memory.layout.inbox = False

    @property
    def subject(self) -> Session | None:
        need = self.queue.current
        return self.app.fleet.sessions.get(need.session.id) if need else None

    @property
    def place(self) -> str:
        return f"inbox · {len(self.queue.open) or 'none'} waiting"

    def panes(self) -> Sequence[PaneView]:
        return [self.pane]

    def draw(self) -> None:
        queue, now = self.queue, self.app.fleet.now()
        if not self.app.typist.session:
            queue.update(self.app.fleet.waiting(), now)

        def entry(index: int) -> Entry:
            need = queue.needs[index]
            name, (glyph, word, role) = one_line(need.session.address), badge(need.session)
            if need.outcome:
                return [([(f"· {name}", "muted")], []), ([(f"  {one_line(need.outcome)}", "muted")], [])]
            age = (f" {format_age(now - need.session.since)}", "muted")
            first = [(f"{glyph} ", role), (name, "bold")], [(word, role)]
            return [first, ([(f"  {gist(need.session)}", "muted")], [age])]

        self._menu.display = self.pane.display = bool(queue.needs)
        self._menu.show(len(queue.needs), queue.index, entry)
        note = self.app.typist.note(self.subject)
        self.pane.show_session(self.subject, note=note)
        self.pane.set_class(bool(note), "-typing")
        need, room = queue.current, max(6, (self.size.height - 2) * 2 // 3)
        if need and not need.outcome:
            keymap = self.app.keymap
            hints = Hints(keymap.first("page_up"), keymap.first("page_down"), keymap.first("attach"))
            self.request.show(headline(need.session), need.session, room, hints)
        elif queue.open:
            self.request.say(f"That one is settled. {self.app.keymap.first('skip')} goes to the next.")
        else:
            self.request.say("Nobody needs you.")

    def offers(self, action: str) -> bool:
        need = self.queue.current
        if not need or need.outcome:
            return action == "back" or (action == "skip" and bool(self.queue.open))
        question = need.session.question
        if action in ("approve", "deny") and question and question.options:
            try:
                answers.pick(question, "yes" if action == "approve" else "no")
            except AfError:
                return False
        wanted = {
            "option": bool(question and question.options),
            "approve": bool(question and not question.partial),
            "deny": bool(question),
            "detail": not self.has("dismiss"),
        }
        return wanted.get(action, True) and super().offers(action)

    def has(self, action: str) -> bool:
        if action == "dismiss":  # what cannot be dismissed leaves the key to the details
            need = self.queue.current
            return bool(need and not need.outcome and not replace(need.session, seen=True).needs_user)
        return action not in ("remove", "resume") and super().has(action)

    def _waiting(self) -> Need:
        """The item that the user is looking at."""
        need = self.queue.current
        if not need or need.outcome:
            raise AfError("That one no longer waits; nothing was sent.")
        if self.queue.just_changed(self.app.fleet.now()):
            raise AfError(f"{need.session.name} has only just asked this; nothing was sent.")
        return need

    def _settle(self, need: Need, outcome: str, work: Awaitable[object]) -> None:
        """Moves on at once. If the work fails, the item waits again where it was."""

        async def run() -> None:
            try:
                await work
            except Exception:
                need.outcome = ""
                raise
            finally:
                need.busy = False
                self.app.fleet_changed()

        need.busy = True
        self.queue.settle(need, outcome)
        self.app.spawn(run())

    def _answer(self, choice: str) -> None:
        need = self._waiting()
        if not (question := need.session.question):
            raise AfError(
                f"{need.session.name} shows no dialog; {self.app.keymap.first('reply')} replies in words."
            )
        if choice == "yes" and question.partial:
            attach = self.app.keymap.first("attach")
            raise AfError(
                f"af has only part of this request, so nothing was approved. Press {attach} to read the rest."
            )
        picked = question.options[answers.pick(question, choice)] if question.options else choice
        self._settle(
            need, picked, answers.answer(self.app.engine, need.session.reference, choice, shown=question)
        )

    def do_option(self) -> None:
        if self.key in (digits := self.app.keymap.keys["option"]):
            self._answer(str(digits.index(self.key) + 1))

    def on_request_chosen(self, message: Request.Chosen) -> None:
        with self.app.reporting():
            self._answer(str(message.number))
        self.app.redraw()

    def do_approve(self) -> None:
        self._answer("yes")

    def do_deny(self) -> None:
        self._answer("no")

    def do_dismiss(self) -> None:
        need = self._waiting()
        self._settle(need, "read", triage.mark_seen(self.app.engine, need.session.reference))

    async def do_reply(self) -> None:
        # The box opens whatever has changed, or the words that follow would act as keys.
        if not (need := self.queue.current):
            return
        session = need.session
        shown = None if need.outcome else session.question

        def reply(text: str) -> None:
            delivery = replies.reply(self.app.engine, session.reference, text, shown=shown)
            self._settle(need, "replied", self.app.actions.deliver(session, text, delivery))

        title = f"Turn this down, and tell {one_line(session.address)} what to do"
        await self.app.actions.compose_for([session], reply, title if shown and shown.options else "")

    def do_skip(self) -> None:
        self.queue.advance()

    def do_snooze(self) -> None:
        need = self._waiting()
        self.app.fleet.snooze(need.session)
        self.queue.settle(need, "snoozed")

    def do_inbox(self) -> None:
        self.close()

    def do_down(self) -> None:
        self.queue.select(self.queue.index + 1)

    def do_up(self) -> None:
        self.queue.select(self.queue.index - 1)

    def do_first(self) -> None:
        self.queue.select(0)

    def do_last(self) -> None:
        self.queue.select(len(self.queue.needs))

    def do_page_up(self) -> None:
        if not self.request.turn_page(-1):
            self.pane.scroll_back(self.pane.size.height)

    def do_page_down(self) -> None:
        if not self.request.turn_page(1):
            self.pane.scroll_back(-self.pane.size.height)

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self.app.typist.stop()
        self.queue.select(message.index)
        self.app.redraw()
