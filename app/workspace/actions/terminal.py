"""Actions on the user's terminal: attaching, a shell, typing in place, copying, the theme and suspending."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agentfactory.app.workspace.actions.group import ActionGroup
from agentfactory.app.workspace.interfaces import Terminal
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.core.fleet import ssh_agent
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.terminal import handover
from agentfactory.widgets.rows import text_of


@dataclass
class TerminalActions(ActionGroup):
    terminal: Terminal

    def _reachable(self) -> Session:
        session = self._selected
        if problem := self.engine.on_host(session.host).problem:
            raise AfError(problem)
        return session

    def _hand_over(self, session: Session, work: Callable[[], Awaitable[object]]) -> None:
        async def when_connected() -> None:
            # Connect first: the host may ask for a password, and that dialog needs the screen.
            await self.engine.on_host(session.host).host.connect()
            self.terminal.hand_over(work)

        if self.engine.on_host(session.host).host.connected:
            self.terminal.hand_over(work)
        else:
            self.ui.spawn(when_connected(), only="connecting")

    @handles("attach")
    def do_attach(self) -> None:
        session = self._reachable()

        async def attach() -> None:
            code = await handover.attach(self.engine, session.reference)
            if code and (await overview.session(self.engine, session.reference)).live:
                raise AfError(f"tmux left {session.name} with exit code {code}; see af doctor")

        self._hand_over(session, attach)

    @handles("shell")
    def do_shell(self) -> None:
        session = self._reachable()
        self._hand_over(session, lambda: handover.shell(self.fleet.agent(session)))

    @handles("type")
    def do_type(self) -> None:
        session = self._reachable()
        self.fleet.agent(session).require_live()
        self.context.forwarder.start(session)
        self.ui.spawn(ssh_agent.renew(self.engine.on_host(session.host).host, self.engine.caller))

    @handles("stop_typing")
    def do_stop_typing(self) -> None:
        self.context.forwarder.stop()

    @handles("copy")
    def do_copy(self) -> None:
        selected = self._selected
        for pane in self.current_view().panes():
            if pane.session and pane.session.id == selected.id:
                self.ui.copy_text("\n".join(map(text_of, pane.rows)).strip("\n"))

    @handles("theme")
    def do_theme(self) -> None:
        now, then = ("dark", "light") if self.app.current_theme.dark else ("light", "dark")
        self.app.theme = self.app.theme.replace(now, then)

    @handles("suspend")
    def do_suspend(self) -> None:
        self.app.action_suspend_process()
