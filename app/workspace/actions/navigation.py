"""Actions that open another view or a popup, or move to another session."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentfactory.app.workspace.actions.group import ActionGroup
from agentfactory.app.workspace.actions.prompts import PromptActions
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.state.saved import SavedState
from agentfactory.app.workspace.watchers.alerts import AlertPresenter
from agentfactory.app.workspace.watchers.metrics import Metrics
from agentfactory.core.model.session import Session
from agentfactory.core.sessions import creation
from agentfactory.core.sessions.definitions import Options
from agentfactory.core.text.display import one_line

if TYPE_CHECKING:
    from agentfactory.app.workspace.commands.command_line import Invocation
    from agentfactory.core.sessions.stored import Conversation


@dataclass
class NavigationActions(ActionGroup):
    saved: SavedState
    metrics: Metrics
    alerts: AlertPresenter
    prompts: PromptActions
    reveal: Callable[[str], None]  # selects a session in the home view

    @handles("detail")
    async def do_detail(self) -> None:
        from agentfactory.app.workspace.views.detail import Detail

        await self.app.push_screen(Detail(self.context, self._selected, self.metrics))

    @handles("logs")
    async def do_logs(self) -> None:
        from agentfactory.app.workspace.views.logs import Logs

        await self.app.push_screen(Logs(self.context, self._selected))

    @handles("history")
    async def do_history(self) -> None:
        from agentfactory.app.workspace.views.conversation import Conversation

        await self.app.push_screen(Conversation(self.context, self._selected))

    @handles("search_all")
    async def do_search_all(self) -> None:
        from agentfactory.app.workspace.views.search import Search

        await self.app.push_screen(Search(self.context))

    @handles("catch_up")
    async def do_catch_up(self) -> None:
        from agentfactory.app.workspace.views.catch_up import CatchUp

        await self.app.push_screen(CatchUp(self.context, self.saved.layout.left_at))

    @handles("diff")
    async def do_diff(self) -> None:
        from agentfactory.app.workspace.views.review import Review

        await self.app.push_screen(Review(self.context, self._selected))

    @handles("help")
    async def do_help(self) -> None:
        from agentfactory.app.workspace.views.help import Help

        await self.app.push_screen(Help(self.context, self.current_view().SCOPES))

    @handles("inbox")
    async def do_inbox(self) -> None:
        from agentfactory.app.workspace.views.inbox import Inbox

        self._go_home()
        self.alerts.retract()
        await self.app.push_screen(Inbox(self.context, self.saved.layout, self.prompts))

    @handles("next")
    def do_next(self) -> None:
        if not (waiting := [each.id for each in self.fleet.waiting()]):
            return self.ui.show_toast("Nobody needs you.")
        current = self.saved.layout.selected
        place = waiting.index(current) + 1 if current in waiting else 0
        self._go_home()
        return self.reveal(waiting[place % len(waiting)])

    def _go_home(self) -> None:
        while len(self.app.screen_stack) > 1:
            self.app.pop_screen()

    @handles("open")
    async def do_open(self) -> None:
        from agentfactory.app.workspace.popups.picker import Picker, choices

        await self.app.push_screen(
            Picker(
                self.context,
                await choices(self.engine),
                await creation.default_folder(self.engine),
                self._open_session,
                self._take_over,
            )
        )

    async def _open_session(self, definition: str, options: Options, name: str, prompt: str) -> None:
        self._show_new(
            await creation.open(
                self.engine, definition or None, name=name or None, prompt=prompt or None, **options
            )
        )

    async def _take_over(self, conversation: "Conversation") -> None:
        self.ui.show_toast(f"Resuming {conversation.title}…")
        self._show_new(await creation.open(self.engine, harness=conversation.harness, resume=conversation.id))

    @handles("fork")
    async def do_fork(self) -> None:
        from agentfactory.app.workspace.popups.dialogs import ConfirmDialog
        from agentfactory.core.sessions import forks

        session = self._selected
        harness = self.engine.catalog.for_session(session.harness)
        forks.require_forks(harness, session.harness)
        apart = bool(session.branch) and harness.forks_elsewhere

        async def fork() -> None:
            self._show_new(await forks.fork(self.engine, session.reference, worktree="" if apart else None))

        where = "in a worktree with a copy of its files" if apart else "in the same folder"
        await self.app.push_screen(
            ConfirmDialog(
                self.context,
                f"Fork {one_line(session.name)}?",
                f"A new session goes on from here, {where}.",
                fork,
            )
        )

    def _show_new(self, session: Session) -> None:
        self.fleet.keep(session)
        self.fleet.update()
        self.reveal(session.id)
        self.ui.redraw()

    @handles("command")
    async def do_command(self) -> None:
        from agentfactory.app.workspace.popups.bar import CommandBar

        await self.app.push_screen(
            CommandBar(
                self.context,
                self.current_view().selected,
                await self.saved.history("command"),
                self._run_command,
            )
        )

    async def _run_command(self, invocation: "Invocation", line: str) -> None:
        from agentfactory.app.workspace.commands.command_line import for_history
        from agentfactory.app.workspace.views.result import Result

        if invocation.has_text:
            result = Result(self.context, self.saved, invocation, typed=line)
        else:
            self.ui.spawn(self.saved.remember("command", for_history(line)))
            result = Result(self.context, self.saved, invocation, ask=invocation.command.destructive)
        await self.app.push_screen(result)
