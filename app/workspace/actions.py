"""What keys do to sessions, in whichever view they are pressed. Views are imported as they are opened."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from agentfactory.app.workspace.popups.questions import Ask, Confirm
from agentfactory.app.workspace.views.view import View
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.input import answers, delivery, interrupts
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import LOCAL, Session
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import cleanup, creation, recovery, session_names, termination
from agentfactory.core.terminal import handover
from agentfactory.core.text.display import one_line
from agentfactory.widgets.rows import text_of
from agentfactory.widgets.status import roll_call

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace

_FOR_LIVE = {"type", "attach", "send", "interrupt", "close", "kill"}
_FOR_FINISHED = {"resume", "remove"}
_FOR_ANY = {"detail", "logs", "diff", "shell", "rename", "mark", "pin", "zoom"}


class Actions:
    def __init__(self, app: "Workspace") -> None:
        self.app = app
        self.engine = app.engine
        self.drafts: dict[str, str] = {}  # prompts that were begun and not sent

    def obstacle(self, action: str, view: View) -> str:
        """Why the action cannot be taken, or ""."""
        if action not in _FOR_LIVE | _FOR_FINISHED | _FOR_ANY:
            return ""
        sessions = [view.subject] if view.subject and action in ("type", "attach") else view.subjects
        if not sessions:
            return f"No session is selected; {self.app.keymap.first('open')} opens one."
        if action in _FOR_LIVE and not any(each.live for each in sessions):
            return f"{roll_call(sessions)} has finished; {self.app.keymap.first('resume')} resumes it."
        if action in _FOR_FINISHED and all(each.live for each in sessions):
            return f"{roll_call(sessions)} is still running; {self.app.keymap.first('close')} closes it."
        return ""

    @property
    def _subject(self) -> Session:
        if not (session := self.app.view.subject):
            raise AfError("No session is selected.")
        return session

    def _subjects(self, *, live: bool) -> list[Session]:
        return [each for each in self.app.view.subjects if each.live == live]

    async def each(self, sessions: list[Session], act: Callable[[Session], Awaitable[object]]) -> None:
        """One failure does not spare the rest."""

        async def attempt(session: Session) -> None:
            with self.app.reporting():
                await act(session)
            self.app.fleet_changed()

        await gather(attempt, sessions)

    async def _confirm(
        self, verb: str, sessions: list[Session], detail: str, act: Callable[[Session], Awaitable[object]]
    ) -> None:
        question = f"{verb} {roll_call(sessions)}?"
        await self.app.push_screen(Confirm(question, detail, lambda: self.each(sessions, act)))

    async def _end(self, verb: str, detail: str, end: Callable[[str], Awaitable[termination.Ending]]) -> None:
        async def act(session: Session) -> None:
            self.app.fleet.ended_here.add(session.id)
            try:
                ended = await end(session.reference)
            except AfError:
                self.app.fleet.ended_here.discard(session.id)
                raise
            if ended.warning:
                self.app.say(ended.warning, "warning")

        await self._confirm(verb, self._subjects(live=True), detail, act)

    async def do_close(self) -> None:
        detail = "It is asked to quit, then made to. Its log and its work stay."
        await self._end("Close", detail, lambda each: termination.close(self.engine, each))

    async def do_kill(self) -> None:
        detail = "It ends at once, with everything that it started."
        await self._end("Kill", detail, lambda each: termination.kill(self.engine, each))

    async def do_remove(self) -> None:
        async def act(session: Session) -> None:
            if kept := (await cleanup.rm(self.engine, session.reference)).kept:
                self.app.say(kept, "warning")

        await self._confirm("Remove", self._subjects(live=False), "Its log goes too. Its work stays.", act)

    def do_resume(self) -> None:
        async def resume(sessions: list[Session]) -> None:
            for session in sessions:  # started together, agents can race on a shared login
                self.app.fleet.ended_here.discard(session.id)
                await self.each([session], lambda each: recovery.resume(self.engine, each.reference))

        self.app.spawn(resume(self._subjects(live=False)))

    def do_restore(self) -> None:
        self.app.spawn(self.app.recovery.restore())

    def do_reconnect(self) -> None:
        from agentfactory.core.machines import registry

        stale = [name for name, host_sessions in self.engine.by_host.items() if host_sessions.problem]
        self.app.say(f"Trying {', '.join(stale)}…" if stale else "Every host answers.")
        for name in stale:
            self.app.spawn(registry.reconnect(self.engine, name))

    async def do_diff(self) -> None:
        from agentfactory.app.workspace.views.review import Review

        await self.app.push_screen(Review(self._subject))

    def do_interrupt(self) -> None:
        async def act(session: Session) -> None:
            await interrupts.interrupt(self.engine, session.reference)

        self.app.spawn(self.each(self._subjects(live=True), act))

    async def do_rename(self) -> None:
        session = self._subject

        def answered(name: str | None) -> None:
            if name is not None:
                self.app.spawn(
                    self.each([session], lambda _: session_names.rename(self.engine, session.reference, name))
                )

        await self.app.push_screen(Ask(f"Rename {one_line(session.name)}", answered, value=session.name))

    def _reachable(self) -> Session:
        session = self._subject
        if problem := self.engine.on_host(session.host).problem:
            raise AfError(problem)
        return session

    def _hand_over(self, session: Session, work: Callable[[], Awaitable[object]]) -> None:
        async def when_connected() -> None:
            # It may have a question, which needs the screen.
            await self.engine.on_host(session.host).host.connect()
            self.app.hand_over(work)

        if session.host == LOCAL:
            self.app.hand_over(work)
        else:
            self.app.spawn(when_connected(), only="connecting")

    def do_attach(self) -> None:
        session = self._reachable()

        async def attach() -> None:
            code = await handover.attach(self.engine, session.reference)
            if code and (await overview.session(self.engine, session.reference)).live:
                raise AfError(f"tmux left {session.name} with exit code {code}; see af doctor")

        self._hand_over(session, attach)

    def do_shell(self) -> None:
        session = self._reachable()
        self._hand_over(session, lambda: handover.shell(self.app.fleet.agent(session)))

    def do_type(self) -> None:
        session = self._reachable()
        self.app.fleet.agent(session).require_live()
        self.app.typist.start(session)

    def do_stop_typing(self) -> None:
        self.app.typist.stop()

    async def deliver(self, session: Session, text: str, sent: Awaitable[delivery.Receipt]) -> None:
        """Text that was refused is kept as the session's draft. Text that was shown joins the history."""
        at_password = bool(session.question and session.question.secret)
        async with self.app.memory.unless_secret("prompt", "" if at_password else text) as entry:
            try:
                receipt = await sent
            except (delivery.NotFreeError, answers.DialogChangedError):
                self.drafts[session.id] = "" if at_password else text
                raise
            entry.is_secret = receipt.hidden
        if receipt.queued:
            self.app.say(f"{session.name} is busy, and has queued the prompt.")

    async def compose_for(
        self, sessions: list[Session], send: Callable[[str], object], title: str = ""
    ) -> None:
        """Opens the prompt box or, for a password, a field that hides what is typed."""
        from agentfactory.app.workspace.popups.prompt import PromptBox

        title = title or f"Send to {roll_call(sessions)}"
        if asked := next(
            (each.question for each in sessions if each.question and each.question.secret), None
        ):
            popup = Ask(title, lambda text: text is not None and send(text), question=asked.text, secret=True)
            await self.app.push_screen(popup)
        else:
            await self.app.push_screen(
                PromptBox(title, sessions, await self.app.memory.history("prompt"), send)
            )

    async def do_send(self) -> None:
        sessions = self._subjects(live=True)

        def send(text: str) -> None:
            async def act(session: Session) -> None:
                await self.deliver(session, text, delivery.send(self.engine, session.reference, text))

            self.app.spawn(self.each(sessions, act))

        await self.compose_for(sessions, send)

    async def do_detail(self) -> None:
        from agentfactory.app.workspace.views.detail import Detail

        await self.app.push_screen(Detail(self._subject))

    async def do_logs(self) -> None:
        from agentfactory.app.workspace.views.logs import Logs

        await self.app.push_screen(Logs(self._subject))

    async def do_open(self) -> None:
        from agentfactory.app.workspace.popups.picker import Picker, choices

        await self.app.push_screen(
            Picker(await choices(self.engine), await creation.default_folder(self.engine))
        )

    async def do_command(self) -> None:
        from agentfactory.app.workspace.popups.bar import CommandBar

        await self.app.push_screen(
            CommandBar(self.app.view.subject, await self.app.memory.history("command"))
        )

    async def do_help(self) -> None:
        from agentfactory.app.workspace.views.help import Help

        await self.app.push_screen(Help(self.app.view.SCOPES))

    async def do_inbox(self) -> None:
        from agentfactory.app.workspace.views.inbox import Inbox

        self.go_home()
        self.app.alerts.retract()
        await self.app.push_screen(Inbox())

    def go_home(self) -> None:
        while len(self.app.screen_stack) > 1:
            self.app.pop_screen()

    def do_next(self) -> None:
        if not (waiting := [each.id for each in self.app.fleet.waiting()]):
            return self.app.say("Nobody needs you.")
        current = self.app.memory.layout.selected
        place = waiting.index(current) + 1 if current in waiting else 0
        self.go_home()
        return self.app.home.reveal(waiting[place % len(waiting)])

    def do_copy(self) -> None:
        subject = self._subject
        for pane in self.app.view.panes():
            if pane.session and pane.session.id == subject.id:
                self.copy("\n".join(map(text_of, pane.rows)).strip("\n"))

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.app.say(f"Copied {len(text):,} characters.")

    def do_theme(self) -> None:
        self.app.theme = "af-light" if self.app.theme == "af-dark" else "af-dark"

    def do_suspend(self) -> None:
        self.app.action_suspend_process()
