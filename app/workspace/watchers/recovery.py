"""The offer to bring back what a reboot or a crash ended. Nothing is restored unasked."""

from typing import TYPE_CHECKING

from agentfactory.core.model.session import Session
from agentfactory.core.sessions import recovery
from agentfactory.core.text.display import counted, one_line
from agentfactory.widgets.spans import Span

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace


class Recovery:
    def __init__(self, app: "Workspace") -> None:
        self._app = app
        self.cut_off: list[Session] = []
        self._declined: set[str] = set()
        self._restoring = False

    async def update(self) -> None:
        await self._app.engine.load(live=False)
        self.cut_off = recovery.known_restorable(self._app.engine)

    def offer(self) -> list[Span]:
        """The line to show, if any."""
        names = one_line(", ".join(each.address for each in self.cut_off))
        if self._restoring and self.cut_off:
            return [(" Restoring, one at a time: ", "bold blue"), (names, "")]
        if all(each.id in self._declined for each in self.cut_off):
            return []
        count = counted(len(self.cut_off), "agent")
        key = self._app.keymap.first("restore")
        return [
            (f" {key} ", "bold accent"),
            (f"restores {count} cut off by a restart: ", "bold amber"),
            (names, ""),
        ]

    def decline(self) -> None:
        self._declined |= {each.id for each in self.cut_off}

    async def restore(self) -> None:
        app = self._app

        def progress(outcome: recovery.Restoration) -> None:
            self.cut_off = recovery.known_restorable(app.engine)
            if outcome.error:
                app.say(outcome.error, "error")
            app.fleet_changed()

        if self._restoring:
            return
        self._restoring = True
        app.redraw()
        try:
            if not await recovery.restore(app.engine, progress=progress):
                app.say("No agent was cut off, so there is nothing to restore.")
        finally:
            self._restoring = False
            app.redraw()
