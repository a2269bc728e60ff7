"""Writing a prompt and sending it, with its draft and its history."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from agentfactory.app.workspace.actions.group import ActionGroup
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.state.saved import SavedState
from agentfactory.core.input import answers, delivery
from agentfactory.core.model.session import Session
from agentfactory.widgets.status import session_names


@dataclass
class PromptActions(ActionGroup):
    saved: SavedState
    drafts: dict[str, str] = field(default_factory=dict)  # unsent prompts, by their sessions' ids

    @handles("send")
    async def do_send(self) -> None:
        sessions = self._targets(live=True)

        def send(text: str) -> None:
            async def act(session: Session) -> None:
                await self.deliver(session, text, delivery.send(self.engine, session.reference, text))

            self.ui.spawn(self._for_each(sessions, act))

        await self.compose_for(sessions, send)

    async def compose_for(
        self, sessions: list[Session], send: Callable[[str], object], title: str = ""
    ) -> None:
        """Opens the prompt box or, for a password, a field that hides what is typed."""
        from agentfactory.app.workspace.popups.dialogs import InputDialog
        from agentfactory.app.workspace.popups.prompt import PromptBox

        title = title or f"Send to {session_names(sessions)}"
        if asked := next(
            (each.question for each in sessions if each.question and each.question.secret), None
        ):
            popup = InputDialog(
                self.context,
                title,
                lambda text: text is not None and send(text),
                question=asked.text,
                secret=True,
            )
            await self.app.push_screen(popup)
        else:
            await self.app.push_screen(
                PromptBox(
                    self.context, title, sessions, await self.saved.history("prompt"), self.drafts, send
                )
            )

    async def deliver(self, session: Session, text: str, sent: Awaitable[delivery.Receipt]) -> None:
        """Awaits the delivery. Refused text becomes the session's draft; text that is no secret joins the history."""
        at_password = bool(session.question and session.question.secret)
        async with self.saved.unless_secret("prompt", "" if at_password else text) as entry:
            try:
                receipt = await sent
            except (delivery.NotFreeError, answers.DialogChangedError):
                self.drafts[session.id] = "" if at_password else text
                raise
            entry.is_secret = receipt.hidden
        if receipt.queued:
            self.ui.show_toast(f"{session.name} is busy, and has queued the prompt.")
