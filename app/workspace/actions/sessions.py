"""Actions that end, resume, interrupt or rename sessions, and reconnect to their hosts."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agentfactory.app.workspace.actions.group import ActionGroup
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.watchers.recovery import Recovery
from agentfactory.core.input import interrupts
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.sessions import cleanup, names, recovery, termination
from agentfactory.core.text.display import one_line
from agentfactory.widgets.status import session_names


@dataclass
class SessionActions(ActionGroup):
    recovery: Recovery

    async def _confirm(
        self, verb: str, sessions: list[Session], detail: str, act: Callable[[Session], Awaitable[object]]
    ) -> None:
        from agentfactory.app.workspace.popups.dialogs import ConfirmDialog

        question = f"{verb} {session_names(sessions)}?"
        await self.app.push_screen(
            ConfirmDialog(self.context, question, detail, lambda: self._for_each(sessions, act))
        )

    async def _end(self, verb: str, detail: str, end: Callable[[str], Awaitable[termination.Ending]]) -> None:
        async def act(session: Session) -> None:
            self.fleet.ended_here.add(session.id)
            try:
                ended = await end(session.reference)
            except AfError:
                self.fleet.ended_here.discard(session.id)
                raise
            if ended.warning:
                self.ui.show_toast(ended.warning, "warning")

        await self._confirm(verb, self._targets(live=True), detail, act)

    @handles("close")
    async def do_close(self) -> None:
        detail = "It is asked to quit, then made to. Its log and its work stay."
        await self._end("Close", detail, lambda each: termination.close(self.engine, each))

    @handles("kill")
    async def do_kill(self) -> None:
        detail = "It ends at once, with everything that it started."
        await self._end("Kill", detail, lambda each: termination.kill(self.engine, each))

    @handles("remove")
    async def do_remove(self) -> None:
        async def act(session: Session) -> None:
            if kept := (await cleanup.rm(self.engine, session.reference)).kept:
                self.ui.show_toast(kept, "warning")

        await self._confirm("Remove", self._targets(live=False), "Its log goes too. Its work stays.", act)

    @handles("resume")
    def do_resume(self) -> None:
        async def resume(sessions: list[Session]) -> None:
            # One at a time, since agents that start together can race on a shared login.
            for session in sessions:
                self.fleet.ended_here.discard(session.id)
                await self._for_each([session], lambda each: recovery.resume(self.engine, each.reference))

        self.ui.spawn(resume(self._targets(live=False)))

    @handles("restore")
    def do_restore(self) -> None:
        self.ui.spawn(self.recovery.restore())

    @handles("reconnect")
    def do_reconnect(self) -> None:
        from agentfactory.core.machines import registry

        stale = [name for name, host_sessions in self.engine.by_host.items() if host_sessions.problem]
        self.ui.show_toast(f"Trying {', '.join(stale)}…" if stale else "Every host answers.")
        for name in stale:
            self.ui.spawn(registry.reconnect(self.engine, name))

    @handles("interrupt")
    def do_interrupt(self) -> None:
        async def act(session: Session) -> None:
            await interrupts.interrupt(self.engine, session.reference)

        self.ui.spawn(self._for_each(self._targets(live=True), act))

    @handles("rename")
    async def do_rename(self) -> None:
        from agentfactory.app.workspace.popups.dialogs import InputDialog

        session = self._selected

        def answered(name: str | None) -> None:
            if name is not None:
                self.ui.spawn(
                    self._for_each([session], lambda _: names.rename(self.engine, session.reference, name))
                )

        await self.app.push_screen(
            InputDialog(self.context, f"Rename {one_line(session.name)}", answered, value=session.name)
        )
